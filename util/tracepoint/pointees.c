#include "util/tracepoint/pointees.h"

#include <arpa/inet.h>

#include "util/tracepoint/field.h"

/* Each x of the pattern stands for a byte in hexadecimal, and each d for one in decimal. */
static void print_pattern(struct outbuf *out, struct span bytes, const char *pattern)
{
	size_t start = out->size;
	struct cursor in = cursor_over(bytes.data, bytes.size, false);
	for (; *pattern; pattern++) {
		if (*pattern == 'x')
			outbuf_hex_zeroes(out, cursor_u8(&in), 2);
		else if (*pattern == 'd')
			outbuf_unsigned(out, cursor_u8(&in), 0);
		else
			outbuf_char(out, *pattern);
	}
	if (!cursor_ok(&in))
		out->size = start;
}

static void print_ipv4(struct outbuf *out, struct pointee pointee)
{
	print_pattern(out, pointee.bytes, "d.d.d.d");
}

static void print_ipv6(struct outbuf *out, struct pointee pointee)
{
	print_pattern(out, pointee.bytes, "xx:xx:xx:xx:xx:xx:xx:xx");
}

static void print_short_ipv6(struct outbuf *out, struct pointee pointee)
{
	char text[INET6_ADDRSTRLEN];
	if (pointee.bytes.size >= sizeof(struct in6_addr) &&
	    inet_ntop(AF_INET6, pointee.bytes.data, text, sizeof(text)))
		outbuf_string(out, text);
}

static void print_socket(struct outbuf *out, struct pointee pointee, bool with_port)
{
	struct cursor in = cursor_over(pointee.bytes.data, pointee.bytes.size, pointee.swap);
	unsigned family = cursor_u16(&in), port = cursor_u8(&in) << 8;
	port |= cursor_u8(&in);
	if (family != AF_INET && family != AF_INET6) {
		outbuf_string(out, "(einval)");
		return;
	}
	cursor_skip(&in, family == AF_INET6 ? sizeof(uint32_t) : 0); /* the flow label */
	pointee.bytes = (struct span){ in.next, cursor_left(&in) };
	if (family == AF_INET) {
		print_ipv4(out, pointee);
	} else {
		outbuf_string(out, with_port ? "[" : "");
		print_short_ipv6(out, pointee);
		outbuf_string(out, with_port ? "]" : "");
	}
	if (with_port) {
		outbuf_char(out, ':');
		outbuf_unsigned(out, port, 0);
	}
}

static void print_host(struct outbuf *out, struct pointee pointee)
{
	print_socket(out, pointee, false);
}

static void print_host_and_port(struct outbuf *out, struct pointee pointee)
{
	print_socket(out, pointee, true);
}

static void print_mac(struct outbuf *out, struct pointee pointee)
{
	print_pattern(out, pointee.bytes, "x:x:x:x:x:x");
}

static void print_uuid(struct outbuf *out, struct pointee pointee)
{
	print_pattern(out, pointee.bytes, "xxxx-xx-xx-xx-xxxxxx");
}

/* A UUID whose first three groups are little-endian. */
static void print_guid(struct outbuf *out, struct pointee pointee)
{
	static const uint8_t order[16] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	uint8_t bytes[sizeof(order)];
	if (pointee.bytes.size < sizeof(order))
		return;
	for (size_t i = 0; i < sizeof(order); i++)
		bytes[i] = pointee.bytes.data[order[i]];
	print_uuid(out, (struct pointee){ { bytes, sizeof(bytes) } });
}

/* A bitmap is an array of longs. */
static uint64_t bits_from(struct pointee bitmap, size_t bit)
{
	unsigned long_bits = 8 * bitmap.long_size;
	return number_at(bitmap.bytes, bit / long_bits * bitmap.long_size, bitmap.long_size, bitmap.swap) >>
	       bit % long_bits;
}

void print_bitmap(struct outbuf *out, struct pointee pointee)
{
	for (size_t words = pointee.bytes.size / sizeof(uint32_t); words; words--) {
		outbuf_hex_zeroes(out, (uint32_t)bits_from(pointee, 32 * (words - 1)), 8);
		outbuf_string(out, words > 1 ? "," : "");
	}
}

void print_bit_list(struct outbuf *out, struct pointee pointee)
{
	size_t start = out->size;
	for (size_t bit = 0; bit < 8 * pointee.bytes.size; bit++) {
		if (!(bits_from(pointee, bit) & 1))
			continue;
		size_t first = bit;
		while (bits_from(pointee, bit + 1) & 1)
			bit++;
		outbuf_string(out, out->size > start ? "," : "");
		outbuf_unsigned(out, first, 0);
		if (bit > first) {
			outbuf_char(out, '-');
			outbuf_unsigned(out, bit, 0);
		}
	}
}

pointee_printer *pointee_printer_for(const char *letters, size_t length)
{
	static const struct {
		const char *letters;
		pointee_printer *print;
	} printers[] = {
		{ "I4", print_ipv4 },
		{ "I6", print_ipv6 },
		{ "I6c", print_short_ipv6 },
		{ "IS", print_host },
		{ "ISc", print_host },
		{ "ISp", print_host_and_port },
		{ "ISpc", print_host_and_port },
		{ "M", print_mac },
		{ "U", print_uuid },
		{ "Ub", print_uuid },
		{ "Ul", print_guid },
		{ "b", print_bitmap },
		{ "bl", print_bit_list },
	};
	for (size_t i = 0; i < ARRAY_SIZE(printers); i++)
		if (strlen(printers[i].letters) == length && memcmp(printers[i].letters, letters, length) == 0)
			return printers[i].print;
	return NULL;
}
