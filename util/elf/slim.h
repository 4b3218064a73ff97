/*
 * A copy of an ELF file without sections that no reader of a recording needs. Everything else stays at its offset, so
 * what is left out becomes a hole, which takes no room on disk or in a compressed archive.
 */
#pragma once

#include "util/base/outbuf.h"
#include "util/elf/image.h"
#include "util/elf/ranges.h"

enum slimming {
	SLIM_NOTHING,
	SLIM_NO_VARIABLES, /* keeps what inlined functions and lines need */
	SLIM_NO_DWARF,	   /* keeps only the unwind tables of it */
};

struct slim_plan {
	range_index kept; /* the offsets to copy, rising; the section headers are a range of their own */
	uint64_t kept_size, file_size;
	/* To write over the copy: the section headers, with what was left out marked as empty. */
	struct outbuf headers;
	uint64_t headers_offset;
};

void slim_plan_init(struct slim_plan *plan, const struct elf_image *image, enum slimming slimming);
void slim_plan_deinit(struct slim_plan *plan);
/* Copies between open files. It leaves the cause of a failure in errno. */
bool slim_plan_copy(const struct slim_plan *plan, int from, int to);
