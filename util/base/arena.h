/* Many small allocations that are freed together. A zeroed arena is ready. Not thread-safe. */
#pragma once

#include "util/base/compiler.h"

struct arena {
	struct arena_chunk *chunks;
	uintptr_t next, end;
	size_t chunk_size;
};

void *arena_refill(struct arena *arena, size_t size);

/* Uninitialised memory, aligned to 8. */
static inline void *arena_alloc(struct arena *arena, size_t size)
{
	size = ALIGN_UP(size, 8);
	if (unlikely(size >= arena->end - arena->next))
		return arena_refill(arena, size);
	void *memory = (void *)arena->next;
	arena->next += size;
	return memory;
}

static inline void *arena_zalloc(struct arena *arena, size_t size)
{
	return memset(arena_alloc(arena, size), 0, size);
}

#define arena_new(arena, type) ((type *)arena_zalloc(arena, sizeof(type)))
#define arena_new_array(arena, type, count) ((type *)arena_zalloc(arena, sizeof(type) * (count)))

void *arena_memdup(struct arena *arena, const void *data, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t limit);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* Frees every allocation, and keeps the newest chunk for the next ones. */
void arena_reset(struct arena *arena);
/* Moves every allocation of `other` into `arena`, leaving `other` empty. */
void arena_adopt(struct arena *arena, struct arena *other);
void arena_deinit(struct arena *arena);
