/*
 * The stubs through which a file calls into others. Linkers lay them out in many ways, so each is decoded to find the
 * slot that it jumps through, and the slot's relocation names the callee.
 */
#pragma once

#include "util/elf/image.h"

struct plt_stub {
	uint64_t address, size;
	uint64_t slot;
	const char *callee; /* or NULL */
	uint64_t resolver;  /* for an indirect function of the same file, which has no `callee` */
};

typedef VECTOR(struct plt_stub) plt_stub_vector;

void plt_find_stubs(struct elf_image *image, plt_stub_vector *stubs);
