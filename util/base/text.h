/* Strings: what users type, and names from outside. */
#pragma once

#include "util/base/error.h"
#include "util/base/vector.h"

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* What follows the prefix, or NULL if the text does not start with it. */
static inline const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);
	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

/* For sorting and searching an array of strings. */
static inline int text_compare_items(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool text_ends_with(const char *text, const char *suffix);
/* What follows the last slash. */
const char *text_basename(const char *path);
/* Cuts white space off the end, and gives the first character that is not white space. */
char *text_trim(char *text);
/* Appends the trimmed, non-empty pieces between any of the separators. */
void text_split(const char *text, const char *separators, string_vector *pieces);

/* Whole texts, with white space allowed around them. Integers are decimal, or hexadecimal after 0x. */
bool text_to_u64(const char *text, uint64_t *number) MUST_CHECK;
bool text_to_i64(const char *text, int64_t *number) MUST_CHECK;
bool text_to_double(const char *text, double *number) MUST_CHECK;
/* A count of bytes with an optional B, K, M or G, in either case. */
bool text_to_size(const char *text, uint64_t *bytes) MUST_CHECK;
/* A decimal number with an optional ns, us, ms, s, m or h. A bare number counts in `default_unit` nanoseconds. */
bool text_to_duration(const char *text, uint64_t default_unit, uint64_t *nanoseconds) MUST_CHECK;

/* Appends the numbers of a list such as "0,2-5", in rising order and once each. None may exceed `largest`. */
typedef VECTOR(int) int_vector;
struct error *text_to_int_list(const char *text, int largest, int_vector *numbers) MUST_CHECK;
bool int_list_has(const int_vector *numbers, int number);

/* How many leading bytes are UTF-8 that cannot act on a terminal. */
size_t text_printable_prefix(const char *text, size_t length);
/* A copy, for the caller to free, escaped as by outbuf_text(). */
char *text_printable(const char *text);

/*
 * Finds what a mistyped word was meant to be:
 *
 *	struct suggestion suggestion = { .typed = word };
 *	for (each name)
 *		suggestion_consider(&suggestion, name);
 *	return suggestion_error(&suggestion, "sort key");	unknown sort key 'smy': did you mean 'sym'?
 */
struct suggestion {
	const char *typed;
	const char *best; /* NULL while nothing is near */
	size_t distance;
	bool may_be_part; /* the shortest name that holds the typed text beats any that is only near it */
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);
struct error *suggestion_error(const struct suggestion *suggestion, const char *kind) MUST_CHECK;
/* Insertions, deletions, changes and swaps between the texts, ignoring case, or more than `limit`. */
size_t text_distance(const char *a, const char *b, size_t limit);
