/*
 * The text file in which a JIT names the code that it makes, one "START SIZE NAME" a line. It reuses addresses, so
 * later lines win. While a recording is being made the file grows, and look-ups follow it.
 */
#pragma once

#include "util/base/arena.h"
#include "util/base/outbuf.h"
#include "util/elf/binary.h"
#include "util/elf/ranges.h"

/* A zeroed one is empty. Searching is thread-safe. */
struct jit_symbols {
	struct outbuf text;
	/* Private. */
	pthread_mutex_t lock;
	char *growing_path; /* or NULL */
	uint64_t last_read; /* in monotonic nanoseconds */
	size_t parsed;
	VECTOR(struct symbol *) symbols;
	range_index index;
	struct arena arena;
};

struct error *jit_symbols_read(struct jit_symbols *symbols, const char *path, bool is_growing) MUST_CHECK;
void jit_symbols_deinit(struct jit_symbols *symbols);
const struct symbol *jit_symbols_find(struct jit_symbols *symbols, uint64_t address);
