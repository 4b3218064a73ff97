#include "util/probe/spec.h"

#include <ctype.h>
#include <limits.h>

#include "util/base/text.h"
#include "util/probe/name.h"

#define mistake(...) probe_error(EINVAL, __VA_ARGS__)

static const char spaces[] = " \t\r\n";

static size_t identifier_length(const char *text)
{
	size_t length = 0;
	while (is_identifier_byte(text[length]))
		length++;
	return isdigit((unsigned char)*text) ? 0 : length;
}

char *probe_identifier(const char *text, size_t limit, struct arena *arena)
{
	char *name = arena_alloc(arena, limit + 2);
	size_t length = 0;
	if (isdigit((unsigned char)*text))
		name[length++] = '_';
	for (bool gap = false; *text && length < limit; text++) {
		if (!is_identifier_byte(*text)) {
			gap = length > 0;
			continue;
		}
		if (gap && length + 1 < limit)
			name[length++] = '_';
		name[length++] = *text;
		gap = false;
	}
	if (!length)
		name[length++] = '_';
	name[length] = '\0';
	return name;
}

const char *probe_numbered_name(const char *name, int number, struct arena *arena)
{
	const char *suffix = arena_printf(arena, "_%d", number);
	return arena_printf(arena, "%.*s%s", (int)(PROBE_MAX_EVENT_NAME - strlen(suffix)), name, suffix);
}

static struct error *check_name(const char *kind, const char *name, size_t limit)
{
	size_t length = identifier_length(name);
	if (!length || name[length])
		return mistake("'%s' cannot name %s: use letters, digits and '_'", name, kind);
	if (length > limit)
		return mistake("'%s' cannot name %s: the kernel allows %zu characters", name, kind, limit);
	return NULL;
}

/* --- Points --- */

struct point_reader {
	const char *next;
	struct arena *arena;
};

/* How much of the text continues a name across a space, as the demangler prints names. */
static size_t spaced_length(const char *name, size_t length, const char *next)
{
	static const char *const prefixes[] = { "non-virtual thunk to ",      "virtual thunk to ",
						"covariant return thunk to ", "TLS init function for ",
						"TLS wrapper function for ",  "transaction clone for " };
	static const char *const qualifiers[] = { " const", " volatile", " &&", " &", " [clone " };
	for (size_t i = 0; !length && i < ARRAY_SIZE(prefixes); i++)
		if (text_after(next, prefixes[i]))
			return strlen(prefixes[i]);
	if (*next != ' ' || !length)
		return 0;
	for (size_t i = 0; memchr(name, ')', length) && i < ARRAY_SIZE(qualifiers); i++) {
		const char *rest = text_after(next, qualifiers[i]);
		if (rest && !is_identifier_byte(*rest))
			return rest - next;
	}
	/* Between `operator` and its parameters there can be a type, or a space before template arguments. */
	const char *keyword = memmem(name, length, "operator", strlen("operator"));
	if (!keyword || (keyword > name && is_identifier_byte(keyword[-1])))
		return 0;
	const char *after = keyword + strlen("operator");
	return after == name + length || next[1] == '<' ||
	       (*after == ' ' && !memchr(after, '(', name + length - after) && strchr(next, '('));
}

/* The length of what belongs to a name whatever it holds: "::", an operator's symbol, an ABI tag. */
static size_t protected_length(const char *name, size_t length, const char *next)
{
	if (text_after(next, "::") || text_after(next, "->"))
		return operator_symbol_length(name, length, next) ?: 2;
	if (text_after(next, "[abi:"))
		return strlen("[abi:");
	return operator_symbol_length(name, length, next) ?: spaced_length(name, length, next);
}

/* Reads up to a space or one of `stops`. Quotes, backslashes and brackets protect those. */
static char *read_name(struct point_reader *reader, const char *stops)
{
	const char *next = reader->next;
	char *name = arena_alloc(reader->arena, strlen(next) + 1);
	size_t length = 0;
	int angles = 0, others = 0;
	for (bool quoted = false; *next;) {
		size_t whole = protected_length(name, length, next);
		if (whole) {
			memcpy(name + length, next, whole);
			length += whole;
			next += whole;
		} else if (*next == '"' && (quoted || !angles)) {
			quoted = !quoted;
			next++;
		} else if (*next == '\\' && next[1]) {
			name[length++] = next[1];
			next += 2;
		} else if (!quoted && angles <= 0 && others <= 0 && (strchr(stops, *next) || strchr(spaces, *next))) {
			break;
		} else {
			others += (*next == '(' || *next == '{') - (*next == ')' || *next == '}');
			angles += others ? 0 : (*next == '<') - (*next == '>');
			name[length++] = *next++;
		}
	}
	name[length] = '\0';
	reader->next = next;
	return name;
}

static bool take(struct point_reader *reader, char symbol)
{
	bool there = *reader->next == symbol;
	reader->next += there;
	return there;
}

static struct error *read_number(struct point_reader *reader, const char *kind, uint64_t limit, uint64_t *number)
{
	const char *digits = read_name(reader, ":;+-@%");
	if (!text_to_u64(digits, number) || *number > limit)
		return mistake("'%s' is not %s", digits, kind);
	return NULL;
}

static struct error *read_line(struct point_reader *reader, int *line)
{
	uint64_t number;
	/* The limit leaves room to add two of them. */
	TRY(read_number(reader, "a line number", INT_MAX / 2, &number));
	*line = (int)number;
	return NULL;
}

static struct error *read_pattern(struct point_reader *reader, struct probe_point *point)
{
	bool quoted = take(reader, '"');
	size_t length = strcspn(reader->next, quoted ? "\"" : spaces);
	point->pattern = arena_strndup(reader->arena, reader->next, length);
	reader->next += length;
	if (!length || (quoted && !take(reader, '"')))
		return mistake("';' needs a pattern for source lines");
	return NULL;
}

/* A dot marks a file, unless it starts the suffix of a compiler's copy of a function, as in f.part.0 and f.cold. */
static bool names_a_file(const char *name)
{
	const char *dot = strrchr(name, '.');
	if (strstr(name, "::") || strchr(name, '(') || text_after(name, "operator/"))
		return false;
	return strchr(name, '/') ||
	       (dot && !isdigit((unsigned char)dot[1]) && !text_equal(dot, ".cold") && !text_equal(dot, ".localalias"));
}

static struct error *read_subject(struct point_reader *reader, struct probe_point *point)
{
	/* A plus belongs to a path such as c++/vector.h. */
	struct point_reader ahead = *reader;
	const char *name = read_name(&ahead, ":;@%");
	if (names_a_file(name)) {
		*reader = ahead;
		point->file = name;
		return NULL;
	}
	name = read_name(reader, ":;@%+");
	if (!*name)
		return mistake("a function, a source file or an address must come first");
	if (!text_after(name, "0x") && !text_after(name, "0X")) {
		point->function = name;
		return NULL;
	}
	point->is_address = true;
	return text_to_u64(name, &point->offset) ? NULL : mistake("'%s' is not an address", name);
}

static struct error *read_source_file(struct point_reader *reader, struct probe_point *point)
{
	if (point->file || point->is_address)
		return mistake("'@' goes once, after a function");
	struct point_reader ahead = *reader;
	const char *whole = read_name(&ahead, ":;%@"), *plus = strrchr(whole, '+');
	point->file =
		plus && isdigit((unsigned char)plus[1]) ? arena_strndup(reader->arena, whole, plus - whole) : whole;
	reader->next = ahead.next - MIN(strlen(whole + strlen(point->file)), (size_t)(ahead.next - reader->next));
	return *point->file ? NULL : mistake("'@' needs a source file");
}

static struct error *read_marker(struct point_reader *reader, struct probe_point *point)
{
	const char *provider = read_name(reader, ":@");
	point->provider = text_after(provider, "sdt_") ?: provider;
	point->marker = take(reader, ':') ? read_name(reader, "@") : "";
	if (take(reader, '@'))
		point->file = read_name(reader, "");
	if (!*point->provider || !*point->marker)
		return mistake("write an SDT marker as %%PROVIDER:NAME");
	return NULL;
}

static bool starts_a_marker(const char *text)
{
	const char *after = text + identifier_length(text);
	return text_after(text, "sdt_") && *after == ':' && after[1] != ':' && !isdigit((unsigned char)after[1]);
}

static struct error *read_point(struct point_reader *reader, struct probe_point *point)
{
	if (take(reader, '%') || starts_a_marker(reader->next))
		return read_marker(reader, point);
	TRY(read_subject(reader, point));
	int positions = 0;
	while (*reader->next && !strchr(spaces, *reader->next)) {
		if (take(reader, '@')) {
			TRY(read_source_file(reader, point));
			continue;
		}
		if (positions++)
			return mistake("give only one of :LINE, +OFFSET, %%return and ;PATTERN");
		if (take(reader, '%')) {
			if (!text_equal(read_name(reader, ":;@+"), "return"))
				return mistake("only 'return' can follow '%%'");
			point->is_return = true;
		} else if (point->is_address) {
			return mistake("only %%return can follow an address");
		} else if (take(reader, ':')) {
			TRY(read_line(reader, &point->line));
		} else if (take(reader, '+')) {
			TRY(read_number(reader, "an offset", INT_MAX, &point->offset));
		} else {
			take(reader, ';');
			TRY(read_pattern(reader, point));
		}
	}
	if (!point->function && !point->is_address && !point->line && !point->pattern)
		return mistake("the file %s needs a :LINE or a ;PATTERN", point->file);
	return NULL;
}

static struct error *read_event_name(struct point_reader *reader, struct probe_spec *spec)
{
	struct point_reader ahead = *reader;
	char *name = read_name(&ahead, "=;@+%");
	if (!take(&ahead, '='))
		return NULL;
	*reader = ahead;
	char *colon = strchr(name, ':');
	if (colon) {
		*colon = '\0';
		spec->group = name;
		TRY(check_name("a group", spec->group, PROBE_MAX_EVENT_NAME));
	}
	spec->event = colon ? colon + 1 : name;
	return check_name("an event", spec->event, PROBE_MAX_EVENT_NAME);
}

/* --- Arguments --- */

static bool is_known_type(const char *type)
{
	static const char *const types[] = {
		"u8",  "u16", "u32",  "u64",	"s8",	   "s16",    "s32",    "s64", "x8",  "x16",
		"x32", "x64", "char", "string", "ustring", "symbol", "symstr", "%pd", "%pD",
	};
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (text_equal(types[i], type))
			return true;
	return type[0] == 'b' && strchr(type, '@') && !type[1 + strspn(type + 1, "0123456789@/")];
}

static struct error *parse_type(struct probe_argument *argument, char *type)
{
	char *bracket = strchr(type, '[');
	if (bracket) {
		uint64_t length;
		bool closed = text_ends_with(bracket, "]");
		bracket[strlen(bracket) - 1] = '\0';
		if (!closed || !text_to_u64(bracket + 1, &length) || !length || length > PROBE_MAX_ARRAY_LENGTH)
			return mistake("write an array as TYPE[N], with N from 1 to %d", PROBE_MAX_ARRAY_LENGTH);
		*bracket = '\0';
		argument->array_length = (unsigned)length;
	}
	if (!is_known_type(type))
		return mistake("unknown type '%s': use string, ustring, char, symbol, symstr, or u, s or x with 8, 16, "
			       "32 or 64",
			       type);
	argument->type = type;
	return NULL;
}

static struct error *parse_steps(struct probe_argument *argument, const char *next, struct arena *arena)
{
	argument->steps = arena_new_array(arena, struct probe_step, strlen(next) / 2 + 1);
	while (*next) {
		struct probe_step *step = &argument->steps[argument->step_count++];
		if (*next == '[') {
			size_t length = strcspn(++next, "]");
			if (!next[length] || !text_to_i64(arena_strndup(arena, next, length), &step->index) ||
			    step->index < INT_MIN || step->index > INT_MAX)
				return mistake("an index must be a number in brackets");
			next += length + 1;
			continue;
		}
		const char *member = text_after(next, "->") ?: text_after(next, ".");
		size_t length = 0;
		/* Rust numbers the members of a tuple. */
		while (member && is_identifier_byte(member[length]))
			length++;
		if (!length)
			return mistake("expected ->MEMBER, .MEMBER or [INDEX] at '%s'", next);
		step->member = arena_strndup(arena, member, length);
		next = member + length;
	}
	return NULL;
}

static const char *default_field_name(const struct probe_argument *argument, struct arena *arena)
{
	const char *name = argument->variable;
	for (size_t i = 0; i < argument->step_count; i++)
		name = argument->steps[i].member ?: name;
	if (!argument->step_count && argument->type)
		name = arena_printf(arena, "%s_%s", name, argument->type);
	return probe_identifier(name, PROBE_MAX_FIELD_NAME, arena);
}

static struct error *parse_expression(struct probe_argument *argument, struct arena *arena)
{
	const char *text = argument->expression, *steps = text_after(text, "$retval");
	if (text_equal(text, "$params") || text_equal(text, "$vars")) {
		argument->kind = text[1] == 'p' ? ARGUMENT_ALL_PARAMETERS : ARGUMENT_ALL_VARIABLES;
		return argument->name || argument->type ? mistake("%s takes neither a name nor a type", text) : NULL;
	}
	if (steps) {
		argument->kind = ARGUMENT_RETURN_VALUE;
		argument->variable = "$retval";
	} else if (*text && strchr("%@$+-\\", *text)) {
		argument->kind = ARGUMENT_RAW;
		return NULL;
	} else {
		size_t length = identifier_length(text);
		while (length && text_after(text + length, "::") && identifier_length(text + length + 2))
			length += 2 + identifier_length(text + length + 2);
		if (!length)
			return mistake("expected a variable, a %%register, or $ or @ and a name");
		argument->variable = arena_strndup(arena, text, length);
		steps = text + length;
	}
	TRY(parse_steps(argument, steps, arena));
	if (!argument->name && (argument->kind == ARGUMENT_VARIABLE || argument->step_count))
		argument->name = default_field_name(argument, arena);
	return NULL;
}

static bool cut_suffix(char *text, const char *suffix)
{
	bool there = text_ends_with(text, suffix) && strlen(text) > strlen(suffix);
	if (there)
		text[strlen(text) - strlen(suffix)] = '\0';
	return there;
}

static struct error *parse_argument(struct probe_argument *argument, char *text, struct arena *arena)
{
	size_t name_length = strcspn(text, "=\"");
	if (text[name_length] == '=') {
		text[name_length] = '\0';
		TRY(check_name("a field", text, PROBE_MAX_FIELD_NAME));
		argument->name = text;
		text += name_length + 1;
	}
	argument->is_user = cut_suffix(text, "@user");
	char *colon = strrchr(text, ':');
	if (colon && colon > text && colon[-1] != ':' && !strchr(colon, '"')) {
		*colon = '\0';
		TRY(parse_type(argument, colon + 1));
		argument->is_user |= cut_suffix(text, "@user");
	}
	argument->expression = text;
	return parse_expression(argument, arena);
}

static struct error *parse_arguments(struct probe_spec *spec, const char *next, struct arena *arena)
{
	spec->arguments = arena_new_array(arena, struct probe_argument, PROBE_MAX_ARGUMENTS);
	while (*(next += strspn(next, spaces))) {
		if (spec->argument_count == PROBE_MAX_ARGUMENTS)
			return mistake("the kernel allows %d arguments", PROBE_MAX_ARGUMENTS);
		struct probe_argument *argument = &spec->arguments[spec->argument_count++];
		size_t length = strcspn(next, spaces);
		TRY(error_wrap(parse_argument(argument, arena_strndup(arena, next, length), arena), "%.*s", (int)length,
			       next));
		if (argument->kind == ARGUMENT_RETURN_VALUE && !spec->point.is_return)
			return mistake("$retval needs a probe on FUNC%%return");
		next += length;
	}
	return NULL;
}

struct error *probe_spec_parse(struct probe_spec *spec, const char *text, struct arena *arena)
{
	*spec = (struct probe_spec){ 0 };
	struct point_reader reader = { text + strspn(text, spaces), arena };
	TRY(read_event_name(&reader, spec));
	const char *start = reader.next;
	TRY(read_point(&reader, &spec->point));
	spec->point.text = arena_strndup(arena, start, reader.next - start);
	return parse_arguments(spec, reader.next, arena);
}

bool probe_spec_needs_variables(const struct probe_spec *spec)
{
	for (size_t i = 0; i < spec->argument_count; i++)
		if (spec->arguments[i].kind != ARGUMENT_RAW)
			return true;
	return false;
}

struct error *probe_line_range_parse(struct probe_line_range *range, const char *text, struct arena *arena)
{
	*range = (struct probe_line_range){ .point.text = text, .last = INT_MAX };
	struct probe_point *point = &range->point;
	struct point_reader reader = { text + strspn(text, spaces), arena };
	TRY(read_subject(&reader, point));
	if (take(&reader, '@'))
		TRY(read_source_file(&reader, point));
	if (take(&reader, ':')) {
		TRY(read_line(&reader, &point->line));
		if (take(&reader, '-')) {
			TRY(read_line(&reader, &range->last));
		} else if (take(&reader, '+')) {
			TRY(read_line(&reader, &range->last));
			range->last += point->line - 1;
		}
	}
	if (point->is_address || reader.next[strspn(reader.next, spaces)])
		return mistake("write lines as FUNC[@SRC] or SRC, then optionally :FIRST, :FIRST+COUNT or :FIRST-LAST");
	return range->last < point->line ? mistake("the last line comes before the first") : NULL;
}
