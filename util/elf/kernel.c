#include "util/elf/kernel.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "util/base/hash.h"
#include "util/base/text.h"
#include "util/elf/fields.h"
#include "util/elf/image.h"

enum {
	USUAL_KALLSYMS_SIZE = 16 << 20,
	SHORT_KALLSYMS_LINE = 32,
};

struct error *kallsyms_text_open(struct kallsyms_text *text, const char *path)
{
	TRY(mapped_file_open(&text->mapped, path));
	text->bytes = (struct span){ text->mapped.data, text->mapped.size };
	if (text->bytes.size)
		return NULL;
	outbuf_reserve(&text->read, USUAL_KALLSYMS_SIZE);
	TRY(file_read(path, &text->read));
	text->bytes = (struct span){ (const uint8_t *)text->read.data, text->read.size };
	return NULL;
}

void kallsyms_text_close(struct kallsyms_text *text)
{
	mapped_file_close(&text->mapped);
	outbuf_deinit(&text->read);
}

struct kallsyms_line kallsyms_next_line(struct cursor *text)
{
	struct cursor rest = fields_line(text);
	struct kallsyms_line line = { .address = fields_hex(&rest) };
	line.type = (char)cursor_u8(&rest);
	fields_skip_blanks(&rest);
	const uint8_t *bracket =
		cursor_left(&rest) && rest.end[-1] == ']' ? memchr(rest.next, '[', cursor_left(&rest)) : NULL;
	if (bracket) {
		line.module = (struct span){ bracket + 1, rest.end - bracket - 2 };
		rest.end = bracket;
	}
	while (cursor_left(&rest) && (rest.end[-1] == ' ' || rest.end[-1] == '\t'))
		rest.end--;
	line.name = (struct span){ rest.next, cursor_left(&rest) };
	return line;
}

static const char *end_in_place(struct span word)
{
	char *text = (char *)word.data;
	if (text)
		text[word.size] = '\0';
	return text;
}

struct error *kallsyms_read(struct kallsyms *kallsyms, const char *path)
{
	outbuf_reserve(&kallsyms->text, USUAL_KALLSYMS_SIZE);
	TRY(file_read(path, &kallsyms->text));
	outbuf_cstring(&kallsyms->text);
	vector_reserve(&kallsyms->entries, kallsyms->text.size / SHORT_KALLSYMS_LINE);
	kallsyms->hidden = true;
	struct cursor lines = cursor_over(kallsyms->text.data, kallsyms->text.size, false);
	while (cursor_left(&lines)) {
		struct kallsyms_line line = kallsyms_next_line(&lines);
		if (!line.name.size)
			continue;
		kallsyms->hidden &= !line.address;
		vector_push(&kallsyms->entries, (struct kallsyms_entry){ line.address, end_in_place(line.name),
									 end_in_place(line.module), line.type });
	}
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

/* Lines of modules.dep start with "PATH:". The first for a name is the one that gets loaded. */
static void find_module_paths(struct kernel_part *modules, size_t count)
{
	CLEANUP(interner_deinit) struct interner names = { 0 };
	for (size_t i = 0; i < count; i++)
		interner_add(&names, modules[i].name + 1, strlen(modules[i].name) - strlen("[]"));
	struct utsname host;
	uname(&host);
	auto_free char *text = file_text("/lib/modules/%s/modules.dep", host.release);
	for (char *rest = text, *line; names.keys.count == count && (line = strsep(&rest, "\n"));) {
		const char *path = strsep(&line, ":");
		auto_free char *name = module_name_of(path);
		uint32_t index = interner_find(&names, name, strlen(name));
		if (index == NO_ID || modules[index].name[0] != '[')
			continue;
		free(modules[index].name);
		modules[index].name =
			path[0] == '/' ? xstrdup(path) : xasprintf("/lib/modules/%s/%s", host.release, path);
	}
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
	size_t first = parts->count;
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
	if (parts->count > first)
		find_module_paths(parts->items + first, parts->count - first);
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
