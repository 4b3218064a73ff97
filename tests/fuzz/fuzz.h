/* What the libFuzzer targets share. Each is one file, with its first inputs from NAME.seeds or NAME.generate. */
#pragma once

#include <sys/mman.h>

#include "util/base/file.h"
#include "util/base/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to its first NUL, for the caller to free. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
	return xstrndup(size ? (const char *)data : "", size);
}

/* A descriptor of a file that holds the input. */
static inline int fuzz_file(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	if (fd < 0 || !write_all(fd, data, size))
		die("cannot store the input");
	return fd;
}

#define fuzz_require(condition) ((condition) ? (void)0 : __builtin_trap())
