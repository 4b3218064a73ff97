/* The cache as users see it through `perf buildid-cache`. */
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/elf/cache.h"
#include "util/elf/locate.h"

char *cache_name_of(const char *path)
{
	char *real = path[0] == '[' ? xstrdup(path) : realpath(path, NULL);
	if (real)
		return real;
	const char *base = text_basename(path);
	auto_free char *directory = xasprintf("%.*s.", (int)(base - path), path), *parent = realpath(directory, NULL);
	return parent ? xasprintf("%s/%s", text_equal(parent, "/") ? "" : parent, base) : xstrdup(path);
}

void cache_write_line(struct outbuf *out, const struct build_id *id, const char *name)
{
	char text[BUILD_ID_TEXT_SIZE];
	outbuf_printf(out, "%-*s ", BUILD_ID_TEXT_SIZE - 1, build_id_text(id, text));
	outbuf_text(out, name);
	outbuf_char(out, '\n');
}

static struct error *store(const char *root, const char *name, const struct elf_image *image, const char *file_name)
{
	const struct cache_item item = { name, image->build_id, file_name, CACHE_FOR_GOOD };
	bool was_unpacked = image->bytes.size != (size_t)image->status.st_size;
	auto_close int fd = -1;
	TRY(file_open_regular(image->path, &fd, NULL));
	TRY(was_unpacked ? cache_store_bytes(root, &item, image->bytes) : cache_store_elf(root, &item, fd));
	char text[BUILD_ID_TEXT_SIZE];
	log_verbose("Added %s %s", build_id_text(&image->build_id, text), image->path);
	return NULL;
}

static bool is_debug_file(const struct elf_image *image)
{
	vector_for_each(section, &image->sections)
		if ((section->header.sh_flags & SHF_EXECINSTR) && section->header.sh_type != SHT_NOBITS)
			return false;
	return elf_image_section(image, ".debug_info") || elf_image_section_of_type(image, SHT_SYMTAB);
}

struct error *cache_add(const char *root, const char *name, struct elf_image *image, bool download)
{
	if (is_debug_file(image))
		return store(root, name, image, CACHE_DEBUG_DATA);

	CLEANUP(locator_deinit) struct locator locator;
	locator_init(&locator, &(struct binary_search_options){ .offline = !download });
	const struct binary_identity identity = { .path = name, .build_id = image->build_id };
	/* This goes first: it may find the copy that is about to be replaced, from before the file was stripped. */
	AUTO(elf_image_close)
	struct elf_image *debug =
		elf_image_section(image, ".debug_info") ? NULL : locate_debug_data(&locator, &identity, image);
	if (debug)
		TRY(store(root, name, debug, CACHE_DEBUG_DATA));
	TRY(store(root, name, image, CACHE_CODE));
	AUTO(elf_image_close) struct elf_image *shared = locate_shared_debug_data(&locator, debug ?: image);
	auto_free char *shared_name = shared ? cache_name_of(shared->path) : NULL;
	return shared ? store(root, shared_name, shared, CACHE_DEBUG_DATA) : NULL;
}
