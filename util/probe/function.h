/* Functions by the names that users type: plain, qualified, mangled, or globs of those. */
#pragma once

#include "util/probe/site.h"

/*
 * Appends a site at the entry of every copy of the function, and of every part that the compiler split off it, or
 * fails with the nearest names.
 */
struct error *function_copies(struct target *target, const struct probe_point *point, site_vector *copies) MUST_CHECK;
/* Whether calls start at this copy, and not merely go on in it. */
bool function_copy_starts_calls(const struct site *copy, const struct probe_point *point);

/* Whether `typed` names the function whose qualified name this is. Outer scopes and template arguments are optional. */
bool function_name_matches(const char *typed, const char *qualified);
/* The last component of a qualified name, without template arguments or parameters, for the caller to free. */
char *function_short_name(const char *qualified);

/* The few names nearest to a mistyped one. Zero it, and set `typed`. */
struct near_names {
	const char *typed;
	struct near_name {
		char name[128];
		size_t distance;
	} best[3];
};

/* `key` is the part of `name` to compare. */
void near_names_consider(struct near_names *near, const char *key, const char *name);
/* Appends ": did you mean 'a' or 'b'?", or nothing. */
void near_names_append(const struct near_names *near, struct outbuf *text);
