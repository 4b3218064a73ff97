/*
 * Reads symbols and debug data in the background. The kernel takes tens of milliseconds to list its symbols, and a
 * compressed debug file as long to inflate. Neither can be shared between threads, so done on demand they would leave
 * every other thread waiting.
 */
#pragma once

#include "util/elf/binary.h"

enum prefetch_kind {
	PREFETCH_SYMBOLS = 1 << 0,
	PREFETCH_INLINES = 1 << 1,
	PREFETCH_LINES = 1 << 2,
};

struct prefetcher;

struct prefetcher *prefetcher_new(void);
/* Waits for what has been started, and drops the rest. */
void prefetcher_free(struct prefetcher *prefetcher);

void prefetcher_add(struct prefetcher *prefetcher, struct binary *binary, enum prefetch_kind kind);

/* From any thread, as often as is convenient. */
static inline void prefetcher_request(struct prefetcher *prefetcher, struct binary *binary, enum prefetch_kind kind)
{
	if (unlikely(!(binary->prefetched & kind)) && !(atomic_fetch_or(&binary->prefetched, kind) & kind))
		prefetcher_add(prefetcher, binary, kind);
}
