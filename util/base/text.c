#include "util/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <strings.h>

#include "util/base/outbuf.h"

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);
	return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

const char *text_basename(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

static const char *skip_space(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

char *text_trim(char *text)
{
	size_t length = strlen(text);
	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return text + (skip_space(text) - text);
}

void text_split(const char *text, const char *separators, string_vector *pieces)
{
	auto_free char *copy = xstrdup(text);
	for (char *rest = copy, *piece; (piece = strsep(&rest, separators));)
		if (*(piece = text_trim(piece)))
			vector_push(pieces, xstrdup(piece));
}

/* Reads a number without a sign, and gives what follows it, or NULL. */
static const char *scan_u64(const char *text, uint64_t *number)
{
	text = skip_space(text);
	if (!isdigit((unsigned char)*text))
		return NULL;
	char *end;
	errno = 0;
	*number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	return errno ? NULL : skip_space(end);
}

bool text_to_u64(const char *text, uint64_t *number)
{
	const char *rest = scan_u64(text, number);
	return rest && !*rest;
}

bool text_to_i64(const char *text, int64_t *number)
{
	text = skip_space(text);
	bool negative = *text == '-';
	uint64_t magnitude;
	if (!text_to_u64(text + (negative || *text == '+'), &magnitude) || magnitude > (uint64_t)INT64_MAX + negative)
		return false;
	*number = (int64_t)(negative ? -magnitude : magnitude);
	return true;
}

bool text_to_double(const char *text, double *number)
{
	char *end;
	*number = strtod(text, &end);
	return end != text && !*skip_space(end) && isfinite(*number);
}

struct unit {
	const char *name;
	uint64_t factor;
};

/* The factor of the named unit, or 0. */
static uint64_t unit_factor(const char *text, const struct unit *units, size_t count)
{
	auto_free char *copy = xstrdup(text);
	const char *name = text_trim(copy);
	for (size_t i = 0; i < count; i++)
		if (strcasecmp(name, units[i].name) == 0)
			return units[i].factor;
	return 0;
}

bool text_to_size(const char *text, uint64_t *bytes)
{
	static const struct unit units[] = {
		{ "", 1 },	    { "b", 1 },	       { "k", BIT(10) },   { "kb", BIT(10) },
		{ "kib", BIT(10) }, { "m", BIT(20) },  { "mb", BIT(20) },  { "mib", BIT(20) },
		{ "g", BIT(30) },   { "gb", BIT(30) }, { "gib", BIT(30) },
	};
	const char *rest = scan_u64(text, bytes);
	uint64_t factor = rest ? unit_factor(rest, units, ARRAY_SIZE(units)) : 0;
	return factor && !__builtin_mul_overflow(*bytes, factor, bytes);
}

bool text_to_duration(const char *text, uint64_t default_unit, uint64_t *nanoseconds)
{
	const struct unit units[] = {
		{ "", default_unit },	      { "ns", 1 },	     { "us", NSEC_PER_USEC },
		{ "ms", NSEC_PER_MSEC },      { "s", NSEC_PER_SEC }, { "m", 60 * NSEC_PER_SEC },
		{ "h", 3600 * NSEC_PER_SEC },
	};
	char *rest;
	/* A double would lose the last digits of a timestamp. */
	long double number = strtold(text, &rest);
	uint64_t factor = rest != text ? unit_factor(rest, units, ARRAY_SIZE(units)) : 0;
	number = number * (long double)factor + 0.5L;
	if (!factor || !(number >= 0.5L && number < 0x1p64L))
		return false;
	*nanoseconds = (uint64_t)number;
	return true;
}

static int compare_ints(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

struct error *text_to_int_list(const char *text, int largest, int_vector *numbers)
{
	enum {
		MOST_NUMBERS = 1 << 22
	};
	CLEANUP(string_vector_deinit) string_vector pieces = { 0 };
	text_split(text, ", \t\r\n", &pieces);
	vector_for_each(piece, &pieces) {
		uint64_t first = 0;
		const char *rest = scan_u64(*piece, &first);
		uint64_t last = first;
		if (rest && *rest == '-')
			rest = scan_u64(rest + 1, &last);
		if (!rest || *rest || last < first)
			return error_new("'%s' is not a number or a range such as 2-5", *piece);
		if (last > (uint64_t)largest)
			return error_new("'%s' goes past the largest value, %d", *piece, largest);
		if (numbers->count + last - first >= MOST_NUMBERS)
			return error_new("'%s' lists more than %d numbers", text, MOST_NUMBERS);
		for (uint64_t number = first; number <= last; number++)
			vector_push(numbers, (int)number);
	}
	vector_sort(numbers, compare_ints);
	size_t kept = 0;
	vector_for_each(number, numbers)
		if (!kept || *number != numbers->items[kept - 1])
			numbers->items[kept++] = *number;
	numbers->count = kept;
	return NULL;
}

bool int_list_has(const int_vector *numbers, int number)
{
	return numbers->count && bsearch(&number, numbers->items, numbers->count, sizeof(number), compare_ints);
}

/* The length of the UTF-8 sequence at `bytes`, or 0 if it is malformed or a C1 control. */
static size_t printable_sequence(const uint8_t *bytes, size_t left)
{
	static const uint32_t smallest[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	size_t length = bytes[0] >= 0xf8 ? 0 : bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : bytes[0] >= 0xc0 ? 2 : 0;
	if (!length || length > left)
		return 0;
	uint32_t code = bytes[0] & (0x7f >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	return code >= smallest[length] && code <= 0x10ffff && (code & ~0x7ffU) != 0xd800 ? length : 0;
}

static bool all_printable_ascii(uint64_t word)
{
	const uint64_t ones = 0x0101010101010101;
	return !(((word - ones * ' ') | (word + ones) | word) & ones * 0x80);
}

size_t text_printable_prefix(const char *text, size_t length)
{
	const uint8_t *bytes = (const uint8_t *)text;
	size_t i = 0;
	while (i + 8 <= length && all_printable_ascii(*(const unaligned_u64 *)(bytes + i)))
		i += 8;
	while (i < length) {
		size_t step = bytes[i] >= ' ' && bytes[i] < 0x7f ? 1 : printable_sequence(bytes + i, length - i);
		if (!step)
			break;
		i += step;
	}
	return i;
}

char *text_printable(const char *text)
{
	struct outbuf out = { 0 };
	outbuf_text(&out, text);
	return outbuf_take(&out);
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t text_distance(const char *a, const char *b, size_t limit)
{
	enum {
		LONGEST = 256
	};
	size_t a_length = strlen(a), b_length = strlen(b);
	if (b_length >= LONGEST || MAX(a_length, b_length) - MIN(a_length, b_length) > limit)
		return limit + 1;
	size_t rows[3][LONGEST];
	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3], least = i;
		const size_t *above = rows[(i - 1) % 3];
		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			size_t cost =
				MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
				cost = MIN(cost, rows[(i - 2) % 3][j - 2] + 1);
			row[j] = cost;
			least = MIN(least, cost);
		}
		if (least > limit)
			return limit + 1;
	}
	return rows[a_length % 3][b_length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
	if (suggestion->may_be_part && strstr(candidate, suggestion->typed)) {
		if (!suggestion->best || suggestion->distance || strlen(candidate) < strlen(suggestion->best))
			*suggestion = (struct suggestion){ suggestion->typed, candidate, .may_be_part = true };
		return;
	}
	size_t limit = MIN(1 + strlen(suggestion->typed) / 4, 3);
	size_t distance = text_distance(suggestion->typed, candidate, limit);
	if (distance <= limit && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}

struct error *suggestion_error(const struct suggestion *suggestion, const char *kind)
{
	if (suggestion->best)
		return error_new("unknown %s '%s': did you mean '%s'?", kind, suggestion->typed, suggestion->best);
	return error_new("unknown %s '%s'", kind, suggestion->typed);
}
