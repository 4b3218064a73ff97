/*
 * A growing byte buffer with formatting that is quick enough to run per sample. A zeroed outbuf is empty.
 * A `width` works as in printf: positive pads on the left, negative on the right, and nothing is cut.
 */
#pragma once

#include <stdarg.h>

#include "util/base/cleanup.h"
#include "util/base/error.h"

struct outbuf {
	char *data;
	size_t size, capacity;
};

void outbuf_grow(struct outbuf *out, size_t extra);
void outbuf_deinit(struct outbuf *out);

/* Room for `extra` more bytes. The caller writes them and adds to `size`. */
static inline char *outbuf_reserve(struct outbuf *out, size_t extra)
{
	if (unlikely(extra >= out->capacity - out->size))
		outbuf_grow(out, extra);
	return out->data + out->size;
}

static inline void outbuf_bytes(struct outbuf *out, const void *data, size_t size)
{
	if (!size)
		return;
	memcpy(outbuf_reserve(out, size), data, size);
	out->size += size;
}

/* Our own text, as it is. Names from outside go through outbuf_text(). */
static inline void outbuf_string(struct outbuf *out, const char *text)
{
	outbuf_bytes(out, text, strlen(text));
}

static inline void outbuf_char(struct outbuf *out, char character)
{
	*outbuf_reserve(out, 1) = character;
	out->size++;
}

/* Nothing if `count` is negative. */
static inline void outbuf_repeat(struct outbuf *out, char character, ptrdiff_t count)
{
	if (count <= 0)
		return;
	memset(outbuf_reserve(out, count), character, count);
	out->size += count;
}

/* Binary numbers in this machine's byte order. */
static inline void outbuf_u32(struct outbuf *out, uint32_t word)
{
	outbuf_bytes(out, &word, sizeof(word));
}

static inline void outbuf_u64(struct outbuf *out, uint64_t word)
{
	outbuf_bytes(out, &word, sizeof(word));
}

void outbuf_unsigned(struct outbuf *out, uint64_t number, int width);	     /* %*lu */
void outbuf_signed(struct outbuf *out, int64_t number, int width);	     /* %*ld */
void outbuf_hex(struct outbuf *out, uint64_t number, int width);	     /* %*lx */
void outbuf_unsigned_zeroes(struct outbuf *out, uint64_t number, int width); /* %0*lu */
void outbuf_hex_zeroes(struct outbuf *out, uint64_t number, int width);	     /* %0*lx */
/* Pads what was written since `start` (an earlier `size`) to `width` bytes. */
void outbuf_pad(struct outbuf *out, size_t start, int width);

void outbuf_printf(struct outbuf *out, const char *format, ...) PRINTF_LIKE(2, 3);
void outbuf_vprintf(struct outbuf *out, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* A name from outside. Control characters (C0, DEL, C1) and bytes that are not UTF-8 become \xNN. */
void outbuf_text(struct outbuf *out, const char *text);
void outbuf_text_n(struct outbuf *out, const char *text, size_t length);
/* The same name as a quoted JSON string that is also safe inside an HTML script element. */
void outbuf_json_string(struct outbuf *out, const char *text);
void outbuf_json_string_n(struct outbuf *out, const char *text, size_t length);

/* The contents with a NUL after them, valid until the next write. */
const char *outbuf_cstring(struct outbuf *out);
/* The same, for the caller to free. The buffer is left empty. */
char *outbuf_take(struct outbuf *out);

/* Writes the contents and empties the buffer. `name` is for the error. */
struct error *outbuf_flush(struct outbuf *out, int fd, const char *name) MUST_CHECK;
/* The same to standard output. A closed pipe ends the program quietly, and any other failure with a message. */
void outbuf_print(struct outbuf *out);
