#include "util/elf/kernel.h"

#include <link.h>
#include <sys/auxv.h>

#include "util/base/file.h"
#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/elf/fields.h"
#include "util/elf/symbols.h"

enum {
	SMALLEST_PAGE = 4096,
	USUAL_KALLSYMS_SIZE = 16 << 20,
	SHORT_KALLSYMS_LINE = 32,
};

/* "ADDRESS TYPE NAME\t[MODULE]". The names are ended in place. */
static void parse_line(struct kallsyms *kallsyms, struct cursor line)
{
	struct kallsyms_entry entry = { .address = fields_hex(&line) };
	entry.type = (char)cursor_u8(&line);
	fields_skip_blanks(&line);
	if (!cursor_left(&line))
		return;
	char *name = (char *)line.next, *end = (char *)line.end;
	*end = '\0';
	entry.name = name;
	char *bracket = end[-1] == ']' ? strchr(name, '[') : NULL;
	if (bracket) {
		*bracket = end[-1] = '\0';
		text_trim(name);
		const char *previous = kallsyms->entries.count ? vector_last(&kallsyms->entries)->module : NULL;
		entry.module = previous && text_equal(previous, bracket + 1) ? previous : bracket + 1;
	}
	kallsyms->hidden &= !entry.address;
	vector_push(&kallsyms->entries, entry);
}

struct error *kallsyms_read(struct kallsyms *kallsyms, const char *path)
{
	outbuf_reserve(&kallsyms->text, USUAL_KALLSYMS_SIZE);
	TRY(file_read(path, &kallsyms->text));
	outbuf_cstring(&kallsyms->text);
	vector_reserve(&kallsyms->entries, kallsyms->text.size / SHORT_KALLSYMS_LINE);
	kallsyms->hidden = true;
	struct cursor lines = cursor_over(kallsyms->text.data, kallsyms->text.size, false);
	while (cursor_left(&lines))
		parse_line(kallsyms, fields_line(&lines));
	return kallsyms->entries.count ? NULL : error_new("%s lists no symbols", path);
}

void kallsyms_deinit(struct kallsyms *kallsyms)
{
	vector_deinit(&kallsyms->entries);
	outbuf_deinit(&kallsyms->text);
	*kallsyms = (struct kallsyms){ 0 };
}

const struct kallsyms_entry *kallsyms_find(const struct kallsyms *kallsyms, const char *name)
{
	vector_for_each(entry, &kallsyms->entries)
		if (!entry->module && text_equal(entry->name, name))
			return entry;
	return NULL;
}

static bool belongs_to(const struct kallsyms_entry *entry, const char *module)
{
	return entry->module && module ? text_equal(entry->module, module) : entry->module == module;
}

void kallsyms_write(const struct kallsyms *kallsyms, const char *module, struct outbuf *out)
{
	outbuf_reserve(out, module ? 0 : kallsyms->text.size);
	vector_for_each(entry, &kallsyms->entries) {
		if (!belongs_to(entry, module))
			continue;
		outbuf_hex_zeroes(out, entry->address, 16);
		outbuf_bytes(out, (char[]){ ' ', entry->type, ' ' }, 3);
		outbuf_string(out, entry->name);
		if (module)
			outbuf_printf(out, "\t[%s]", module);
		outbuf_char(out, '\n');
	}
}

static bool is_code(const struct kallsyms_entry *entry)
{
	return (entry->type | 0x20) == 't' || (entry->type | 0x20) == 'w';
}

uint64_t kallsyms_module_start(const struct kallsyms *kallsyms, const char *module)
{
	uint64_t lowest = UINT64_MAX;
	vector_for_each(entry, &kallsyms->entries)
		if (is_code(entry) && belongs_to(entry, module))
			lowest = MIN(lowest, entry->address);
	return lowest == UINT64_MAX ? 0 : lowest / SMALLEST_PAGE * SMALLEST_PAGE;
}

static bool ends_code(const char *name)
{
	return name[0] == '_' && name[1] == 'e' && (text_equal(name, "_etext") || text_equal(name, "_einittext"));
}

void symbol_table_read_kallsyms(struct symbol_table *table, const struct kallsyms *kallsyms, const char *module,
				uint64_t slide)
{
	auto_vector VECTOR(struct sort_item) order = { 0 };
	vector_reserve(&order, kallsyms->entries.count);
	vector_for_each(entry, &kallsyms->entries)
		if (belongs_to(entry, module) && (entry->type | 0x20) != 'a' && entry->name[0] != '$')
			vector_push(&order, (struct sort_item){ .key = entry->address, .pointer = entry });
	sort_by_key(order.items, order.count);

	vector_reserve(&table->symbols, order.count);
	vector_reserve(&table->index, order.count);
	for (size_t i = 0; i < order.count; i++) {
		/* The list has no sizes: each symbol runs to the next, so the last of several aliases gets the code. */
		const struct kallsyms_entry *entry = order.items[i].pointer;
		uint64_t end = i + 1 < order.count ? order.items[i + 1].key
						   : ALIGN_UP(entry->address, SMALLEST_PAGE) + SMALLEST_PAGE;
		if (end > entry->address && !ends_code(entry->name))
			symbol_table_add(table, entry->address + slide, end - entry->address, entry->name);
	}
	symbol_table_seal(table);
}

static struct build_id read_notes(const char *path)
{
	CLEANUP(outbuf_deinit) struct outbuf notes = { 0 };
	error_discard(file_read(path, &notes));
	return elf_notes_build_id((struct span){ (const uint8_t *)notes.data, notes.size }, false);
}

struct build_id running_kernel_build_id(void)
{
	return read_notes("/sys/kernel/notes");
}

struct build_id running_module_build_id(const char *module)
{
	auto_free char *path = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module);
	return read_notes(path);
}

void kernel_part_vector_deinit(kernel_part_vector *parts)
{
	vector_for_each(part, parts)
		free(part->name);
	vector_deinit(parts);
}

void running_modules(kernel_part_vector *parts)
{
	enum {
		NAME,
		SIZE,
		USE_COUNT,
		USERS,
		STATE,
		ADDRESS
	};
	auto_free char *text = file_text("/proc/modules");
	CLEANUP(string_vector_deinit) string_vector lines = { 0 };
	text_split(text ?: "", "\n", &lines);
	vector_for_each(line, &lines) {
		CLEANUP(string_vector_deinit) string_vector words = { 0 };
		text_split(*line, " ", &words);
		uint64_t size, start;
		if (words.count > ADDRESS && text_to_u64(words.items[SIZE], &size) &&
		    text_to_u64(words.items[ADDRESS], &start))
			vector_push(parts,
				    (struct kernel_part){ xasprintf("[%s]", words.items[NAME]), start, start + size,
							  running_module_build_id(words.items[NAME]) });
	}
}

char *module_name_of(const char *path)
{
	const char *base = text_basename(path);
	base += base[0] == '[';
	char *name = xstrndup(base, strcspn(base, ".]"));
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

struct error *running_vdso_open(struct elf_image **image)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return error_new("this kernel has no vdso");
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return elf_image_from_memory(xmemdup(header, size), size, "[vdso]", image);
}

char *running_jit_map_path(int32_t pid)
{
	/* The last id on this line is the one that the process knows itself by. */
	auto_free char *status = file_text("/proc/%d/status", pid);
	char *ids = status ? strstr(status, "\nNSpid:\t") : NULL;
	if (!ids)
		return NULL;
	*strchrnul(ids + 1, '\n') = '\0';
	return xasprintf("/proc/%d/root/tmp/perf-%s.map", pid, strrchr(ids, '\t') + 1);
}
