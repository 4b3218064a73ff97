/*
 * An argument of a print format: a C expression over the sample's fields, which gives a number or a text. It is
 * immutable, reads nothing outside the sample, and follows C's types as the kernel did.
 */
#pragma once

#include "util/base/hash.h"
#include "util/tracepoint/field.h"
#include "util/tracepoint/pointees.h"

enum expression_kind {
	/* Numbers */
	EXPRESSION_CONSTANT,
	EXPRESSION_FIELD,
	EXPRESSION_ELEMENT, /* field[left] */
	EXPRESSION_LENGTH,  /* of the field's dynamic array */
	EXPRESSION_CAST,
	EXPRESSION_SWAP_BYTES,
	EXPRESSION_ADD,
	EXPRESSION_SUBTRACT,
	EXPRESSION_MULTIPLY,
	EXPRESSION_DIVIDE,
	EXPRESSION_REMAINDER,
	EXPRESSION_BIT_AND,
	EXPRESSION_BIT_OR,
	EXPRESSION_BIT_XOR,
	EXPRESSION_SHIFT_LEFT,
	EXPRESSION_SHIFT_RIGHT,
	/* Truth values */
	EXPRESSION_AND,
	EXPRESSION_OR,
	EXPRESSION_EQUAL,
	EXPRESSION_UNEQUAL,
	EXPRESSION_LESS,
	EXPRESSION_AT_MOST,
	EXPRESSION_GREATER,
	EXPRESSION_AT_LEAST,
	/* A number or a text */
	EXPRESSION_CHOICE, /* condition ? left : right */
	/* Texts */
	EXPRESSION_LITERAL,
	EXPRESSION_STRING,
	EXPRESSION_KERNEL_STRING, /* the constant at address left */
	EXPRESSION_POINTEE,
	EXPRESSION_FLAGS,  /* the names of the bits of left */
	EXPRESSION_SYMBOL, /* the name of left */
	EXPRESSION_HEX,	   /* left bytes of the field, with `text` between them */
	EXPRESSION_ARRAY,  /* left items of the field, each of right bytes */
};

struct integer_type {
	uint8_t size;
	bool is_signed;
};

struct value_name {
	uint64_t value;
	const char *name;
};

struct expression {
	enum expression_kind kind;
	struct integer_type type;
	uint64_t constant;
	uint16_t depth;
	bool is_text;
	bool is_guess; /* it depends on a name that only the kernel knew, which counts as 0 */
	const struct tracepoint_field *field;
	const struct expression *left, *right, *condition;
	const char *text;
	const struct value_name *names; /* ends with a NULL name */
	const struct intmap *strings;
	pointee_printer *print_pointee;
};

static inline uint64_t integer_converted(uint64_t number, struct integer_type type)
{
	return number_resized(number, type.size, type.is_signed);
}

/* C's usual arithmetic conversions. With one type twice, its promotion. */
struct integer_type integer_common_type(struct integer_type a, struct integer_type b);

uint64_t expression_number(const struct expression *expression, struct span raw);
/* The field, if the expression does no more than read a number from it, or NULL. */
const struct tracepoint_field *expression_as_field(const struct expression *expression);
/* Appends at most `limit` bytes of the text, escaped for a terminal. False for a string that the kernel lacked. */
bool expression_text(const struct expression *expression, struct span raw, size_t limit, struct outbuf *out);
