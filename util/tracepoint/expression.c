#include "util/tracepoint/expression.h"

struct integer_type integer_common_type(struct integer_type a, struct integer_type b)
{
	const struct integer_type int_type = { sizeof(int), true };
	a = a.size < int_type.size ? int_type : a;
	b = b.size < int_type.size ? int_type : b;
	if (a.size != b.size)
		return a.size > b.size ? a : b;
	return (struct integer_type){ a.size, a.is_signed && b.is_signed };
}

static uint64_t quotient(uint64_t a, uint64_t b, bool is_signed)
{
	if (!b)
		return 0;
	if (!is_signed)
		return a / b;
	return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t apply_operator(const struct expression *expression, uint64_t a, uint64_t b)
{
	if (expression->kind == EXPRESSION_SHIFT_LEFT)
		return a << (b & 63);
	if (expression->kind == EXPRESSION_SHIFT_RIGHT)
		return expression->type.is_signed ? (uint64_t)((int64_t)a >> (b & 63)) : a >> (b & 63);

	struct integer_type type = integer_common_type(expression->left->type, expression->right->type);
	a = integer_converted(a, type);
	b = integer_converted(b, type);
	int order = type.is_signed ? COMPARE((int64_t)a, (int64_t)b) : COMPARE(a, b);
	switch (expression->kind) {
	case EXPRESSION_ADD:
		return a + b;
	case EXPRESSION_SUBTRACT:
		return a - b;
	case EXPRESSION_MULTIPLY:
		return a * b;
	case EXPRESSION_DIVIDE:
		return quotient(a, b, type.is_signed);
	case EXPRESSION_REMAINDER:
		return a - quotient(a, b, type.is_signed) * b;
	case EXPRESSION_BIT_AND:
		return a & b;
	case EXPRESSION_BIT_OR:
		return a | b;
	case EXPRESSION_BIT_XOR:
		return a ^ b;
	case EXPRESSION_AND:
		return a && b;
	case EXPRESSION_OR:
		return a || b;
	case EXPRESSION_EQUAL:
		return order == 0;
	case EXPRESSION_UNEQUAL:
		return order != 0;
	case EXPRESSION_LESS:
		return order < 0;
	case EXPRESSION_AT_MOST:
		return order <= 0;
	case EXPRESSION_GREATER:
		return order > 0;
	default:
		return order >= 0;
	}
}

static const struct expression *chosen(const struct expression *choice, struct span raw)
{
	return expression_number(choice->condition, raw) ? choice->left : choice->right;
}

uint64_t expression_number(const struct expression *expression, struct span raw)
{
	switch (expression->kind) {
	case EXPRESSION_CONSTANT:
		return expression->constant;
	case EXPRESSION_FIELD:
		return tracepoint_field_number(expression->field, raw);
	case EXPRESSION_ELEMENT:
		return tracepoint_field_element(expression->field, raw, expression_number(expression->left, raw));
	case EXPRESSION_LENGTH:
		return tracepoint_field_bytes(expression->field, raw).size;
	case EXPRESSION_CAST:
		return integer_converted(expression_number(expression->left, raw), expression->type);
	case EXPRESSION_SWAP_BYTES:
		return __builtin_bswap64(expression_number(expression->left, raw)) >> (64 - 8 * expression->type.size);
	case EXPRESSION_CHOICE:
		return integer_converted(expression_number(chosen(expression, raw), raw), expression->type);
	default: {
		uint64_t a = expression_number(expression->left, raw), b = expression_number(expression->right, raw);
		return integer_converted(apply_operator(expression, a, b), expression->type);
	}
	}
}

const struct tracepoint_field *expression_as_field(const struct expression *expression)
{
	while (expression->kind == EXPRESSION_CAST && expression->type.size == sizeof(uint64_t))
		expression = expression->left;
	return expression->kind == EXPRESSION_FIELD ? expression->field : NULL;
}

static void put_hex_number(struct outbuf *out, uint64_t number)
{
	outbuf_string(out, "0x");
	outbuf_hex(out, number, 0);
}

static void put_flags(const struct expression *flags, uint64_t bits, struct outbuf *out)
{
	const char *separator = "";
	for (const struct value_name *flag = flags->names; flag->name && bits; flag++) {
		if (!flag->value || (bits & flag->value) != flag->value)
			continue;
		outbuf_string(out, separator);
		outbuf_string(out, flag->name);
		separator = flags->text;
		bits &= ~flag->value;
	}
	if (bits) {
		outbuf_string(out, separator);
		put_hex_number(out, bits);
	}
}

static void put_symbol(const struct expression *symbol, uint64_t value, struct outbuf *out)
{
	for (const struct value_name *known = symbol->names; known->name; known++) {
		if (known->value == value) {
			outbuf_string(out, known->name);
			return;
		}
	}
	put_hex_number(out, value);
}

static void put_hex_bytes(const struct expression *hex, struct span raw, struct outbuf *out)
{
	struct span bytes = tracepoint_field_bytes(hex->field, raw);
	uint64_t count = expression_number(hex->left, raw);
	for (size_t i = 0; i < MIN(count, bytes.size); i++) {
		if (i)
			outbuf_string(out, hex->text);
		outbuf_hex_zeroes(out, bytes.data[i], 2);
	}
}

static void put_array(const struct expression *array, struct span raw, struct outbuf *out)
{
	struct span bytes = tracepoint_field_bytes(array->field, raw);
	struct cursor items = cursor_over(bytes.data, bytes.size, array->field->swap);
	uint64_t count = expression_number(array->left, raw), size = expression_number(array->right, raw);
	outbuf_char(out, '{');
	for (uint64_t i = 0; i < count; i++) {
		uint64_t item = cursor_uint(&items, size);
		if (!cursor_ok(&items))
			break;
		if (i)
			outbuf_char(out, ',');
		put_hex_number(out, item);
	}
	outbuf_char(out, '}');
}

bool expression_text(const struct expression *expression, struct span raw, size_t limit, struct outbuf *out)
{
	size_t start = out->size;
	switch (expression->kind) {
	case EXPRESSION_CHOICE:
		return expression_text(chosen(expression, raw), raw, limit, out);
	case EXPRESSION_STRING: {
		struct span text;
		bool present = tracepoint_field_string(expression->field, raw, &text);
		outbuf_text_n(out, (const char *)text.data, MIN(text.size, limit));
		return present;
	}
	case EXPRESSION_KERNEL_STRING: {
		uint64_t address = expression_number(expression->left, raw);
		const char *string = intmap_get(expression->strings, address);
		if (string)
			outbuf_string(out, string);
		else
			outbuf_hex(out, address, 0);
		break;
	}
	case EXPRESSION_POINTEE:
		expression->print_pointee(out, (struct pointee){ tracepoint_field_bytes(expression->field, raw),
								 expression->field->swap, expression->type.size });
		break;
	case EXPRESSION_FLAGS:
		put_flags(expression, integer_converted(expression_number(expression->left, raw), expression->type),
			  out);
		break;
	case EXPRESSION_SYMBOL:
		put_symbol(expression, integer_converted(expression_number(expression->left, raw), expression->type),
			   out);
		break;
	case EXPRESSION_HEX:
		put_hex_bytes(expression, raw, out);
		break;
	case EXPRESSION_ARRAY:
		put_array(expression, raw, out);
		break;
	default:
		outbuf_string(out, expression->text);
	}
	out->size = start + MIN(out->size - start, limit);
	return true;
}
