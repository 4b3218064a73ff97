/* The qualified name of a function in DWARF. Not thread-safe. */
#pragma once

#include <elfutils/libdw.h>

#include "util/base/hash.h"
#include "util/elf/binary.h"

/* What has been worked out so far. Zero it, and set `binary` to follow its options. */
struct qualifier {
	const struct binary *binary;
	struct intmap names;	/* by the entry's address */
	struct intmap children; /* the same, for scopes that have been searched */
	struct arena arena;
};

/* For a function or an inlined call of one. NULL if it has no name. It lives as long as the qualifier. */
const char *qualifier_name(struct qualifier *qualifier, Dwarf_Die *function);
void qualifier_deinit(struct qualifier *qualifier);
