/*
 * The one way to parse untrusted bytes. A read past the end gives zeroes and sets `overrun`, which stays set, so a
 * parser reads a whole item and checks once. Loops over a count from the input must test cursor_ok() too.
 */
#pragma once

#include "util/base/compiler.h"

struct cursor {
	const uint8_t *start, *next, *end;
	bool swap; /* the bytes are in the other byte order */
	bool overrun;
};

static inline struct cursor cursor_over(const void *data, size_t size, bool swap)
{
	const uint8_t *start = data ? data : (const void *)"";
	return (struct cursor){ start, start, start + size, swap, false };
}

static inline bool cursor_ok(const struct cursor *cursor)
{
	return !cursor->overrun;
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->next;
}

static inline size_t cursor_position(const struct cursor *cursor)
{
	return cursor->next - cursor->start;
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->overrun = true;
	cursor->next = cursor->end;
}

/* Steps over `size` bytes and gives their address, or NULL. */
static inline const void *cursor_bytes(struct cursor *cursor, uint64_t size)
{
	if (unlikely(size > cursor_left(cursor))) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->next += size;
	return cursor->next - size;
}

static inline const void *cursor_array(struct cursor *cursor, uint64_t count, size_t item_size)
{
	uint64_t size;
	return cursor_bytes(cursor, __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline void cursor_skip(struct cursor *cursor, uint64_t size)
{
	cursor_bytes(cursor, size);
}

static inline void cursor_seek(struct cursor *cursor, uint64_t position)
{
	cursor->next = cursor->start;
	cursor_skip(cursor, position);
}

/* Steps over `size` bytes and gives a cursor for them. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
	const void *data = cursor_bytes(cursor, size);
	struct cursor slice = cursor_over(data, data ? size : 0, cursor->swap);
	slice.overrun = cursor->overrun;
	return slice;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	const uint8_t *byte = cursor_bytes(cursor, 1);
	return byte ? *byte : 0;
}

#define DEFINE_CURSOR_WORD(bits)                                                                                       \
	static inline uint##bits##_t cursor_u##bits(struct cursor *cursor)                                             \
	{                                                                                                              \
		const unaligned_u##bits *word = cursor_bytes(cursor, sizeof(*word));                                   \
		if (unlikely(!word))                                                                                   \
			return 0;                                                                                      \
		return unlikely(cursor->swap) ? __builtin_bswap##bits(*word) : *word;                                  \
	}

DEFINE_CURSOR_WORD(16)
DEFINE_CURSOR_WORD(32)
DEFINE_CURSOR_WORD(64)

/* An unsigned number of 1, 2, 4 or 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
	switch (size) {
	case 1:
		return cursor_u8(cursor);
	case 2:
		return cursor_u16(cursor);
	case 4:
		return cursor_u32(cursor);
	case 8:
		return cursor_u64(cursor);
	default:
		cursor_fail(cursor);
		return 0;
	}
}

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;
	for (unsigned shift = 0;; shift = MIN(shift + 7, 64)) {
		uint8_t byte = cursor_u8(cursor);
		if (shift < 64)
			value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return is_signed && (byte & 0x40) && shift < 57 ? value | UINT64_MAX << (shift + 7) : value;
	}
}

static inline uint64_t cursor_uleb128(struct cursor *cursor)
{
	return cursor_leb128(cursor, false);
}

static inline int64_t cursor_sleb128(struct cursor *cursor)
{
	return (int64_t)cursor_leb128(cursor, true);
}

/* A string that ends in a NUL inside the bytes, or "". */
static inline const char *cursor_string(struct cursor *cursor)
{
	const uint8_t *nul = memchr(cursor->next, '\0', cursor_left(cursor));
	if (!nul) {
		cursor_fail(cursor);
		return "";
	}
	return cursor_bytes(cursor, nul - cursor->next + 1);
}
