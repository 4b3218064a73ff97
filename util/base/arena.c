#include "util/base/arena.h"

#include "util/base/memory.h"
#include "util/base/outbuf.h"

enum {
	FIRST_CHUNK_SIZE = 1 << 10,
	LARGEST_CHUNK_SIZE = 1 << 22,
};

struct arena_chunk {
	struct arena_chunk *older;
	uint64_t memory[];
};

void *arena_refill(struct arena *arena, size_t size)
{
	arena->chunk_size = MIN(MAX(arena->chunk_size * 2, FIRST_CHUNK_SIZE), LARGEST_CHUNK_SIZE);
	size_t room = MAX(size, arena->chunk_size);
	struct arena_chunk *chunk = xmalloc(sizeof(*chunk) + room);
	chunk->older = arena->chunks;
	arena->chunks = chunk;
	arena->next = (uintptr_t)chunk->memory + size;
	arena->end = (uintptr_t)chunk->memory + room;
	return chunk->memory;
}

void *arena_memdup(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_alloc(arena, size);
	return size ? memcpy(copy, data, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_memdup(arena, text, strlen(text) + 1);
}

char *arena_strndup(struct arena *arena, const char *text, size_t limit)
{
	size_t length = strnlen(text, limit);
	char *copy = memcpy(arena_alloc(arena, length + 1), text, length);
	copy[length] = '\0';
	return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	va_list arguments;
	va_start(arguments, format);
	outbuf_vprintf(&text, format, arguments);
	va_end(arguments);
	return arena_strdup(arena, outbuf_cstring(&text));
}

static void free_chunks(struct arena_chunk *chunk)
{
	while (chunk) {
		struct arena_chunk *older = chunk->older;
		free(chunk);
		chunk = older;
	}
}

void arena_reset(struct arena *arena)
{
	if (!arena->chunks)
		return;
	free_chunks(take_pointer(arena->chunks->older));
	arena->next = (uintptr_t)arena->chunks->memory;
}

void arena_adopt(struct arena *arena, struct arena *other)
{
	if (!arena->chunks) {
		*arena = *other;
	} else if (other->chunks) {
		struct arena_chunk *oldest = other->chunks;
		while (oldest->older)
			oldest = oldest->older;
		oldest->older = arena->chunks->older;
		arena->chunks->older = other->chunks;
	}
	*other = (struct arena){ 0 };
}

void arena_deinit(struct arena *arena)
{
	free_chunks(arena->chunks);
	*arena = (struct arena){ 0 };
}
