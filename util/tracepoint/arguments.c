#include "util/tracepoint/arguments.h"

#include <ctype.h>

#include "util/base/text.h"

enum {
	DEEPEST_EXPRESSION = 200
};

static const struct integer_type int_type = { sizeof(int), true };

static const struct expression *parse_expression(struct argument_parser *parser);
static const struct expression *parse_unary(struct argument_parser *parser);

/* --- Tokens --- */

static const char *skip_space(struct argument_parser *parser)
{
	while (isspace((unsigned char)*parser->next))
		parser->next++;
	return parser->next;
}

static bool accept_sign(struct argument_parser *parser, const char *sign)
{
	const char *rest = text_after(skip_space(parser), sign);
	parser->next = rest ?: parser->next;
	return rest != NULL;
}

/* A name or a number, or "". */
static const char *take_word(struct argument_parser *parser)
{
	const char *start = skip_space(parser);
	while (isalnum((unsigned char)*parser->next) || *parser->next == '_')
		parser->next++;
	return arena_strndup(parser->scope->arena, start, parser->next - start);
}

/* A newline or a tab that the kernel asked for is kept. False at the end of the text. */
static bool take_escape(struct argument_parser *parser, struct outbuf *text)
{
	bool escaped = *parser->next == '\\';
	char character = parser->next[escaped];
	if (!character || (character == '"' && !escaped))
		return character != '\0';
	parser->next += 1 + escaped;
	if (escaped && (character == 'n' || character == 't'))
		character = character == 'n' ? '\n' : '\t';
	if (character == '\n' || character == '\t')
		outbuf_char(text, character);
	else
		outbuf_text_n(text, &character, 1);
	return true;
}

/* Adjacent literals are one. */
static const char *take_string(struct argument_parser *parser)
{
	if (*skip_space(parser) != '"')
		return NULL;
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	while (accept_sign(parser, "\"")) {
		while (*parser->next != '"') {
			size_t plain = strcspn(parser->next, "\"\\\n\t");
			outbuf_text_n(&text, parser->next, plain);
			parser->next += plain;
			if (!take_escape(parser, &text))
				return NULL;
		}
		parser->next++;
	}
	return arena_strdup(parser->scope->arena, outbuf_cstring(&text));
}

/* --- Nodes --- */

/* The kernel expands its macros before it writes a format, so much of a tree folds away. */
static const struct expression *make(struct argument_parser *parser, struct expression node)
{
	const struct expression *operands[] = { node.condition, node.left, node.right };
	bool folds = node.kind >= EXPRESSION_CAST && node.kind <= EXPRESSION_CHOICE && !node.is_text;
	for (size_t i = 0; i < ARRAY_SIZE(operands); i++) {
		if (!operands[i])
			continue;
		node.depth = MAX(node.depth, operands[i]->depth + 1);
		node.is_guess |= operands[i]->is_guess;
		folds &= operands[i]->kind == EXPRESSION_CONSTANT;
	}
	node.is_text |= node.kind > EXPRESSION_CHOICE;
	if (folds)
		node = (struct expression){ EXPRESSION_CONSTANT, node.type,
					    expression_number(&node, (struct span){ 0 }), .is_guess = node.is_guess };
	return node.depth < DEEPEST_EXPRESSION ? arena_memdup(parser->scope->arena, &node, sizeof(node)) : NULL;
}

static const struct expression *make_constant(struct argument_parser *parser, uint64_t value, struct integer_type type)
{
	return make(parser, (struct expression){ EXPRESSION_CONSTANT, type, value });
}

static const struct expression *as_number(const struct expression *node)
{
	return node && !node->is_text ? node : NULL;
}

/* A number stands for the address of one of the kernel's strings. */
static const struct expression *as_text(struct argument_parser *parser, const struct expression *node)
{
	if (!node || node->is_text)
		return node;
	if (node->kind == EXPRESSION_CONSTANT && !node->constant && !node->is_guess)
		return make(parser, (struct expression){ EXPRESSION_LITERAL, .text = "" });
	return make(parser, (struct expression){ EXPRESSION_KERNEL_STRING, .left = node,
						 .strings = parser->scope->constant_strings });
}

static const struct tracepoint_field *array_of(const struct expression *node)
{
	return node && node->kind == EXPRESSION_STRING ? node->field : NULL;
}

static const struct expression *make_field(struct argument_parser *parser, const struct tracepoint_field *field)
{
	if (!field)
		return NULL;
	if (field->is_array || field->size > sizeof(uint64_t) || __builtin_popcount(field->size) != 1)
		return make(parser, (struct expression){ EXPRESSION_STRING, .field = field });
	return make(parser, (struct expression){ EXPRESSION_FIELD, { field->size, field->is_signed }, .field = field });
}

static const struct expression *make_binary(struct argument_parser *parser, enum expression_kind kind,
					    const struct expression *left, const struct expression *right)
{
	if (!as_number(left) || !as_number(right))
		return NULL;
	bool shifts = kind == EXPRESSION_SHIFT_LEFT || kind == EXPRESSION_SHIFT_RIGHT;
	struct integer_type type =
		kind >= EXPRESSION_AND ? int_type : integer_common_type(left->type, (shifts ? left : right)->type);
	return make(parser, (struct expression){ kind, type, .left = left, .right = right });
}

static const struct expression *make_element(struct argument_parser *parser, const struct tracepoint_field *array,
					     const struct expression *index)
{
	if (!array || !as_number(index) || array->element_size > sizeof(uint64_t) ||
	    __builtin_popcount(array->element_size) != 1)
		return NULL;
	struct integer_type type = { array->element_size, array->is_signed };
	if (index->kind != EXPRESSION_CONSTANT || index->is_guess || array->is_dynamic ||
	    index->constant >= array->size / array->element_size)
		return make(parser, (struct expression){ EXPRESSION_ELEMENT, type, .field = array, .left = index });
	struct tracepoint_field *element = arena_memdup(parser->scope->arena, array, sizeof(*array));
	element->offset += index->constant * array->element_size;
	element->size = array->element_size;
	element->is_array = false;
	return make_field(parser, element);
}

static const struct expression *make_pointee(struct argument_parser *parser, const struct expression *node,
					     pointee_printer *print)
{
	if (!array_of(node))
		return NULL;
	return make(parser, (struct expression){ EXPRESSION_POINTEE,
						 { parser->scope->long_size },
						 .field = node->field,
						 .print_pointee = print });
}

/* --- Types --- */

/* u32, __s8, uint64_t and their like, and the kernel's other names for numbers of a known size. */
static bool is_known_typedef(const char *word, unsigned long_size, struct integer_type *type)
{
	const struct {
		const char *name;
		struct integer_type type;
	} typedefs[] = {
		{ "u8", { 1 } },
		{ "s8", { 1, true } },
		{ "u16", { 2 } },
		{ "s16", { 2, true } },
		{ "u32", { 4 } },
		{ "s32", { 4, true } },
		{ "u64", { 8 } },
		{ "s64", { 8, true } },
		{ "uint8_t", { 1 } },
		{ "int8_t", { 1, true } },
		{ "uint16_t", { 2 } },
		{ "int16_t", { 2, true } },
		{ "uint32_t", { 4 } },
		{ "int32_t", { 4, true } },
		{ "uint64_t", { 8 } },
		{ "int64_t", { 8, true } },
		{ "uint", { 4 } },
		{ "loff_t", { 8, true } },
		{ "size_t", { long_size } },
		{ "ssize_t", { long_size, true } },
	};
	for (size_t i = 0; i < ARRAY_SIZE(typedefs); i++) {
		if (text_equal(text_after(word, "__") ?: word, typedefs[i].name)) {
			*type = typedefs[i].type;
			return true;
		}
	}
	return false;
}

/* Reads words and stars up to a closing parenthesis, if they can be a type. Its size is 0 where that is not known. */
static bool take_type(struct argument_parser *parser, struct integer_type *type)
{
	unsigned words = 0, longs = 0;
	*type = (struct integer_type){ 0, true };
	for (const char *word; *(word = take_word(parser)); words++) {
		if (isdigit((unsigned char)*word) || text_equal(word, "REC"))
			return false;
		if (is_known_typedef(word, parser->scope->long_size, type))
			continue;
		if (text_equal(word, "unsigned"))
			*type = (struct integer_type){ type->size ?: sizeof(int), false };
		else if (text_equal(word, "long"))
			type->size = longs++ ? sizeof(uint64_t) : parser->scope->long_size;
		else if (text_equal(word, "int"))
			type->size = type->size ?: sizeof(int);
		else if (text_equal(word, "short") || text_equal(word, "char"))
			type->size = *word == 's' ? sizeof(short) : 1;
	}
	for (; words && accept_sign(parser, "*"); words++)
		*type = (struct integer_type){ parser->scope->long_size, false };
	if (!words || !accept_sign(parser, ")"))
		return false;
	/* One unknown word is a typedef if an operand follows, and otherwise a value in parentheses. */
	unsigned char next = *skip_space(parser);
	return words > 1 || type->size || isalnum(next) || (next && strchr("_(~", next));
}

static const struct expression *parse_integer(struct argument_parser *parser, const char *text)
{
	char *suffix;
	uint64_t value = strtoull(text, &suffix, 0);
	bool is_unsigned = strpbrk(suffix, "uU");
	struct integer_type type = { sizeof(int), !is_unsigned && (value <= INT32_MAX || *text != '0') };
	if (strpbrk(suffix, "lL"))
		type = (struct integer_type){ strcasestr(suffix, "ll") ? 8 : parser->scope->long_size, !is_unsigned };
	if (integer_converted(value, type) != value || value > INT64_MAX)
		type = (struct integer_type){ 8, !is_unsigned && value <= INT64_MAX };
	return make_constant(parser, value, type);
}

/* Some enumerators and variables are left unexpanded. Those of softirqs were in every old kernel. */
static const struct expression *parse_name(struct argument_parser *parser, const char *name)
{
	static const char *const softirqs[] = { "HI_",		 "TIMER_",   "NET_TX_", "NET_RX_",  "BLOCK_",
						"BLOCK_IOPOLL_", "TASKLET_", "SCHED_",	"HRTIMER_", "RCU_" };
	for (size_t i = 0; i < ARRAY_SIZE(softirqs); i++)
		if (text_equal(text_after(name, softirqs[i]) ?: "", "SOFTIRQ"))
			return make_constant(parser, i, int_type);
	bool known = text_equal(name, "true") || text_equal(name, "false") || text_equal(name, "NULL");
	return make(parser,
		    (struct expression){ EXPRESSION_CONSTANT, int_type, text_equal(name, "true"), .is_guess = !known });
}

/* --- The kernel's helpers. Each starts after the opening parenthesis, and leaves the closing one. --- */

static const struct expression *take_field(struct argument_parser *parser)
{
	const struct expression_scope *scope = parser->scope;
	const char *prefix = accept_sign(parser, "ent.") ? "common_" : "";
	const char *name = arena_printf(scope->arena, "%s%s", prefix, take_word(parser));
	return make_field(parser, tracepoint_field_among(scope->fields, scope->field_count, name));
}

static const struct expression *next_argument(struct argument_parser *parser)
{
	return accept_sign(parser, ",") ? parse_expression(parser) : NULL;
}

static const struct expression *take_length(struct argument_parser *parser)
{
	const struct tracepoint_field *array = array_of(take_field(parser));
	return array ? make(parser, (struct expression){ EXPRESSION_LENGTH, int_type, .field = array }) : NULL;
}

static const struct expression *take_bitmask(struct argument_parser *parser)
{
	return make_pointee(parser, take_field(parser), print_bitmap);
}

static const struct expression *take_cpumask(struct argument_parser *parser)
{
	return make_pointee(parser, take_field(parser), print_bit_list);
}

/* `, { VALUE, "NAME" }, ...`, where an entry without a name ends the list. */
static const struct expression *take_names(struct argument_parser *parser, struct expression node)
{
	if (!as_number(node.left))
		return NULL;
	node.type = (struct integer_type){ integer_common_type(node.left->type, int_type).size, false };
	auto_vector VECTOR(struct value_name) names = { 0 };
	while (accept_sign(parser, ",") && accept_sign(parser, "{")) {
		if (accept_sign(parser, "}"))
			continue;
		const struct expression *value = as_number(parse_expression(parser)), *name = next_argument(parser);
		if (!value || !name || value->kind != EXPRESSION_CONSTANT || !accept_sign(parser, "}"))
			return NULL;
		uint64_t low = integer_converted(value->constant, node.type);
		bool fits = low == value->constant || number_resized(low, node.type.size, true) == value->constant;
		if (fits && !value->is_guess && name->kind == EXPRESSION_LITERAL)
			vector_push(&names, (struct value_name){ low, name->text });
	}
	vector_add(&names);
	node.names = arena_memdup(parser->scope->arena, names.items, names.count * sizeof(*names.items));
	return make(parser, node);
}

static const struct expression *take_flags(struct argument_parser *parser)
{
	struct expression node = { EXPRESSION_FLAGS, .left = parse_expression(parser) };
	node.text = accept_sign(parser, ",") ? take_string(parser) : NULL;
	return node.text ? take_names(parser, node) : NULL;
}

static const struct expression *take_symbolic(struct argument_parser *parser)
{
	return take_names(parser, (struct expression){ EXPRESSION_SYMBOL, .left = parse_expression(parser) });
}

static const struct expression *take_bytes(struct argument_parser *parser, const char *separator)
{
	struct expression node = { EXPRESSION_HEX, .field = array_of(parse_expression(parser)), .text = separator };
	node.left = as_number(next_argument(parser));
	return node.field && node.left ? make(parser, node) : NULL;
}

static const struct expression *take_hex(struct argument_parser *parser)
{
	return take_bytes(parser, " ");
}

static const struct expression *take_hex_string(struct argument_parser *parser)
{
	return take_bytes(parser, "");
}

static const struct expression *take_array(struct argument_parser *parser)
{
	struct expression node = { EXPRESSION_ARRAY, .field = array_of(parse_expression(parser)) };
	node.left = as_number(next_argument(parser));
	node.right = as_number(next_argument(parser));
	return node.field && node.left && node.right ? make(parser, node) : NULL;
}

static const struct expression *take_dynamic_array(struct argument_parser *parser)
{
	struct expression node = { EXPRESSION_ARRAY, .field = array_of(take_field(parser)),
				   .left = make_constant(parser, INT32_MAX, int_type) };
	node.right = as_number(next_argument(parser));
	return node.field && node.right ? make(parser, node) : NULL;
}

static const struct expression *take_expected(struct argument_parser *parser)
{
	const struct expression *value = parse_expression(parser);
	return next_argument(parser) ? value : NULL;
}

static const struct expression *take_constant_test(struct argument_parser *parser)
{
	return parse_expression(parser) ? make_constant(parser, false, int_type) : NULL;
}

static const struct expression *parse_call(struct argument_parser *parser, const char *name)
{
	static const struct {
		const char *name;
		const struct expression *(*take)(struct argument_parser *parser);
	} helpers[] = {
		{ "str", take_field },
		{ "dynamic_array", take_field },
		{ "sockaddr", take_field },
		{ "dynamic_array_len", take_length },
		{ "bitmask", take_bitmask },
		{ "cpumask", take_cpumask },
		{ "__print_flags", take_flags },
		{ "__print_flags_u64", take_flags },
		{ "__print_symbolic", take_symbolic },
		{ "__print_symbolic_u64", take_symbolic },
		{ "__print_hex", take_hex },
		{ "__print_hex_str", take_hex_string },
		{ "__print_array", take_array },
		{ "__print_dynamic_array", take_dynamic_array },
		{ "__builtin_expect", take_expected },
		{ "__builtin_constant_p", take_constant_test },
	};
	const char *helper = text_after(name, "__get_rel_") ?: text_after(name, "__get_") ?: name;
	for (size_t i = 0; i < ARRAY_SIZE(helpers); i++)
		if (text_equal(helper, helpers[i].name))
			return helpers[i].take(parser);

	uint64_t bits;
	const char *width = text_after(name, "__fswab") ?: text_after(name, "__builtin_bswap");
	if (!width || !text_to_u64(width, &bits) || (bits != 16 && bits != 32 && bits != 64))
		return NULL;
	const struct expression *value = as_number(parse_expression(parser));
	return value ? make(parser, (struct expression){ EXPRESSION_SWAP_BYTES, { bits / 8 }, .left = value }) : NULL;
}

/* --- Expressions --- */

static const struct expression *closed(struct argument_parser *parser, const struct expression *node, const char *sign)
{
	return node && accept_sign(parser, sign) ? node : NULL;
}

static const struct expression *parse_size(struct argument_parser *parser)
{
	const char *start = parser->next;
	struct integer_type type;
	if (take_type(parser, &type))
		return type.size ? make_constant(parser, type.size, int_type) : NULL;
	parser->next = start;
	const struct expression *value = closed(parser, parse_expression(parser), ")");
	if (!array_of(value) && !as_number(value))
		return NULL;
	return make_constant(parser, value->is_text ? value->field->size : value->type.size, int_type);
}

static const struct expression *parse_primary(struct argument_parser *parser)
{
	if (accept_sign(parser, "REC->") || accept_sign(parser, "(REC)->"))
		return take_field(parser);
	if (accept_sign(parser, "("))
		return closed(parser, parse_expression(parser), ")");
	const char *next = parser->next;
	if (next[0] == '\'' && next[1] && next[2] == '\'') {
		parser->next += 3;
		return make_constant(parser, (unsigned char)next[1], int_type);
	}
	if (*next == '"') {
		const char *text = take_string(parser);
		return text ? make(parser, (struct expression){ EXPRESSION_LITERAL, .text = text }) : NULL;
	}
	const char *word = take_word(parser);
	if (!*word)
		return NULL;
	if (isdigit((unsigned char)*word))
		return parse_integer(parser, word);
	if (!accept_sign(parser, "("))
		return parse_name(parser, word);
	return text_equal(word, "sizeof") ? parse_size(parser) : closed(parser, parse_call(parser, word), ")");
}

/* A cast leaves an array as it is, and so loses what indexing it would need. */
static const struct expression *parse_cast(struct argument_parser *parser, struct integer_type type)
{
	const struct expression *value = parse_unary(parser);
	if (array_of(value)) {
		struct tracepoint_field *untyped = arena_memdup(parser->scope->arena, value->field, sizeof(*untyped));
		untyped->element_size = 0;
		return make_field(parser, untyped);
	}
	return as_number(value) && type.size ? make(parser, (struct expression){ EXPRESSION_CAST, type, .left = value })
					     : value;
}

static const struct expression *parse_prefixed(struct argument_parser *parser)
{
	if (accept_sign(parser, "-"))
		return make_binary(parser, EXPRESSION_SUBTRACT, make_constant(parser, 0, int_type),
				   parse_unary(parser));
	if (accept_sign(parser, "!"))
		return make_binary(parser, EXPRESSION_EQUAL, make_constant(parser, 0, int_type), parse_unary(parser));
	if (accept_sign(parser, "~"))
		return make_binary(parser, EXPRESSION_BIT_XOR, make_constant(parser, -1, int_type),
				   parse_unary(parser));
	if (accept_sign(parser, "&")) {
		const struct expression *place = parse_unary(parser);
		return place && (array_of(place) || place->kind == EXPRESSION_FIELD)
			       ? make(parser, (struct expression){ EXPRESSION_STRING, .field = place->field })
			       : NULL;
	}
	if (accept_sign(parser, "(bool)"))
		return make_binary(parser, EXPRESSION_UNEQUAL, make_constant(parser, 0, int_type), parse_unary(parser));
	const char *start = parser->next;
	struct integer_type type;
	if (accept_sign(parser, "(") && take_type(parser, &type))
		return parse_cast(parser, type);
	parser->next = start;

	const struct expression *node = parse_primary(parser);
	if (node && accept_sign(parser, "["))
		return closed(parser, make_element(parser, array_of(node), parse_expression(parser)), "]");
	return node;
}

static const struct expression *nested(struct argument_parser *parser, typeof(parse_prefixed) *parse)
{
	const struct expression *node = parser->depth++ < DEEPEST_EXPRESSION ? parse(parser) : NULL;
	parser->depth--;
	return node;
}

static const struct expression *parse_unary(struct argument_parser *parser)
{
	return nested(parser, parse_prefixed);
}

static const struct expression *parse_binary(struct argument_parser *parser, int least_precedence)
{
	/* A sign comes before any shorter one that it starts with. */
	static const struct binary_operator {
		const char *sign;
		int precedence;
		enum expression_kind kind;
	} operators[] = {
		{ "||", 1, EXPRESSION_OR },
		{ "&&", 2, EXPRESSION_AND },
		{ "|", 3, EXPRESSION_BIT_OR },
		{ "^", 4, EXPRESSION_BIT_XOR },
		{ "&", 5, EXPRESSION_BIT_AND },
		{ "==", 6, EXPRESSION_EQUAL },
		{ "!=", 6, EXPRESSION_UNEQUAL },
		{ "<<", 8, EXPRESSION_SHIFT_LEFT },
		{ ">>", 8, EXPRESSION_SHIFT_RIGHT },
		{ "<=", 7, EXPRESSION_AT_MOST },
		{ ">=", 7, EXPRESSION_AT_LEAST },
		{ "<", 7, EXPRESSION_LESS },
		{ ">", 7, EXPRESSION_GREATER },
		{ "+", 9, EXPRESSION_ADD },
		{ "-", 9, EXPRESSION_SUBTRACT },
		{ "*", 10, EXPRESSION_MULTIPLY },
		{ "/", 10, EXPRESSION_DIVIDE },
		{ "%", 10, EXPRESSION_REMAINDER },
		{ "", 0 },
	};
	const struct expression *left = parse_unary(parser);
	while (left) {
		const struct binary_operator *found = operators;
		while (!text_after(skip_space(parser), found->sign))
			found++;
		if (found->precedence < least_precedence)
			break;
		parser->next += strlen(found->sign);
		left = make_binary(parser, found->kind, left, parse_binary(parser, found->precedence + 1));
	}
	return left;
}

static const struct expression *parse_choice(struct argument_parser *parser)
{
	struct expression choice = { EXPRESSION_CHOICE, .condition = parse_binary(parser, 1) };
	if (!choice.condition || !accept_sign(parser, "?"))
		return choice.condition;
	choice.left = closed(parser, parse_expression(parser), ":");
	choice.right = choice.left ? parse_expression(parser) : NULL;
	if (!choice.right)
		return NULL;
	/* An array's address is never null. */
	if (choice.condition->is_text)
		return choice.left;
	choice.is_text = choice.left->is_text || choice.right->is_text;
	choice.type = integer_common_type(choice.left->type, choice.right->type);
	if (choice.is_text) {
		choice.left = as_text(parser, choice.left);
		choice.right = as_text(parser, choice.right);
	}
	return choice.left && choice.right ? make(parser, choice) : NULL;
}

static const struct expression *parse_expression(struct argument_parser *parser)
{
	return nested(parser, parse_choice);
}

/* What is left over, such as ".member", would change the argument's meaning. */
static const struct expression *whole_argument(struct argument_parser *parser)
{
	const struct expression *node = next_argument(parser);
	return !*skip_space(parser) || *parser->next == ',' ? node : NULL;
}

const char *argument_format(struct argument_parser *parser)
{
	return take_string(parser);
}

const struct expression *argument_number(struct argument_parser *parser)
{
	return as_number(whole_argument(parser));
}

const struct expression *argument_text(struct argument_parser *parser)
{
	return as_text(parser, whole_argument(parser));
}

const struct expression *argument_pointee(struct argument_parser *parser, pointee_printer *print)
{
	return make_pointee(parser, whole_argument(parser), print);
}
