#include "util/probe/sdt.h"

#include "util/base/cursor.h"

enum {
	NOTE_STAPSDT = 3
};

static void read_marker(struct cursor note, size_t word, uint64_t actual_base, sdt_marker_vector *markers)
{
	uint64_t address = cursor_uint(&note, word), base = cursor_uint(&note, word);
	uint64_t semaphore = cursor_uint(&note, word);
	const char *provider = cursor_string(&note), *name = cursor_string(&note), *arguments = cursor_string(&note);
	if (!cursor_ok(&note))
		return;
	/* A tool that moves sections leaves the notes as they were. */
	uint64_t shift = actual_base ? actual_base - base : 0;
	vector_push(markers, (struct sdt_marker){ xstrdup(provider), xstrdup(name), xstrdup(arguments), address + shift,
						  semaphore ? semaphore + shift : 0 });
}

void sdt_markers_of_image(struct elf_image *image, sdt_marker_vector *markers)
{
	const struct elf_section *base = elf_image_section(image, ".stapsdt.base");
	struct span section = elf_image_contents(image, elf_image_section(image, ".note.stapsdt"));
	for (struct cursor notes = cursor_over(section.data, section.size, image->swap); cursor_left(&notes);) {
		uint64_t owner_size = cursor_u32(&notes), size = cursor_u32(&notes), type = cursor_u32(&notes);
		cursor_skip(&notes, ALIGN_UP(owner_size, 4));
		struct cursor note = cursor_slice(&notes, size);
		cursor_skip(&notes, -size % 4);
		if (type == NOTE_STAPSDT)
			read_marker(note, image->word_size, base ? base->header.sh_addr : 0, markers);
	}
}

struct error *sdt_markers_of_file(const char *path, sdt_marker_vector *markers)
{
	AUTO(elf_image_close) struct elf_image *image = NULL;
	TRY(elf_image_open(path, &image));
	sdt_markers_of_image(image, markers);
	return NULL;
}

void sdt_markers_deinit(sdt_marker_vector *markers)
{
	vector_for_each(marker, markers) {
		free(marker->provider);
		free(marker->name);
		free(marker->arguments);
	}
	vector_deinit(markers);
}
