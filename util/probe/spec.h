/*
 * The syntax of `perf probe`:
 *
 *	definition  [[GROUP:]EVENT=]POINT [ARGUMENT...]
 *	point       FUNC[@SRC][:LINE|+OFFSET|%return|;PATTERN], SRC:LINE, SRC;PATTERN, 0xADDRESS,
 *	            or %PROVIDER:MARKER[@FILE]
 *	argument    [NAME=]VARIABLE[->MEMBER|.MEMBER|[INDEX]]...[:TYPE][@user], or the kernel's own syntax
 *	line range  FUNC[@SRC][:FIRST[+COUNT|-LAST]], SRC[:FIRST[+COUNT|-LAST]]
 *
 * Every string of a parsed value lives in the caller's arena.
 */
#pragma once

#include <errno.h>

#include "util/base/arena.h"
#include "util/base/error.h"

struct probe_point {
	const char *text;     /* as typed */
	const char *function; /* a name or a glob; NULL for the other forms */
	const char *file;
	const char *pattern; /* a glob on whole source lines, spaces aside */
	const char *provider, *marker;
	uint64_t offset; /* from the function's entry, or the address if `is_address` */
	int line;	 /* from the function's declaration, or from the top of the file if there is no function */
	bool is_address, is_return;
};

/* One step from a value to a part of it. */
struct probe_step {
	const char *member; /* NULL for an index */
	int64_t index;
};

struct probe_argument {
	enum {
		ARGUMENT_VARIABLE,
		ARGUMENT_RETURN_VALUE,
		ARGUMENT_RAW, /* in the kernel's syntax */
		ARGUMENT_ALL_PARAMETERS,
		ARGUMENT_ALL_VARIABLES,
	} kind;
	const char *name;	/* the field's; NULL leaves it to the kernel */
	const char *expression; /* without the name, the type and @user */
	const char *variable;
	struct probe_step *steps;
	size_t step_count;
	const char *type;      /* one of the kernel's, or NULL for the variable's own */
	unsigned array_length; /* of TYPE[N], or 0 */
	bool is_user;
};

struct probe_spec {
	const char *group, *event; /* either can be NULL */
	struct probe_point point;
	struct probe_argument *arguments;
	size_t argument_count;
};

struct probe_line_range {
	struct probe_point point; /* `line` is the first one */
	int last;		  /* counted in the same way; INT_MAX for no limit */
};

/* The kernel's limits. */
enum {
	PROBE_MAX_ARGUMENTS = 128,
	PROBE_MAX_ARRAY_LENGTH = 64,
	PROBE_MAX_FIELD_NAME = 32,
	PROBE_MAX_EVENT_NAME = 63,
};

struct error *probe_spec_parse(struct probe_spec *spec, const char *text, struct arena *arena) MUST_CHECK;
bool probe_spec_needs_variables(const struct probe_spec *spec);
struct error *probe_line_range_parse(struct probe_line_range *range, const char *text, struct arena *arena) MUST_CHECK;

/* The text as a name for an event or a field: what C would not allow becomes '_', and `limit` bytes are kept. */
char *probe_identifier(const char *text, size_t limit, struct arena *arena);

/* NAME_1, cut to fit the kernel's limit for an event. */
const char *probe_numbered_name(const char *name, int number, struct arena *arena);

/* Globs joined by !, &, | and parentheses, such as "!_* & (get* | put*)". */
struct error *probe_filter_check(const char *filter) MUST_CHECK;
bool probe_filter_matches(const char *filter, const char *name);
/* A glob with a colon is held against GROUP:NAME, and one without against NAME. */
bool probe_filter_matches_event(const char *filter, const char *group, const char *name);

/* An error whose number becomes the exit status, without strerror() in its message. */
#define probe_error(errno_value, ...)                                                                                  \
	({                                                                                                             \
		struct error *error_ = error_new(__VA_ARGS__);                                                         \
		error_->number = (errno_value);                                                                        \
		error_;                                                                                                \
	})
