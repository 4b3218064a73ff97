#include "util/base/outbuf.h"

#include <endian.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "util/base/file.h"
#include "util/base/memory.h"
#include "util/base/text.h"

enum {
	LONGEST_NUMBER = 24
};

static const char digit_pairs[] = "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
				  "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
				  "8081828384858687888990919293949596979899";

void outbuf_grow(struct outbuf *out, size_t extra)
{
	out->capacity = MAX(MAX(out->size + extra + 1, out->capacity * 2), 128);
	out->data = xreallocarray(out->data, out->capacity, 1);
}

void outbuf_deinit(struct outbuf *out)
{
	free(out->data);
	*out = (struct outbuf){ 0 };
}

/* Lays out a padded field for a number of `length` characters, and gives the position just past them. */
static inline char *number_field(struct outbuf *out, int length, int width, char fill)
{
	int size = MAX(length, abs(width));
	char *field = outbuf_reserve(out, size + LONGEST_NUMBER);
	/* A fill of constant size is a few stores, where one of `size` would be a call. */
	if (likely(size <= LONGEST_NUMBER))
		memset(field, fill, LONGEST_NUMBER);
	else
		memset(field, fill, size);
	out->size += size;
	return field + (width < 0 ? length : size);
}

static inline int decimal_length(uint64_t number)
{
	static const uint64_t powers[] = { 0,	 1e1,  1e2,  1e3,  1e4,	 1e5,  1e6,  1e7,  1e8,	 1e9,
					   1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19 };
	int estimate = (64 - __builtin_clzll(number | 1)) * 1233 >> 12; /* 1233 / 4096 is log10(2) */
	return estimate + (number >= powers[estimate]);
}

static inline void put_decimal(struct outbuf *out, uint64_t number, bool negative, int width, char fill)
{
	char *end = number_field(out, decimal_length(number) + negative, width, fill);
	for (; number >= 100; number /= 100)
		memcpy(end -= 2, &digit_pairs[number % 100 * 2], 2);
	if (number >= 10)
		memcpy(end -= 2, &digit_pairs[number * 2], 2);
	else
		*--end = (char)('0' + number);
	if (negative)
		end[-1] = '-';
}

/* The eight digits as they lie in memory, worked out side by side in the bytes of one word. */
static inline uint64_t hex_digits(uint32_t number)
{
	const uint64_t ones = 0x0101010101010101;
	uint64_t digits = number;
	digits = (digits | digits << 16) & 0x0000ffff0000ffff;
	digits = (digits | digits << 8) & 0x00ff00ff00ff00ff;
	digits = (digits | digits << 4) & ones * 0xf;
	uint64_t letters = (digits + ones * 6) >> 4 & ones;
	return htobe64(digits + ones * '0' + letters * ('a' - '0' - 10));
}

static inline void put_hex(struct outbuf *out, uint64_t number, int width, char fill)
{
	int length = (67 - __builtin_clzll(number | 1)) / 4;
	char *end = number_field(out, length, width, fill);
	/* Always sixteen digits, of which those past the number's end are covered again. */
	number <<= 64 - 4 * length;
	((unaligned_u64 *)(end - length))[0] = hex_digits(number >> 32);
	((unaligned_u64 *)(end - length))[1] = hex_digits(number);
	memset(end, fill, 2 * sizeof(uint64_t));
}

void outbuf_unsigned(struct outbuf *out, uint64_t number, int width)
{
	put_decimal(out, number, false, width, ' ');
}

void outbuf_signed(struct outbuf *out, int64_t number, int width)
{
	put_decimal(out, number < 0 ? -(uint64_t)number : (uint64_t)number, number < 0, width, ' ');
}

void outbuf_unsigned_zeroes(struct outbuf *out, uint64_t number, int width)
{
	put_decimal(out, number, false, width, '0');
}

void outbuf_hex(struct outbuf *out, uint64_t number, int width)
{
	put_hex(out, number, width, ' ');
}

void outbuf_hex_zeroes(struct outbuf *out, uint64_t number, int width)
{
	put_hex(out, number, width, '0');
}

void outbuf_pad(struct outbuf *out, size_t start, int width)
{
	size_t length = out->size - start;
	ptrdiff_t missing = abs(width) - (ptrdiff_t)length;
	outbuf_repeat(out, ' ', missing);
	if (missing > 0 && width > 0) {
		memmove(out->data + start + missing, out->data + start, length);
		memset(out->data + start, ' ', missing);
	}
}

void outbuf_vprintf(struct outbuf *out, const char *format, va_list arguments)
{
	for (size_t wanted = 64;;) {
		char *end = outbuf_reserve(out, wanted);
		size_t room = out->capacity - out->size;
		va_list copy;
		va_copy(copy, arguments);
		int length = vsnprintf(end, room, format, copy);
		va_end(copy);
		wanted = MAX(length, 0);
		if (wanted < room) {
			out->size += wanted;
			return;
		}
	}
}

void outbuf_printf(struct outbuf *out, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	outbuf_vprintf(out, format, arguments);
	va_end(arguments);
}

void outbuf_text_n(struct outbuf *out, const char *text, size_t length)
{
	while (length) {
		size_t plain = text_printable_prefix(text, length);
		outbuf_bytes(out, text, plain);
		if (plain == length)
			return;
		outbuf_string(out, "\\x");
		outbuf_hex_zeroes(out, (uint8_t)text[plain], 2);
		text += plain + 1;
		length -= plain + 1;
	}
}

void outbuf_text(struct outbuf *out, const char *text)
{
	outbuf_text_n(out, text, strlen(text));
}

static void json_printable_run(struct outbuf *out, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (text[i] == '"' || text[i] == '\\')
			outbuf_char(out, '\\');
		if (text[i] == '<')
			outbuf_string(out, "\\u003c");
		else
			outbuf_char(out, text[i]);
	}
}

void outbuf_json_string_n(struct outbuf *out, const char *text, size_t length)
{
	outbuf_char(out, '"');
	while (length) {
		size_t plain = text_printable_prefix(text, length);
		json_printable_run(out, text, plain);
		if (plain == length)
			break;
		uint8_t byte = text[plain];
		/* JSON has no way to hold a byte that is not a character, so those are spelled out. */
		outbuf_string(out, byte < 0x80 ? "\\u00" : "\\\\x");
		outbuf_hex_zeroes(out, byte, 2);
		text += plain + 1;
		length -= plain + 1;
	}
	outbuf_char(out, '"');
}

void outbuf_json_string(struct outbuf *out, const char *text)
{
	outbuf_json_string_n(out, text, strlen(text));
}

const char *outbuf_cstring(struct outbuf *out)
{
	*outbuf_reserve(out, 1) = '\0';
	return out->data;
}

char *outbuf_take(struct outbuf *out)
{
	outbuf_cstring(out);
	char *text = out->data;
	*out = (struct outbuf){ 0 };
	return text;
}

struct error *outbuf_flush(struct outbuf *out, int fd, const char *name)
{
	bool written = write_all(fd, out->data, out->size);
	out->size = 0;
	return written ? NULL : error_errno(errno, "cannot write %s", name);
}

void outbuf_print(struct outbuf *out)
{
	bool written = write_all(STDOUT_FILENO, out->data, out->size);
	out->size = 0;
	if (!written && errno == EPIPE)
		_exit(128 + SIGPIPE);
	if (!written)
		die("cannot write the output: %s", strerror(errno));
}
