#include "util/machine/mapped.h"

#include <stdio.h>

#include "util/base/text.h"
#include "util/elf/cache.h"
#include "util/elf/kernel.h"

static bool is_guest(unsigned cpumode)
{
	return cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER;
}

void build_id_table_forget_files(struct build_id_table *table)
{
	interner_deinit(&table->descriptions);
	vector_deinit(&table->files);
}

void build_id_table_set(struct build_id_table *table, const char *path, const struct build_id *id, unsigned cpumode)
{
	if (is_guest(cpumode))
		return;
	build_id_table_forget_files(table);
	/* The kernel is listed under the path of its image if the recorder found one. */
	if (cpumode == PERF_RECORD_MISC_KERNEL && path[0] != '[' && !strstr(text_basename(path), ".ko")) {
		table->kernel_image = interner_string(&table->paths, path, strlen(path));
		path = KERNEL_NAME;
	}
	if (cpumode == PERF_RECORD_MISC_KERNEL)
		interner_add(&table->kernel_paths, path, strlen(path));
	uint32_t index = interner_add(&table->paths, path, strlen(path));
	vector_extend_to(&table->ids, index + 1);
	table->ids.items[index] = *id;
}

void build_id_table_deinit(struct build_id_table *table)
{
	build_id_table_forget_files(table);
	interner_deinit(&table->paths);
	interner_deinit(&table->kernel_paths);
	vector_deinit(&table->ids);
}

static bool is_fileless(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"[stack", "[heap]",    "[anon:" };
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (text_after(path, prefixes[i]))
			return true;
	return !*path;
}

static bool identify_kernel_part(const struct mmap_fields *fields, struct binary_identity *identity,
				 struct mapping *mapping)
{
	const char *reference = text_after(fields->path, KERNEL_NAME);
	if (reference) {
		identity->kind = BINARY_KERNEL;
		identity->path = KERNEL_NAME;
		identity->reference_symbol = *reference && fields->pgoff ? reference : NULL;
		identity->reference_address = fields->pgoff;
		/* A recorder that may not see kernel addresses leaves the range empty. */
		if (!fields->start && !fields->length)
			mapping->end = UINT64_MAX;
	} else if (fields->path[0] == '/' || fields->path[0] == '[') {
		identity->kind = BINARY_MODULE;
	} else {
		return false;
	}
	identity->start = mapping->start;
	identity->size = mapping->end - mapping->start;
	return true;
}

static void identify_user_part(const struct mmap_fields *fields, struct binary_identity *identity,
			       struct mapping *mapping, char *jit_path, size_t jit_path_size)
{
	if (is_fileless(fields->path) && fields->executable) {
		snprintf(jit_path, jit_path_size, "/tmp/perf-%d.map", fields->pid);
		*identity = (struct binary_identity){ .kind = BINARY_JIT, .path = jit_path, .pid = fields->pid };
	} else if (is_fileless(fields->path)) {
		*identity = (struct binary_identity){ .kind = BINARY_NO_CODE, .path = fields->path };
	} else if (text_equal(fields->path, "[vdso]")) {
		/* Old kernels give the vdso's address as its offset. */
		identity->kind = BINARY_VDSO;
		identity->is_32_bit = fields->start <= UINT32_MAX;
		mapping->bias = fields->start;
	} else {
		identity->kind = BINARY_FILE;
		identity->pid = fields->pid;
		identity->device = fields->device;
		identity->inode = fields->inode;
		identity->inode_generation = fields->inode_generation;
	}
}

static uint64_t range_end(uint64_t start, uint64_t length)
{
	return start + MIN(length, UINT64_MAX - start);
}

static bool mapping_from_ksymbol(const struct record_ksymbol *symbol, struct binaries *binaries,
				 struct mapping *mapping)
{
	if (symbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return false;
	struct binary_identity identity = {
		.kind = BINARY_KERNEL_SYMBOL,
		.path = symbol->name,
		.start = symbol->address,
		.size = symbol->length,
	};
	*mapping = (struct mapping){
		.start = symbol->address,
		.end = range_end(symbol->address, symbol->length),
		.binary = binaries_get(binaries, &identity),
		.executable = true,
	};
	return true;
}

static bool find_listed(const struct build_id_table *table, const char *name, struct build_id *id)
{
	uint32_t index = interner_find(&table->paths, name, strlen(name));
	if (index != NO_ID)
		*id = table->ids.items[index];
	return index != NO_ID;
}

static void look_up_build_id(const struct build_id_table *table, struct binary_identity *identity)
{
	if (identity->is_32_bit && find_listed(table, "[vdso32]", &identity->build_id))
		return;
	auto_free char *name = cache_stand_in_name(identity->path, identity->inode, identity->inode_generation);
	if (!find_listed(table, name, &identity->stand_in))
		find_listed(table, identity->path, &identity->build_id);
}

/* Where the binary is remembered, or NULL for a record that does not describe a file in full. */
static struct binary **remembered_file(struct build_id_table *table, const struct record_header *record)
{
	const struct record_mmap2 *mmap2 = (const void *)record;
	if (record->type != PERF_RECORD_MMAP2 || record_cpumode(record) != PERF_RECORD_MISC_USER || !mmap2->prot)
		return NULL;
	const char *start = (const char *)&mmap2->major;
	uint32_t id = interner_add(&table->descriptions, start, strchr(mmap2->path, '\0') - start);
	vector_extend_to(&table->files, id + 1);
	return &table->files.items[id];
}

/* NULL for what is not ours to name. */
static struct binary *find_binary(const struct mmap_fields *fields, unsigned cpumode, struct binaries *binaries,
				  const struct build_id_table *build_ids, struct mapping *mapping)
{
	struct binary_identity identity = { .path = fields->path, .build_id = fields->build_id };
	char jit_path[32];
	if (is_guest(cpumode))
		return NULL;
	if (cpumode != PERF_RECORD_MISC_KERNEL)
		identify_user_part(fields, &identity, mapping, jit_path, sizeof(jit_path));
	else if (!identify_kernel_part(fields, &identity, mapping))
		return NULL;
	if (identity.kind == BINARY_KERNEL)
		identity.listed_path = build_ids->kernel_image;
	if (identity.kind == BINARY_MODULE &&
	    interner_find(&build_ids->kernel_paths, identity.path, strlen(identity.path)) != NO_ID)
		identity.listed_path = identity.path;
	if (!identity.build_id.size)
		look_up_build_id(build_ids, &identity);
	return binaries_get(binaries, &identity);
}

bool mapping_from_record(const struct record_header *record, struct binaries *binaries,
			 struct build_id_table *build_ids, struct mapping *mapping)
{
	if (record->type == PERF_RECORD_KSYMBOL)
		return mapping_from_ksymbol((const void *)record, binaries, mapping);
	struct mmap_fields fields = record_mmap_fields(record);
	struct binary **remembered = remembered_file(build_ids, record);
	*mapping = (struct mapping){
		.start = fields.start,
		.end = range_end(fields.start, fields.length),
		.binary = remembered ? *remembered : NULL,
		.executable = fields.executable,
	};
	if (!mapping->binary)
		mapping->binary = find_binary(&fields, record_cpumode(record), binaries, build_ids, mapping);
	if (!mapping->binary)
		return false;
	enum binary_kind kind = mapping->binary->identity.kind;
	if (kind == BINARY_FILE)
		mapping->bias = fields.start - fields.pgoff;
	if (remembered && (kind == BINARY_FILE || kind == BINARY_NO_CODE))
		*remembered = mapping->binary;
	return true;
}
