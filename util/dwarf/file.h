/*
 * A libdw handle on an ELF image. libdw would inflate every section at once, with zlib alone; here it gets only the
 * sections that the caller needs, from the image, which inflates each once for all handles.
 *
 * libdw does not lock: use a handle from one thread at a time, or open one for each.
 */
#pragma once

#include <elfutils/libdw.h>

#include "util/elf/image.h"
#include "util/elf/ranges.h"

enum debug_need {
	DEBUG_FUNCTIONS,  /* entries, their names and their address ranges */
	DEBUG_EVERYTHING, /* also lines, the locations of variables, and frames */
};

struct debug_file {
	Dwarf *dwarf;
	struct elf_image *image;
	/* Private. */
	Elf *elf;
	struct debug_file *shared;
	range_index code;
	range_index listed_units, all_units; /* to the offset of the unit */
	uint64_t reached, released_to;	     /* offsets in .debug_info */
	struct once listed;
	bool read_all_units;
};

/* `shared` is the dwz file that the image links to, or NULL. Both must outlive the handle. */
struct error *debug_file_open(struct elf_image *image, struct elf_image *shared, enum debug_need need,
			      struct debug_file **file) MUST_CHECK;
void debug_file_close(struct debug_file *file);
DEFINE_AUTO(debug_file_close, struct debug_file *)

/* Inflates what a handle will need, on several threads. Opening does this too. It may be called from any thread. */
void debug_file_inflate(struct elf_image *image, enum debug_need need, bool with_lines);

/* The unit whose code holds the address, with or without .debug_aranges. Under -gsplit-dwarf it is the skeleton. */
bool debug_file_unit_at(struct debug_file *file, uint64_t address, Dwarf_Die *unit);
/* The same in two steps, through the unit's offset in .debug_info, which holds for any handle on the image. */
bool debug_file_find_unit(struct debug_file *file, uint64_t address, uint64_t *offset);
bool debug_file_reach_unit(struct debug_file *file, uint64_t offset, Dwarf_Die *unit);
/* The first step, as far as .debug_aranges goes. Thread-safe. */
bool debug_file_listed_unit(struct debug_file *file, uint64_t address, uint64_t *offset);
/* The unit that starts at an offset in .debug_info, and the offset of the next one. */
bool debug_file_unit_from(struct debug_file *file, uint64_t offset, Dwarf_Die *unit, uint64_t *next);
/* Gives back the pages between two entries, if they can be read from the file again. Thread-safe. */
void debug_file_release_entries(const struct debug_file *file, const void *start, const void *end);
/* The unit that has the functions: that in a skeleton's .dwo or .dwp file, or else the unit itself. */
struct error *debug_file_full_unit(struct debug_file *file, Dwarf_Die *unit, Dwarf_Die *full) MUST_CHECK;

/* False for the addresses that linkers give to code that they have discarded. */
bool debug_file_has_code_at(const struct debug_file *file, uint64_t address);
/* Adds the ranges of an entry's code. Says whether it has any. */
bool debug_file_add_ranges(const struct debug_file *file, Dwarf_Die *die, range_index *index, uint64_t value);
