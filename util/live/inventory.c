#include "util/live/inventory.h"

#include "util/base/hash.h"
#include "util/base/text.h"
#include "util/elf/capture.h"
#include "util/elf/kernel.h"

typedef VECTOR(struct captured_mapping) mapping_vector;

struct inventory_entry {
	struct build_id id;
	uint16_t cpumode;
	bool ambiguous; /* several builds ran under this path, so only the records can tell them apart */
};

struct inventory {
	struct inventory_options options;
	struct data_writer *writer;
	struct capture *capture;
	struct capture *looking; /* tells build ids and saves nothing */
	struct build_id kernel_id;

	struct interner paths;
	VECTOR(struct inventory_entry) entries; /* by path */
	struct interner saved;			/* build ids */
	struct interner earlier_files;		/* device and inode, which cannot change while the file is mapped */
	VECTOR(struct build_id) earlier_ids;
	struct intmap waiting; /* pid to a mapping_vector; no path stands for anonymous code */
	struct interner waiting_paths;
};

struct inventory *inventory_new(const struct inventory_options *options, struct data_writer *writer)
{
	struct inventory *inventory = xnew(struct inventory);
	inventory->options = *options;
	inventory->writer = writer;
	inventory->capture = capture_start(options->save);
	inventory->looking = capture_start(false);
	/* No record of the kernel's carries these two, so they go in before the header is written. */
	struct build_id vdso = capture_vdso(inventory->capture);
	inventory->kernel_id = capture_kernel(options->kernel ? inventory->capture : inventory->looking);
	if (inventory->kernel_id.size)
		data_writer_add_build_id(writer, KERNEL_NAME, &inventory->kernel_id, PERF_RECORD_MISC_KERNEL);
	if (vdso.size)
		data_writer_add_build_id(writer, "[vdso]", &vdso, PERF_RECORD_MISC_USER);
	return inventory;
}

static void list_binary(struct inventory *inventory, const char *path, const struct build_id *id, uint16_t cpumode)
{
	if (!id->size)
		return;
	uint32_t index = interner_add(&inventory->paths, path, strlen(path));
	if (index == inventory->entries.count)
		vector_push(&inventory->entries, (struct inventory_entry){ *id, cpumode });
	inventory->entries.items[index].ambiguous |= !build_id_equal(&inventory->entries.items[index].id, id);
}

static struct build_id save_mapping(struct inventory *inventory, const struct captured_mapping *mapping)
{
	struct build_id id = mapping->build_id;
	if (!mapping->path) {
		capture_jit(inventory->capture, mapping->pid);
		return id;
	}
	if (!id.size ||
	    (inventory->options.save && interner_find(&inventory->saved, id.bytes, BUILD_ID_SIZE) == NO_ID)) {
		struct build_id found = capture_mapping(inventory->capture, mapping);
		if (found.size) {
			interner_add(&inventory->saved, found.bytes, BUILD_ID_SIZE);
			id = found;
		}
	}
	list_binary(inventory, mapping->path, &id, PERF_RECORD_MISC_USER);
	return id;
}

static struct build_id identify_earlier(struct inventory *inventory, const struct captured_mapping *mapping,
					uint64_t device)
{
	uint64_t key[] = { device, mapping->inode };
	uint32_t index = interner_add(&inventory->earlier_files, key, sizeof(key));
	if (index == inventory->earlier_ids.count)
		vector_push(&inventory->earlier_ids, capture_mapping(inventory->looking, mapping));
	return inventory->earlier_ids.items[index];
}

static void put_off(struct inventory *inventory, struct captured_mapping mapping)
{
	struct intmap_entry *entry = intmap_put(&inventory->waiting, mapping.pid);
	mapping_vector *mappings = entry->pointer = entry->pointer ?: xnew(mapping_vector);
	if (mapping.path)
		mapping.path = interner_string(&inventory->waiting_paths, mapping.path, strlen(mapping.path));
	vector_push(mappings, mapping);
}

static struct build_id add_user_mapping(struct inventory *inventory, const struct mmap_fields *fields, bool earlier)
{
	bool anonymous = text_after(fields->path, "//anon") || text_after(fields->path, "/anon_hugepage");
	if (!fields->executable || fields->path[0] != '/')
		return (struct build_id){ 0 };
	struct captured_mapping mapping = {
		fields->pid,
		fields->start,
		fields->start + fields->length,
		anonymous ? NULL : fields->path,
		fields->inode,
		fields->inode_generation,
		fields->build_id,
	};
	if (earlier && !anonymous)
		mapping.build_id = identify_earlier(inventory, &mapping, fields->device);
	if (!earlier || !inventory->options.wait_for_samples)
		return save_mapping(inventory, &mapping);
	put_off(inventory, mapping);
	return mapping.build_id;
}

static struct build_id add_kernel_mapping(struct inventory *inventory, const char *path)
{
	if (text_after(path, KERNEL_NAME))
		return inventory->kernel_id;
	struct build_id id = capture_module(inventory->options.kernel ? inventory->capture : inventory->looking, path);
	list_binary(inventory, path, &id, PERF_RECORD_MISC_KERNEL);
	return id;
}

void inventory_add_mapping(struct inventory *inventory, struct record_mmap2 *record, bool earlier)
{
	struct mmap_fields fields = record_mmap_fields(&record->header);
	struct build_id id = record_cpumode(&record->header) == PERF_RECORD_MISC_KERNEL
				     ? add_kernel_mapping(inventory, fields.path)
				     : add_user_mapping(inventory, &fields, earlier);
	if (!id.size || !inventory->options.fill_records)
		return;
	record->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	record->build_id_size = id.size;
	memset(record->reserved, 0, sizeof(record->reserved));
	memcpy(record->build_id, id.bytes, BUILD_ID_SIZE);
}

void inventory_note_activity(struct inventory *inventory, int32_t pid)
{
	auto_free mapping_vector *mappings = intmap_get(&inventory->waiting, pid);
	if (!mappings)
		return;
	intmap_remove(&inventory->waiting, pid);
	vector_for_each(mapping, mappings)
		save_mapping(inventory, mapping);
	vector_deinit(mappings);
}

static void inventory_free(struct inventory *inventory)
{
	intmap_for_each(entry, &inventory->waiting) {
		mapping_vector *mappings = entry->pointer;
		vector_deinit(mappings);
		free(mappings);
	}
	intmap_deinit(&inventory->waiting);
	interner_deinit(&inventory->waiting_paths);
	interner_deinit(&inventory->paths);
	interner_deinit(&inventory->saved);
	interner_deinit(&inventory->earlier_files);
	vector_deinit(&inventory->entries);
	vector_deinit(&inventory->earlier_ids);
	free(inventory);
}

void inventory_finish(struct inventory *inventory)
{
	CLEANUP(cache_entry_vector_deinit) cache_entry_vector stand_ins = { 0 };
	capture_finish(inventory->capture, &stand_ins);
	capture_finish(inventory->looking, NULL);
	vector_for_each(stand_in, &stand_ins)
		list_binary(inventory, stand_in->name, &stand_in->id, PERF_RECORD_MISC_USER);
	/* The reader of a pipe has had the ids in the records, and is past the point where it could use a table. */
	for (size_t i = 0; i < inventory->entries.count && !data_writer_is_pipe(inventory->writer); i++) {
		const struct inventory_entry *entry = &inventory->entries.items[i];
		if (!entry->ambiguous)
			data_writer_add_build_id(inventory->writer, (const char *)inventory->paths.keys.items[i].data,
						 &entry->id, entry->cpumode);
	}
	inventory_free(inventory);
}
