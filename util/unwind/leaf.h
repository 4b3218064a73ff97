/*
 * A frame-pointer chain skips the caller of a function that has no frame record at the moment of the sample: a small
 * leaf, or any function in its first or last instructions. These put the caller back where that takes no guess.
 */
#pragma once

#include "arch/arch.h"
#include "util/abi/sample.h"
#include "util/machine/site.h"

/* Whether the frame pointer is known to be still, or again, the caller's. */
bool leaf_is_frameless(const struct site *leaf);
/* Gives the link register, if it was sampled and is known to hold the return address. */
bool leaf_link_register(const struct site *leaf, const struct arch *arch, const struct register_set *registers,
			uint64_t *address);
/* Whether the return address `next` follows a direct call of the leaf's function. */
bool leaf_is_called_from(struct site *leaf, const struct site *next);

/*
 * `next` is the chain's first return address, and the call before it names the function that was skipped. If that
 * calls the leaf in exactly one place, gives the offset of the return address there, in the same binary.
 */
bool leaf_find_caller(struct site *leaf, const struct site *next, uint64_t *offset);
