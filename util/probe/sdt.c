#include "util/probe/sdt.h"

#include <gelf.h>

#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/base/text.h"

enum {
	NOTE_STAPSDT = 3
};

static Elf_Scn *section_named(Elf *elf, const char *wanted, GElf_Shdr *header)
{
	size_t names;
	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
		if (name && text_equal(name, wanted))
			return section;
	}
	return NULL;
}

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

void sdt_markers_of_elf(Elf *elf, sdt_marker_vector *markers)
{
	GElf_Shdr header;
	uint64_t base = section_named(elf, ".stapsdt.base", &header) ? header.sh_addr : 0;
	Elf_Data *data = elf_getdata(section_named(elf, ".note.stapsdt", &header), NULL);
	if (!data || !data->d_buf)
		return;
	const char *identity = elf_getident(elf, NULL);
	bool swap = (identity[EI_DATA] == ELFDATA2MSB) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	GElf_Nhdr note;
	for (size_t at = 0, owner, body; (at = gelf_getnote(data, at, &note, &owner, &body));)
		if (note.n_type == NOTE_STAPSDT)
			read_marker(cursor_over((const char *)data->d_buf + body, note.n_descsz, swap),
				    identity[EI_CLASS] == ELFCLASS64 ? 8 : 4, base, markers);
}

struct error *sdt_markers_of_file(const char *path, sdt_marker_vector *markers)
{
	auto_close int fd = -1;
	TRY(file_open_regular(path, &fd, NULL));
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	bool is_elf = elf_kind(elf) == ELF_K_ELF;
	if (is_elf)
		sdt_markers_of_elf(elf, markers);
	elf_end(elf);
	return is_elf ? NULL : error_new("%s: not an ELF file", path);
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
