#include "util/annotate/source_text.h"

#include <ctype.h>

#include "util/base/memory.h"
#include "util/elf/fields.h"
#include "util/elf/image.h"

#define LARGEST_SOURCE ((size_t)64 << 20)

static char *relocate(const struct source_text *cache, const char *path)
{
	if (!cache->prefix)
		return xstrdup(path);
	for (int i = 0; i < cache->strip && strchr(path + strspn(path, "/"), '/'); i++)
		path = strchr(path + strspn(path, "/"), '/');
	return xasprintf("%s/%s", cache->prefix, path);
}

static void read_lines(struct source_file *file, const char *path)
{
	if (error_discard(mapped_file_open(&file->mapping, path)) || file->mapping.size > LARGEST_SOURCE)
		return;
	for (struct cursor text = cursor_over(file->mapping.data, file->mapping.size, false); cursor_left(&text);) {
		struct cursor line = fields_line(&text);
		fields_skip_blanks(&line);
		while (cursor_left(&line) && isspace(line.end[-1]))
			line.end--;
		vector_push(&file->lines, (struct span){ line.next, cursor_left(&line) });
	}
}

struct source_line source_text_line(struct source_text *cache, struct binary *binary, const char *path, uint32_t line)
{
	uint32_t id = interner_add(&cache->paths, path, strlen(path));
	if (id == cache->files.count) {
		auto_free char *place = relocate(cache, path);
		struct source_file file = { 0 };
		read_lines(&file, place);
		vector_push(&cache->files, file);
	}
	const struct source_file *file = &cache->files.items[id];
	if (!line || line > file->lines.count)
		return (struct source_line){ 0 };
	const struct elf_image *image = binary_image(binary);
	time_t built = image ? image->status.st_mtime : 0;
	return (struct source_line){ file->lines.items[line - 1], built && file->mapping.status.st_mtime > built };
}

void source_text_deinit(struct source_text *cache)
{
	vector_for_each(file, &cache->files) {
		mapped_file_close(&file->mapping);
		vector_deinit(&file->lines);
	}
	vector_deinit(&cache->files);
	interner_deinit(&cache->paths);
}
