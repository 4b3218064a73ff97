/*
 * The arguments of a print format, compiled from libtraceevent's parse tree.
 *
 * The library evaluates that tree by comparing strings, caches into it while it does, and treats every number as
 * unsigned and 64 bits wide. A compiled expression is immutable, stays inside the sample, and follows C's types as
 * the kernel did, so that `REC->ret < 0` can be true.
 */
#pragma once

#include "util/base/hash.h"
#include "util/tracepoint/field.h"
#include "util/tracepoint/pointees.h"

struct tep_print_arg;
struct expression;

struct expression_scope {
	struct arena *arena;
	const struct tracepoint_field *fields;
	size_t field_count;
	unsigned long_size;
	const struct intmap *constant_strings; /* the kernel's, by address */
};

/* Each gives NULL for what cannot be compiled. */
const struct expression *expression_compile_number(const struct expression_scope *scope,
						   const struct tep_print_arg *argument);
const struct expression *expression_compile_text(const struct expression_scope *scope,
						 const struct tep_print_arg *argument);
const struct expression *expression_compile_pointee(const struct expression_scope *scope,
						    const struct tep_print_arg *argument, pointee_printer *print);

uint64_t expression_number(const struct expression *expression, struct span raw);
/* The field, if the expression does no more than read it, or NULL. */
const struct tracepoint_field *expression_as_field(const struct expression *expression);
/* Appends at most `limit` bytes of the text, escaped for a terminal. False for a string that the kernel lacked. */
bool expression_text(const struct expression *expression, struct span raw, size_t limit, struct outbuf *out);
