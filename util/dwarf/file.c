#include "util/dwarf/file.h"

#include <dwarf.h>

#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/base/parallel.h"
#include "util/base/text.h"
#include "util/dwarf/die.h"

/* Below this, starting a thread costs more than it saves. */
enum {
	WORTH_A_THREAD = 32 << 10
};

/* "info" for .debug_info, or NULL for a section that is not DWARF. */
static const char *kind_of(const struct elf_section *section)
{
	return text_after(section->name, ".debug_") ?: text_after(section->name, ".zdebug_");
}

static bool is_needed(const char *kind, enum debug_need need)
{
	static const char *const of_functions[] = { "info", "abbrev",	   "aranges", "str",	  "line_str",
						    "addr", "str_offsets", "ranges",  "rnglists", "types" };
	for (size_t i = 0; i < ARRAY_SIZE(of_functions); i++)
		if (text_equal(kind, of_functions[i]))
			return true;
	return need == DEBUG_EVERYTHING;
}

struct inflation {
	struct elf_image *image;
	VECTOR(struct elf_section *) sections;
};

static void inflate_one(void *context, size_t index, unsigned thread)
{
	struct inflation *inflation = context;
	elf_image_contents(inflation->image, inflation->sections.items[index]);
}

static int larger_first(const void *a, const void *b)
{
	return COMPARE((*(struct elf_section *const *)b)->header.sh_size,
		       (*(struct elf_section *const *)a)->header.sh_size);
}

void debug_file_inflate(struct elf_image *image, enum debug_need need, bool with_lines)
{
	struct inflation inflation = { image };
	vector_for_each(section, &image->sections) {
		const char *kind = kind_of(section);
		if (kind && (is_needed(kind, need) || (with_lines && text_equal(kind, "line"))) &&
		    section->header.sh_size >= WORTH_A_THREAD && !section->loaded.done &&
		    elf_image_transforms(image, section))
			vector_push(&inflation.sections, section);
	}
	vector_sort(&inflation.sections, larger_first);
	parallel_for(inflation.sections.count, inflate_one, &inflation);
	vector_deinit(&inflation.sections);
}

/* Edits libelf's private view of a section, so that libdw finds it ready to use or does not see it. */
static void present_section(struct debug_file *file, size_t index, enum debug_need need)
{
	struct elf_section *section = elf_image_section_at(file->image, index);
	Elf_Scn *handle = elf_getscn(file->elf, index);
	GElf_Shdr header;
	if (!section || !gelf_getshdr(handle, &header))
		return;
	/* With the link in sight, libdw would open whatever it names, a FIFO too. */
	const char *kind = kind_of(section);
	bool hidden = kind ? !is_needed(kind, need) : text_equal(section->name, ".gnu_debugaltlink");
	if (!hidden && !(kind && elf_image_transforms(file->image, section)))
		return;
	struct span contents = hidden ? (struct span){ 0 } : elf_image_contents(file->image, section);
	header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	if (!contents.size)
		header.sh_type = SHT_NOBITS;
	gelf_update_shdr(handle, &header);
	if (!contents.size)
		return;
	/* Older versions of libdw read the first, and newer ones the second. */
	Elf_Data *cooked = elf_getdata(handle, NULL), *views[] = { cooked, elf_rawdata(handle, NULL) };
	for (size_t i = 0; i < ARRAY_SIZE(views) && views[i]; i++) {
		views[i]->d_buf = (void *)contents.data;
		views[i]->d_size = contents.size;
	}
}

static struct error *begin_dwarf(struct debug_file *file, enum debug_need need)
{
	/* libdw looks for .dwo files beside the file that the descriptor names, so a mapping alone would not do. */
	const struct elf_image *image = file->image;
	auto_close int fd = -1;
	struct stat status;
	TRY(file_open_regular(image->path, &fd, &status));
	if (status.st_ino != image->status.st_ino || status.st_size != image->status.st_size)
		return error_new("%s was replaced while it was being read", image->path);
	file->elf = elf_begin_file(fd, image->path);
	if (!file->elf)
		return error_new("cannot read %s: %s", image->path, elf_errmsg(-1));
	debug_file_inflate(file->image, need, false);
	for (size_t i = 1; i < image->sections.count; i++)
		present_section(file, i, need);
	file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	elf_cntl(file->elf, ELF_C_FDDONE);
	return file->dwarf ? NULL : error_new("cannot read the debug data of %s: %s", image->path, dwarf_errmsg(-1));
}

struct error *debug_file_open(struct elf_image *image, struct elf_image *shared, enum debug_need need,
			      struct debug_file **file)
{
	AUTO(debug_file_close) struct debug_file *opened = xnew(struct debug_file);
	opened->image = image;
	TRY(begin_dwarf(opened, need));
	vector_for_each(section, &image->sections)
		if (section->header.sh_flags & SHF_EXECINSTR)
			range_index_add(&opened->code, section->header.sh_addr,
					section->header.sh_addr + section->header.sh_size, 0);
	range_index_seal(&opened->code);
	if (shared) {
		TRY(debug_file_open(shared, NULL, need, &opened->shared));
		dwarf_setalt(opened->dwarf, opened->shared->dwarf);
	}
	*file = take_pointer(opened);
	return NULL;
}

void debug_file_close(struct debug_file *file)
{
	if (!file)
		return;
	dwarf_end(file->dwarf);
	elf_end(file->elf);
	debug_file_close(file->shared);
	vector_deinit(&file->code);
	vector_deinit(&file->listed_units);
	vector_deinit(&file->all_units);
	free(file);
}

bool debug_file_has_code_at(const struct debug_file *file, uint64_t address)
{
	return range_index_find(&file->code, address);
}

bool debug_file_add_ranges(const struct debug_file *file, Dwarf_Die *die, range_index *index, uint64_t value)
{
	size_t before = index->count;
	Dwarf_Addr base, start, end;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		if (debug_file_has_code_at(file, start))
			range_index_add(index, start, end, value);
	return index->count > before;
}

/* Where units claim the same code, the linker kept the first one's copy. */
static uint64_t first_wins(uint64_t offset)
{
	return ~offset;
}

/* dwarf_getaranges() would visit every unit to check its offset, which touches most pages of a large file. */
static void read_listed_units(struct debug_file *file)
{
	struct span section = elf_image_contents(file->image, elf_image_section(file->image, ".debug_aranges"));
	for (struct cursor lists = cursor_over(section.data, section.size, file->image->swap); cursor_left(&lists);) {
		uint64_t length = cursor_u32(&lists);
		size_t offset_size = length == UINT32_MAX ? 8 : 4, length_size = offset_size == 8 ? 12 : 4;
		struct cursor list = cursor_slice(&lists, offset_size == 8 ? cursor_u64(&lists) : length);
		cursor_u16(&list); /* the version */
		uint64_t offset = cursor_uint(&list, offset_size);
		size_t word = cursor_u8(&list), pair = MAX(2 * word, 1);
		cursor_u8(&list); /* the size of a segment */
		cursor_seek(&list, ALIGN_UP(length_size + cursor_position(&list), pair) - length_size);
		while (cursor_left(&list)) {
			uint64_t start = cursor_uint(&list, word), size = cursor_uint(&list, word);
			if (size && debug_file_has_code_at(file, start))
				range_index_add(&file->listed_units, start, start + size, first_wins(offset));
		}
	}
	range_index_seal(&file->listed_units);
}

void debug_file_release_entries(const struct debug_file *file, const void *start, const void *end)
{
	struct elf_image *image = file->image;
	if (!elf_image_transforms(image, elf_image_section(image, ".debug_info")))
		elf_image_release(image, start, end);
}

bool debug_file_unit_from(struct debug_file *file, uint64_t offset, Dwarf_Die *unit, uint64_t *next)
{
	enum {
		WORTH_RELEASING = 16 << 20
	};
	size_t header_size;
	if (dwarf_nextcu(file->dwarf, offset, next, &header_size, NULL, NULL, NULL) || *next <= offset + header_size ||
	    !dwarf_offdie(file->dwarf, offset + header_size, unit))
		return false;
	if (offset > file->released_to + WORTH_RELEASING) {
		debug_file_release_entries(file, (char *)unit->addr - (offset - file->released_to), unit->addr);
		file->released_to = offset;
	}
	file->reached = MAX(file->reached, *next);
	return true;
}

/* libdw reads the header of every unit before the wanted one. Stepping there first lets their pages go on the way. */
bool debug_file_reach_unit(struct debug_file *file, uint64_t offset, Dwarf_Die *unit)
{
	uint64_t next;
	while (file->reached < offset && debug_file_unit_from(file, file->reached, unit, &next))
		;
	return debug_file_unit_from(file, offset, unit, &next);
}

static void read_all_units(struct debug_file *file)
{
	Dwarf_Die unit;
	for (uint64_t offset = 0, next; debug_file_unit_from(file, offset, &unit, &next); offset = next)
		if (dwarf_tag(&unit) == DW_TAG_compile_unit || dwarf_tag(&unit) == DW_TAG_skeleton_unit)
			debug_file_add_ranges(file, &unit, &file->all_units, first_wins(offset));
	range_index_seal(&file->all_units);
}

static bool find_offset(const range_index *units, uint64_t address, uint64_t *offset)
{
	const struct range *range = range_index_find(units, address);
	*offset = range ? first_wins(range->value) : 0;
	return range;
}

bool debug_file_listed_unit(struct debug_file *file, uint64_t address, uint64_t *offset)
{
	if (once_begin(&file->listed)) {
		read_listed_units(file);
		once_end(&file->listed);
	}
	return find_offset(&file->listed_units, address, offset);
}

bool debug_file_find_unit(struct debug_file *file, uint64_t address, uint64_t *offset)
{
	if (debug_file_listed_unit(file, address, offset))
		return true;
	/* Some compilers leave their units out of the list, and one program may come from several. */
	if (!file->read_all_units)
		read_all_units(file);
	file->read_all_units = true;
	return find_offset(&file->all_units, address, offset);
}

bool debug_file_unit_at(struct debug_file *file, uint64_t address, Dwarf_Die *unit)
{
	uint64_t offset;
	return debug_file_find_unit(file, address, &offset) && debug_file_reach_unit(file, offset, unit);
}

/* Looks where libdw will look, because it would wait on a FIFO there. */
static struct error *check_split_files(const char *program, const char *directory, const char *name, bool *exists)
{
	auto_free char *real = realpath(program, NULL);
	const char *path = real ?: program;
	int beside = (int)(text_basename(path) - path);
	CLEANUP(string_vector_deinit) string_vector places = { 0 };
	vector_push(&places, xasprintf("%.*s%s", name[0] == '/' ? 0 : beside, path, name));
	vector_push(&places, xasprintf("%.*s%s/%s", directory[0] == '/' ? 0 : beside, path, directory, name));
	vector_push(&places, xasprintf("%s.dwp", path));
	vector_for_each(place, &places) {
		struct stat status;
		exists[place - places.items] = stat(*place, &status) == 0;
		if (exists[place - places.items] && !S_ISREG(status.st_mode))
			return error_new("%s is not a regular file", *place);
	}
	return NULL;
}

struct error *debug_file_full_unit(struct debug_file *file, Dwarf_Die *unit, Dwarf_Die *full)
{
	enum {
		BESIDE_PROGRAM,
		WHERE_BUILT,
		PACKAGE,
		PLACE_COUNT
	};
	*full = *unit;
	const char *name = die_own_string(unit, DW_AT_dwo_name) ?: die_own_string(unit, DW_AT_GNU_dwo_name);
	if (!name)
		return NULL;
	bool exists[PLACE_COUNT];
	TRY(check_split_files(file->image->path, die_own_string(unit, DW_AT_comp_dir) ?: "", name, exists));
	Dwarf_Die split;
	if (!dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) && split.addr) {
		*full = split;
		return NULL;
	}
	if (exists[BESIDE_PROGRAM] || exists[WHERE_BUILT])
		return error_new("%s is of another build, or compressed in a way that this libdw cannot read", name);
	if (exists[PACKAGE])
		return error_new("%s is missing, and reading the .dwp file in its place takes libdw 0.191", name);
	return error_new("%s is missing", name);
}
