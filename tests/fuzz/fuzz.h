/* What the libFuzzer targets share. Each is one file, with its first inputs in NAME.seeds. */
#pragma once

#include "util/base/error.h"
#include "util/base/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to its first NUL, for the caller to free. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
	return xstrndup(size ? (const char *)data : "", size);
}

#define fuzz_require(condition) ((condition) ? (void)0 : __builtin_trap())
