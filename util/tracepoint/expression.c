#include "util/tracepoint/expression.h"

#include <ctype.h>
#include <event-parse.h>

#include "util/base/text.h"

enum {
	DEEPEST_EXPRESSION = 200
};

enum expression_kind {
	/* Numbers */
	EXPRESSION_CONSTANT,
	EXPRESSION_FIELD,
	EXPRESSION_ELEMENT, /* field[left] */
	EXPRESSION_LENGTH,  /* of the field's dynamic array */
	EXPRESSION_CAST,
	EXPRESSION_COMPLEMENT,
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
	const struct tracepoint_field *field;
	const struct expression *left, *right, *condition;
	const char *text;
	const struct value_name *names; /* ends with a NULL name */
	const struct intmap *strings;
	pointee_printer *print_pointee;
};

static const struct integer_type int_type = { 4, true };

/* --- Evaluation --- */

static uint64_t converted(uint64_t number, struct integer_type type)
{
	return number_resized(number, type.size, type.is_signed);
}

static struct integer_type promoted(struct integer_type type)
{
	return type.size < int_type.size ? int_type : type;
}

/* C's usual arithmetic conversions. */
static struct integer_type common_type(struct integer_type a, struct integer_type b)
{
	a = promoted(a);
	b = promoted(b);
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

	struct integer_type type = common_type(expression->left->type, expression->right->type);
	a = converted(a, type);
	b = converted(b, type);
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
		return converted(expression_number(expression->left, raw), expression->type);
	case EXPRESSION_COMPLEMENT:
		return converted(~expression_number(expression->left, raw), expression->type);
	case EXPRESSION_CHOICE:
		return converted(expression_number(chosen(expression, raw), raw), expression->type);
	default: {
		uint64_t a = expression_number(expression->left, raw), b = expression_number(expression->right, raw);
		return converted(apply_operator(expression, a, b), expression->type);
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
		put_flags(expression, converted(expression_number(expression->left, raw), expression->type), out);
		break;
	case EXPRESSION_SYMBOL:
		put_symbol(expression, converted(expression_number(expression->left, raw), expression->type), out);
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

/* --- Compilation --- */

static const struct expression *compile_number(const struct expression_scope *scope,
					       const struct tep_print_arg *argument, unsigned depth);

static bool is_constant(const struct expression *expression)
{
	return !expression || expression->kind == EXPRESSION_CONSTANT;
}

/* The kernel expands its macros before it writes a format, so much of a tree folds away. */
static const struct expression *make(const struct expression_scope *scope, struct expression expression)
{
	if (expression.kind >= EXPRESSION_CAST && expression.kind < EXPRESSION_CHOICE && is_constant(expression.left) &&
	    is_constant(expression.right)) {
		uint64_t value = expression_number(&expression, (struct span){ 0 });
		expression = (struct expression){ EXPRESSION_CONSTANT, expression.type, value };
	}
	return arena_memdup(scope->arena, &expression, sizeof(expression));
}

static const struct tracepoint_field *field_named(const struct expression_scope *scope, const char *name)
{
	return name ? tracepoint_field_among(scope->fields, scope->field_count, name) : NULL;
}

static const struct tracepoint_field *field_of(const struct expression_scope *scope,
					       const struct tep_print_arg *argument)
{
	switch (argument ? argument->type : TEP_PRINT_NULL) {
	case TEP_PRINT_FIELD:
		return field_named(scope, argument->field.name);
	case TEP_PRINT_STRING:
		return field_named(scope, argument->string.string);
	case TEP_PRINT_BITMASK:
	case TEP_PRINT_CPUMASK:
		return field_named(scope, argument->bitmask.bitmask);
	case TEP_PRINT_DYNAMIC_ARRAY:
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return argument->dynarray.field ? field_named(scope, argument->dynarray.field->name) : NULL;
	default:
		return NULL;
	}
}

/* A name that the kernel left unexpanded counts as 0, as in libtraceevent. */
static struct expression constant_of(const char *text, unsigned long_size)
{
	char *suffix;
	uint64_t value = strtoull(text, &suffix, 0);
	bool is_unsigned = strpbrk(suffix, "uU") && suffix != text;
	struct integer_type type = { 4, !is_unsigned && (value <= INT32_MAX || *text != '0') };
	if (suffix != text && strpbrk(suffix, "lL"))
		type = (struct integer_type){ strcasestr(suffix, "ll") ? 8 : long_size, !is_unsigned };
	if (converted(value, type) != value)
		type = (struct integer_type){ 8, !is_unsigned && value <= INT64_MAX };
	return (struct expression){ EXPRESSION_CONSTANT, type, value };
}

/* False for a typedef that says nothing of its size. */
static bool type_named(const char *name, unsigned long_size, struct integer_type *type)
{
	const char *sized = text_after(name, "__") ?: name;
	uint64_t bits;
	if ((*sized == 'u' || *sized == 's') && text_to_u64(sized + 1, &bits)) {
		*type = (struct integer_type){ bits / 8, *sized == 's' };
		return bits == 8 || bits == 16 || bits == 32 || bits == 64;
	}
	if (strchr(name, '*')) {
		*type = (struct integer_type){ long_size, false };
		return true;
	}
	const struct {
		const char *ending;
		uint8_t size;
	} types[] = { { "long long", 8 }, { "long", long_size }, { "short", 2 },
		      { "char", 1 },	  { "int", 4 },		 { "unsigned", 4 } };
	const char *base = text_after(name, "unsigned ") ?: name;
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		*type = (struct integer_type){ types[i].size, !text_after(name, "unsigned") };
		if (text_equal(base, types[i].ending))
			return true;
	}
	return false;
}

static const struct expression *compile_choice(const struct expression_scope *scope, const struct tep_print_arg_op *op,
					       typeof(compile_number) *compile_branch, unsigned depth)
{
	if (!op->right || op->right->type != TEP_PRINT_OP)
		return NULL;
	struct expression choice = {
		.kind = EXPRESSION_CHOICE,
		.condition = compile_number(scope, op->left, depth),
		.left = compile_branch(scope, op->right->op.left, depth),
		.right = compile_branch(scope, op->right->op.right, depth),
	};
	if (!choice.condition || !choice.left || !choice.right)
		return NULL;
	choice.type = common_type(choice.left->type, choice.right->type);
	return make(scope, choice);
}

static const struct expression *compile_element(const struct expression_scope *scope, const struct tep_print_arg_op *op,
						unsigned depth)
{
	const struct tracepoint_field *array = field_of(scope, op->left);
	const struct expression *index = compile_number(scope, op->right, depth);
	if (!array || !index || !array->element_size || array->element_size > 8)
		return NULL;
	struct integer_type type = { array->element_size, array->is_signed };
	if (is_constant(index) && !array->is_dynamic && index->constant < array->size / array->element_size) {
		struct tracepoint_field *element = arena_memdup(scope->arena, array, sizeof(*array));
		element->offset += index->constant * array->element_size;
		element->size = array->element_size;
		return make(scope, (struct expression){ EXPRESSION_FIELD, type, .field = element });
	}
	return make(scope, (struct expression){ EXPRESSION_ELEMENT, type, .field = array, .left = index });
}

static const struct expression *compile_operator(const struct expression_scope *scope,
						 const struct tep_print_arg_op *op, unsigned depth)
{
	/* The parser gives a unary operator a left operand of 0, which makes !x the same as 0 == x. */
	static const struct {
		const char *sign;
		enum expression_kind kind;
	} operators[] = {
		{ "+", EXPRESSION_ADD },	  { "-", EXPRESSION_SUBTRACT },	 { "*", EXPRESSION_MULTIPLY },
		{ "/", EXPRESSION_DIVIDE },	  { "%", EXPRESSION_REMAINDER }, { "&", EXPRESSION_BIT_AND },
		{ "|", EXPRESSION_BIT_OR },	  { "^", EXPRESSION_BIT_XOR },	 { "<<", EXPRESSION_SHIFT_LEFT },
		{ ">>", EXPRESSION_SHIFT_RIGHT }, { "&&", EXPRESSION_AND },	 { "||", EXPRESSION_OR },
		{ "==", EXPRESSION_EQUAL },	  { "!=", EXPRESSION_UNEQUAL },	 { "<", EXPRESSION_LESS },
		{ "<=", EXPRESSION_AT_MOST },	  { ">", EXPRESSION_GREATER },	 { ">=", EXPRESSION_AT_LEAST },
		{ "!", EXPRESSION_EQUAL },
	};
	if (text_equal(op->op, "?"))
		return compile_choice(scope, op, compile_number, depth);
	if (text_equal(op->op, "["))
		return compile_element(scope, op, depth);

	const struct expression *left = compile_number(scope, op->left, depth);
	const struct expression *right = compile_number(scope, op->right, depth);
	if (!left || !right)
		return NULL;
	if (text_equal(op->op, "~"))
		return make(scope, (struct expression){ EXPRESSION_COMPLEMENT, promoted(right->type), .left = right });
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		if (!text_equal(op->op, operators[i].sign))
			continue;
		enum expression_kind kind = operators[i].kind;
		struct integer_type type = kind >= EXPRESSION_AND	   ? int_type
					   : kind >= EXPRESSION_SHIFT_LEFT ? promoted(left->type)
									   : common_type(left->type, right->type);
		return make(scope, (struct expression){ kind, type, .left = left, .right = right });
	}
	return NULL;
}

static const struct expression *compile_number(const struct expression_scope *scope,
					       const struct tep_print_arg *argument, unsigned depth)
{
	if (!argument || ++depth > DEEPEST_EXPRESSION)
		return NULL;
	const struct tracepoint_field *field = field_of(scope, argument);
	switch (argument->type) {
	case TEP_PRINT_NULL:
		return make(scope, (struct expression){ EXPRESSION_CONSTANT, int_type });
	case TEP_PRINT_ATOM:
		return make(scope, constant_of(argument->atom.atom, scope->long_size));
	case TEP_PRINT_FIELD:
		if (!field || field->size > 8 || __builtin_popcount(field->size) != 1)
			return NULL;
		return make(scope,
			    (struct expression){ EXPRESSION_FIELD, { field->size, field->is_signed }, .field = field });
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return field ? make(scope, (struct expression){ EXPRESSION_LENGTH, int_type, .field = field }) : NULL;
	case TEP_PRINT_TYPE: {
		struct expression cast = { EXPRESSION_CAST,
					   .left = compile_number(scope, argument->typecast.item, depth) };
		bool known = cast.left && type_named(argument->typecast.type, scope->long_size, &cast.type);
		return known ? make(scope, cast) : cast.left;
	}
	case TEP_PRINT_OP:
		return compile_operator(scope, &argument->op, depth);
	default:
		return NULL;
	}
}

/* The parser keeps a literal as it was written. */
static const char *literal_of(const struct expression_scope *scope, const char *written)
{
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	outbuf_text(&text, written ?: "");
	return arena_strdup(scope->arena, outbuf_cstring(&text));
}

/* False for an enumerator that the kernel left unexpanded, unless it is one that old kernels are known for. */
static bool value_of(const char *text, uint64_t *value)
{
	static const char *const softirqs[] = { "HI_",		 "TIMER_",   "NET_TX_", "NET_RX_",  "BLOCK_",
						"BLOCK_IOPOLL_", "TASKLET_", "SCHED_",	"HRTIMER_", "RCU_" };
	for (*value = 0; *value < ARRAY_SIZE(softirqs); (*value)++)
		if (text_equal(text_after(text, softirqs[*value]) ?: "", "SOFTIRQ"))
			return true;
	*value = strtoull(text, NULL, 0);
	return isdigit((unsigned char)*text) || *text == '-';
}

const struct expression *expression_compile_pointee(const struct expression_scope *scope,
						    const struct tep_print_arg *argument, pointee_printer *print)
{
	while (argument && argument->type == TEP_PRINT_TYPE)
		argument = argument->typecast.item;
	struct expression pointee = {
		EXPRESSION_POINTEE, { scope->long_size }, .field = field_of(scope, argument), .print_pointee = print
	};
	return pointee.field && !(pointee.field->is_pointer && !pointee.field->is_array) ? make(scope, pointee) : NULL;
}

static const struct expression *compile_string(const struct expression_scope *scope,
					       const struct tep_print_arg *argument, unsigned depth)
{
	const struct tracepoint_field *field = field_of(scope, argument);
	if (field && field->is_array)
		return make(scope, (struct expression){ EXPRESSION_STRING, .field = field });
	const struct expression *address = compile_number(scope, argument, depth);
	if (!address)
		return NULL;
	return make(scope, (struct expression){ EXPRESSION_KERNEL_STRING, .left = address,
						.strings = scope->constant_strings });
}

static const struct expression *compile_names(const struct expression_scope *scope, enum expression_kind kind,
					      const struct expression *value, const struct tep_print_flag_sym *list,
					      const char *separator)
{
	if (!value)
		return NULL;
	struct integer_type type = { promoted(value->type).size, false };
	auto_vector VECTOR(struct value_name) names = { 0 };
	for (; list && list->value && list->str; list = list->next) {
		/* The list's end marker, { -1, NULL }, comes out of the parser with the name "0". */
		bool is_end = text_equal(list->value, "-1") && text_equal(list->str, "0");
		uint64_t number;
		if (!value_of(list->value, &number))
			continue;
		bool fits = converted(number, type) == number || number_resized(number, type.size, true) == number;
		if (!is_end && fits)
			vector_push(&names,
				    (struct value_name){ converted(number, type), literal_of(scope, list->str) });
	}
	vector_add(&names);
	return make(scope, (struct expression){ kind, type, .left = value, .text = literal_of(scope, separator),
						.names = arena_memdup(scope->arena, names.items,
								      names.count * sizeof(*names.items)) });
}

static const struct expression *compile_text(const struct expression_scope *scope, const struct tep_print_arg *argument,
					     unsigned depth)
{
	if (!argument || ++depth > DEEPEST_EXPRESSION)
		return NULL;
	struct expression text = { .type = int_type };
	switch (argument->type) {
	case TEP_PRINT_NULL:
	case TEP_PRINT_ATOM:
		text.kind = EXPRESSION_LITERAL;
		text.text = literal_of(scope, argument->type == TEP_PRINT_ATOM ? argument->atom.atom : "");
		return make(scope, text);
	case TEP_PRINT_FIELD:
	case TEP_PRINT_STRING:
	case TEP_PRINT_DYNAMIC_ARRAY:
		return compile_string(scope, argument, depth);
	case TEP_PRINT_BITMASK:
		return expression_compile_pointee(scope, argument, print_bitmap);
	case TEP_PRINT_CPUMASK:
		return expression_compile_pointee(scope, argument, print_bit_list);
	case TEP_PRINT_TYPE:
		return compile_text(scope, argument->typecast.item, depth);
	case TEP_PRINT_FLAGS:
		return compile_names(scope, EXPRESSION_FLAGS, compile_number(scope, argument->flags.field, depth),
				     argument->flags.flags, argument->flags.delim);
	case TEP_PRINT_SYMBOL:
		return compile_names(scope, EXPRESSION_SYMBOL, compile_number(scope, argument->symbol.field, depth),
				     argument->symbol.symbols, "");
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		text.kind = EXPRESSION_HEX;
		text.field = field_of(scope, argument->hex.field);
		text.left = compile_number(scope, argument->hex.size, depth);
		text.text = argument->type == TEP_PRINT_HEX ? " " : "";
		return text.field && text.left ? make(scope, text) : NULL;
	case TEP_PRINT_INT_ARRAY:
		text.kind = EXPRESSION_ARRAY;
		text.field = field_of(scope, argument->int_array.field);
		text.left = compile_number(scope, argument->int_array.count, depth);
		text.right = compile_number(scope, argument->int_array.el_size, depth);
		return text.field && text.left && text.right ? make(scope, text) : NULL;
	case TEP_PRINT_OP:
		return text_equal(argument->op.op, "?") ? compile_choice(scope, &argument->op, compile_text, depth)
							: NULL;
	default:
		return NULL;
	}
}

const struct expression *expression_compile_number(const struct expression_scope *scope,
						   const struct tep_print_arg *argument)
{
	return compile_number(scope, argument, 0);
}

const struct expression *expression_compile_text(const struct expression_scope *scope,
						 const struct tep_print_arg *argument)
{
	return compile_text(scope, argument, 0);
}
