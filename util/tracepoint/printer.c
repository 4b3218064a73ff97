#include "util/tracepoint/printer.h"

#include <ctype.h>

enum {
	WIDEST_FIELD = 4096,
	NO_PRECISION = -1,
	LONGEST_TEXT = 1 << 16, /* the kernel's own printer stops at 8 KiB */
};

enum conversion {
	CONVERT_NOTHING, /* ends the list */
	CONVERT_SIGNED,
	CONVERT_UNSIGNED,
	CONVERT_HEX,
	CONVERT_UPPER_HEX,
	CONVERT_OCTAL,
	CONVERT_CHARACTER,
	CONVERT_POINTER,
	CONVERT_FUNCTION,
	CONVERT_FUNCTION_OFFSET,
	CONVERT_TEXT,
	CONVERT_QUOTED_TEXT, /* the quotes are part of the step, so that a fault can go without them */
};

struct step {
	struct span before;
	enum conversion conversion;
	uint8_t size;
	bool zero_fill, alternate;
	bool plain; /* no flag, width or precision */
	int width, precision;
	const struct expression *value, *given_width, *given_precision;
	const struct tracepoint_field *field; /* a quicker way to most values, or NULL */
};

struct printer {
	const struct step *steps;
};

/* --- Printing --- */

static void put_digits(struct outbuf *out, enum conversion conversion, uint64_t number, int least)
{
	size_t start = out->size;
	switch (conversion) {
	case CONVERT_HEX:
		outbuf_hex_zeroes(out, number, least);
		break;
	case CONVERT_UPPER_HEX:
		outbuf_hex_zeroes(out, number, least);
		for (size_t i = start; i < out->size; i++)
			out->data[i] = (char)toupper(out->data[i]);
		break;
	case CONVERT_OCTAL: {
		int count = (66 - __builtin_clzll(number | 1)) / 3;
		outbuf_repeat(out, '0', least - count);
		while (count--)
			outbuf_char(out, (char)('0' + (number >> (3 * count) & 7)));
		break;
	}
	default:
		outbuf_unsigned_zeroes(out, number, least);
	}
}

static void put_integer(const struct step *step, uint64_t number, int width, int precision, struct outbuf *out)
{
	size_t start = out->size;
	if (step->conversion == CONVERT_SIGNED && (int64_t)number < 0) {
		outbuf_char(out, '-');
		number = -number;
	} else if (step->alternate && number && step->conversion >= CONVERT_HEX) {
		outbuf_string(out, step->conversion == CONVERT_HEX     ? "0x"
				   : step->conversion == CONVERT_OCTAL ? "0"
								       : "0X");
	}
	int least = step->zero_fill && precision == NO_PRECISION ? width - (int)(out->size - start) : precision;
	put_digits(out, step->conversion, number, MAX(least, 0));
}

static void put_address(const struct step *step, uint64_t address, const struct kernel_names *names, struct outbuf *out)
{
	uint64_t offset;
	const char *function = NULL;
	if (step->conversion != CONVERT_POINTER && names->symbolize)
		function = names->symbolize(names->context, address, &offset);
	if (function) {
		outbuf_text(out, function);
		if (step->conversion == CONVERT_FUNCTION_OFFSET) {
			outbuf_string(out, "+0x");
			outbuf_hex(out, offset, 0);
		}
	} else if (!address && step->conversion == CONVERT_POINTER) {
		outbuf_string(out, "(nil)");
	} else {
		outbuf_string(out, "0x");
		outbuf_hex(out, address, 0);
	}
}

static void put_text(const struct step *step, struct span raw, int precision, struct outbuf *out)
{
	size_t start = out->size, limit = precision < 0 ? SIZE_MAX : (size_t)precision;
	if (step->conversion == CONVERT_TEXT) {
		expression_text(step->value, raw, limit, out);
		return;
	}
	outbuf_char(out, '"');
	if (expression_text(step->value, raw, limit, out)) {
		outbuf_char(out, '"');
	} else {
		out->size = start;
		outbuf_string(out, "(fault)");
	}
}

static int given_or(const struct expression *given, struct span raw, int otherwise)
{
	if (!given)
		return otherwise;
	int number = (int)expression_number(given, raw);
	return MAX(MIN(number, UINT16_MAX), -WIDEST_FIELD);
}

static void convert(const struct step *step, struct span raw, const struct kernel_names *names, struct outbuf *out)
{
	uint64_t number = 0;
	if (step->conversion < CONVERT_TEXT)
		number = number_resized(likely(step->field) ? tracepoint_field_number(step->field, raw)
							    : expression_number(step->value, raw),
					step->size, step->conversion == CONVERT_SIGNED);
	if (likely(step->plain && step->conversion <= CONVERT_HEX)) {
		if (step->conversion == CONVERT_SIGNED)
			outbuf_signed(out, (int64_t)number, 0);
		else if (step->conversion == CONVERT_HEX)
			outbuf_hex(out, number, 0);
		else
			outbuf_unsigned(out, number, 0);
		return;
	}

	size_t start = out->size;
	int width = given_or(step->given_width, raw, step->width);
	int precision = given_or(step->given_precision, raw, step->precision);
	if (step->conversion < CONVERT_CHARACTER)
		put_integer(step, number, width, precision, out);
	else if (step->conversion == CONVERT_CHARACTER)
		outbuf_text_n(out, &(char){ (char)number }, (char)number != '\0');
	else if (step->conversion < CONVERT_TEXT)
		put_address(step, number, names, out);
	else
		put_text(step, raw, precision, out);
	if (width)
		outbuf_pad(out, start, width);
}

void printer_run(const struct printer *printer, struct span raw, const struct kernel_names *names, struct outbuf *out)
{
	size_t limit = out->size + LONGEST_TEXT;
	for (const struct step *step = printer->steps; likely(out->size < limit); step++) {
		outbuf_bytes(out, step->before.data, step->before.size);
		if (step->conversion == CONVERT_NOTHING)
			return;
		convert(step, raw, names, out);
	}
	outbuf_string(out, "...");
}

/* --- Compilation --- */

struct compiler {
	const struct expression_scope *scope;
	const char *next;
	struct argument_parser arguments;
};

static bool skip(struct compiler *compiler, char character)
{
	bool found = *compiler->next == character;
	compiler->next += found;
	return found;
}

/* Up to the next conversion. */
static void take_fixed_text(struct compiler *compiler, struct outbuf *text)
{
	for (; *compiler->next && (compiler->next[0] != '%' || compiler->next[1] == '%'); compiler->next++) {
		outbuf_char(text, *compiler->next);
		compiler->next += *compiler->next == '%';
	}
}

static bool take_count(struct compiler *compiler, int *count, const struct expression **given)
{
	if (skip(compiler, '*'))
		return (*given = argument_number(&compiler->arguments)) != NULL;
	for (*count = 0; isdigit((unsigned char)*compiler->next) && *count <= WIDEST_FIELD; compiler->next++)
		*count = *count * 10 + (*compiler->next - '0');
	return *count <= WIDEST_FIELD;
}

static uint8_t take_size(struct compiler *compiler)
{
	if (skip(compiler, 'h'))
		return skip(compiler, 'h') ? 1 : 2;
	if (skip(compiler, 'l'))
		return skip(compiler, 'l') ? 8 : compiler->scope->long_size;
	if (skip(compiler, 'z') || skip(compiler, 'Z') || skip(compiler, 't'))
		return compiler->scope->long_size;
	return skip(compiler, 'L') ? 8 : 4;
}

static enum conversion take_letters(struct compiler *compiler, pointee_printer **print_pointee)
{
	static const char letters[] = "diuxXocs";
	static const enum conversion conversions[] = { CONVERT_SIGNED,	  CONVERT_SIGNED,    CONVERT_UNSIGNED,
						       CONVERT_HEX,	  CONVERT_UPPER_HEX, CONVERT_OCTAL,
						       CONVERT_CHARACTER, CONVERT_TEXT };
	for (size_t i = 0; i < ARRAY_SIZE(conversions); i++)
		if (skip(compiler, letters[i]))
			return conversions[i];
	if (!skip(compiler, 'p'))
		return CONVERT_NOTHING;
	if (skip(compiler, 'S') || skip(compiler, 'F'))
		return CONVERT_FUNCTION_OFFSET;
	if (skip(compiler, 's') || skip(compiler, 'f'))
		return CONVERT_FUNCTION;
	if (skip(compiler, 'x') || skip(compiler, 'K') || !isalnum((unsigned char)*compiler->next))
		return CONVERT_POINTER;
	const char *start = compiler->next;
	while (isalnum((unsigned char)*compiler->next))
		compiler->next++;
	*print_pointee = pointee_printer_for(start, compiler->next - start);
	return *print_pointee ? CONVERT_TEXT : CONVERT_NOTHING;
}

static bool take_conversion(struct compiler *compiler, struct step *step)
{
	const char *start = compiler->next;
	bool left_aligned = false;
	for (; *compiler->next && strchr("-0#", *compiler->next); compiler->next++) {
		left_aligned |= *compiler->next == '-';
		step->zero_fill |= *compiler->next == '0';
		step->alternate |= *compiler->next == '#';
	}
	step->precision = NO_PRECISION;
	if (!take_count(compiler, &step->width, &step->given_width) || (left_aligned && step->given_width))
		return false;
	if (skip(compiler, '.') && !take_count(compiler, &step->precision, &step->given_precision))
		return false;
	if (left_aligned)
		step->width = -step->width;
	step->plain = compiler->next == start;
	step->size = take_size(compiler);
	pointee_printer *print_pointee = NULL;
	step->conversion = take_letters(compiler, &print_pointee);
	if (step->conversion >= CONVERT_POINTER)
		step->size = compiler->scope->long_size;
	if (print_pointee) {
		step->given_width = NULL; /* a bitmap's length, which its field tells too */
		step->value = argument_pointee(&compiler->arguments, print_pointee);
	} else if (step->conversion == CONVERT_TEXT) {
		step->value = argument_text(&compiler->arguments);
	} else {
		step->value = argument_number(&compiler->arguments);
		step->field = step->value ? expression_as_field(step->value) : NULL;
	}
	if (step->conversion == CONVERT_NOTHING || !step->value)
		return false;
	/* A pointer that is off by a constant still tells objects apart, as the kernel's hashed ones do. */
	if (step->value->is_guess && step->conversion != CONVERT_POINTER) {
		static const struct expression unknown = { EXPRESSION_LITERAL, .text = "?" };
		*step = (struct step){ .conversion = CONVERT_TEXT, .precision = NO_PRECISION, .value = &unknown };
	}
	return true;
}

const struct printer *printer_compile(const struct expression_scope *scope, const char *print_format)
{
	struct compiler compiler = { scope, .arguments = { scope, print_format } };
	compiler.next = argument_format(&compiler.arguments);
	if (!compiler.next)
		return NULL;
	auto_vector VECTOR(struct step) steps = { 0 };
	CLEANUP(outbuf_deinit) struct outbuf before = { 0 };
	do {
		struct step *step = vector_add(&steps);
		before.size = 0;
		take_fixed_text(&compiler, &before);
		if (skip(&compiler, '%') && !take_conversion(&compiler, step))
			return NULL;
		bool after_quote = before.size && before.data[before.size - 1] == '"';
		if (step->conversion == CONVERT_TEXT && step->plain && after_quote && skip(&compiler, '"')) {
			step->conversion = CONVERT_QUOTED_TEXT;
			before.size--;
		}
		step->before =
			(struct span){ arena_memdup(scope->arena, outbuf_cstring(&before), before.size), before.size };
	} while (vector_last(&steps)->conversion != CONVERT_NOTHING);

	struct printer *printer = arena_new(scope->arena, struct printer);
	printer->steps = arena_memdup(scope->arena, steps.items, steps.count * sizeof(*steps.items));
	return printer;
}
