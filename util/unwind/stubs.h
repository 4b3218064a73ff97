/* Rows for the code that linkers and the kernel supply without unwind tables, recognised by its instructions. */
#pragma once

#include "util/dwarf/cfi.h"

/* For a PLT stub or a signal trampoline, or else NULL. */
const struct cfi_row *stub_row(struct binary *binary, uint64_t offset);
