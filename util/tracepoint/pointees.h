/* The kernel's conversions that print what a pointer points at: network addresses, UUIDs and bitmaps. */
#pragma once

#include "util/base/outbuf.h"

struct pointee {
	struct span bytes;
	bool swap;
	unsigned long_size;
};

/* Prints nothing if there are too few bytes. */
typedef void pointee_printer(struct outbuf *out, struct pointee pointee);

/* For the letters after "%p", such as "I4", or NULL. */
pointee_printer *pointee_printer_for(const char *letters, size_t length);

/* A bitmap as "00000001,000000ff", and as "0-7,32". */
void print_bitmap(struct outbuf *out, struct pointee pointee);
void print_bit_list(struct outbuf *out, struct pointee pointee);
