/*
 * Parses the C text of a print format, `"FORMAT", ARGUMENT, ...`, one part at a time.
 *
 * libtraceevent has a parser for this, but it groups operators wrongly: in 1.7, `x & (1 | 2)` is `(x & 1) | 2`, and
 * `1 - 2 - 3` is 2. It also recurses and divides as a file tells it to.
 */
#pragma once

#include "util/tracepoint/expression.h"

struct expression_scope {
	struct arena *arena;
	const struct tracepoint_field *fields;
	size_t field_count;
	unsigned long_size;
	const struct intmap *constant_strings; /* the kernel's, by address */
};

struct argument_parser {
	const struct expression_scope *scope;
	const char *next;
	unsigned depth;
};

/* Each takes the next part, and gives NULL if that is not of its kind or cannot be understood. */

/* The format, unescaped and safe for a terminal. */
const char *argument_format(struct argument_parser *parser);
const struct expression *argument_number(struct argument_parser *parser);
const struct expression *argument_text(struct argument_parser *parser);
/* An array, whose text is what `print` makes of it. */
const struct expression *argument_pointee(struct argument_parser *parser, pointee_printer *print);
