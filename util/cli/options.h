/*
 * One table per command drives parsing, `-h` and shell completion:
 *
 *	const struct option_spec options[] = {
 *		OPT_STRING('o', "output", &output, "FILE", "write to FILE"),
 *		OPT_BOOL(0, "children", &children, "add callees' time to their callers"),
 *		OPT_UNSUPPORTED(0, "gtk", NULL),
 *		OPT_END,
 *	};
 *	const struct command_line line = { "report", "[OPTIONS]", options };
 *	options_parse(&line, &argc, argv);
 *
 * Short options cluster (-aR) and take a value attached or apart. Long ones take `=VALUE` or the next word, may be
 * cut to any unambiguous prefix, and are negated by adding or dropping `no-`. An optional value must be attached.
 */
#pragma once

#include "util/base/error.h"
#include "util/base/vector.h"

enum option_kind {
	OPTION_END,
	OPTION_HEADING,
	OPTION_INCLUDE,
	OPTION_BOOL,
	OPTION_COUNT,
	OPTION_INT,
	OPTION_U64,
	OPTION_DOUBLE,
	OPTION_STRING,
	OPTION_STRINGS,
	OPTION_CALLBACK,
	OPTION_IGNORED,
	OPTION_UNSUPPORTED,
};

enum option_flag {
	OPTION_HIDDEN = 1 << 0,		/* another spelling: left out of -h */
	OPTION_OPTIONAL_VALUE = 1 << 1, /* only -xVALUE and --name=VALUE give one; otherwise it is `preset` */
	OPTION_VALUE_IF_WORD = 1 << 2,	/* the same, but also takes the next word unless that starts with a dash */
	OPTION_NEGATABLE = 1 << 3,	/* a callback that handles --no-NAME */
};

/* `value` is NULL if there is none. The parser adds the option's name to an error. */
typedef struct error *option_callback(void *target, const char *value, bool negated);

struct option_spec {
	enum option_kind kind;
	char letter;	  /* or 0 */
	const char *name; /* or NULL */
	void *target;
	const char *value_name; /* NULL for an option without a value */
	const char *help;
	option_callback *callback;
	unsigned flags;
	const char *preset;
	bool *given; /* if not NULL, set when the option appears */
};

typedef VECTOR(const char *) argument_vector;

#define OPT_TYPED(type, target) _Generic((target), type * : (target))

/* Each takes further members after the help text, such as `.flags = OPTION_HIDDEN` or `.given = &seen`. */
#define OPT_SPEC(kind_, letter_, name_, target_, value_name_, ...)                                                     \
	{                                                                                                              \
		.kind = kind_, .letter = letter_, .name = name_, .target = target_, .value_name = value_name_,         \
		.help = __VA_ARGS__                                                                                    \
	}
#define OPT_BOOL(letter, name, target, ...)                                                                            \
	OPT_SPEC(OPTION_BOOL, letter, name, OPT_TYPED(bool, target), NULL, __VA_ARGS__)
#define OPT_COUNT(letter, name, target, ...)                                                                           \
	OPT_SPEC(OPTION_COUNT, letter, name, OPT_TYPED(int, target), NULL, __VA_ARGS__)
#define OPT_INT(letter, name, target, ...) OPT_SPEC(OPTION_INT, letter, name, OPT_TYPED(int, target), __VA_ARGS__)
#define OPT_U64(letter, name, target, ...) OPT_SPEC(OPTION_U64, letter, name, OPT_TYPED(uint64_t, target), __VA_ARGS__)
#define OPT_DOUBLE(letter, name, target, ...)                                                                          \
	OPT_SPEC(OPTION_DOUBLE, letter, name, OPT_TYPED(double, target), __VA_ARGS__)
#define OPT_STRING(letter, name, target, ...)                                                                          \
	OPT_SPEC(OPTION_STRING, letter, name, OPT_TYPED(const char *, target), __VA_ARGS__)
/* Each use appends its value to an argument_vector. */
#define OPT_STRINGS(letter, name, target, ...)                                                                         \
	OPT_SPEC(OPTION_STRINGS, letter, name, OPT_TYPED(argument_vector, target), __VA_ARGS__)
#define OPT_CALLBACK(letter, name, function, target, value_name, ...)                                                  \
	OPT_SPEC(OPTION_CALLBACK, letter, name, target, value_name, __VA_ARGS__, .callback = function)
/* Accepted and listed, for an option that cannot change the result. The help says why. */
#define OPT_IGNORED(letter, name, value_name, ...) OPT_SPEC(OPTION_IGNORED, letter, name, NULL, value_name, __VA_ARGS__)
/* An upstream option that is refused by name. `advice` says what to do instead, or is NULL. */
#define OPT_UNSUPPORTED(letter, name, advice) OPT_SPEC(OPTION_UNSUPPORTED, letter, name, NULL, NULL, advice)
#define OPT_HEADING(text) OPT_SPEC(OPTION_HEADING, 0, NULL, NULL, NULL, text)
/* Another table, ended by OPT_END. Where two options share a letter or a name, the earlier one has it. */
#define OPT_INCLUDE(table) OPT_SPEC(OPTION_INCLUDE, 0, NULL, (void *)(const struct option_spec *){ table }, NULL, NULL)
#define OPT_END OPT_SPEC(OPTION_END, 0, NULL, NULL, NULL, NULL)

/* -v and -q, which set the log level. */
struct error *option_verbose(void *target, const char *value, bool negated);
struct error *option_quiet(void *target, const char *value, bool negated);
#define OPT_VERBOSE OPT_CALLBACK('v', "verbose", option_verbose, NULL, NULL, "say more about what is being done")
#define OPT_QUIET(help) OPT_CALLBACK('q', "quiet", option_quiet, NULL, NULL, help)

struct command_line {
	const char *name;  /* "report", "stat record" */
	const char *usage; /* what follows the name; one form a line */
	const struct option_spec *options;
	bool stop_at_argument; /* the first word that is no option starts a workload's command line */
};

enum {
	EXIT_USAGE = 129
};

/*
 * Parses argv[1..], and leaves the other words in argv[0..*argc), with NULL after them. Exits after -h and on a
 * mistake, with EXIT_USAGE.
 */
void options_parse(const struct command_line *line, int *argc, char **argv);
/* The same, returning a mistake and treating -h like any unknown option. */
struct error *options_try_parse(const struct command_line *line, int *argc, char **argv) MUST_CHECK;
/* Reports a mistake in the command line and exits with EXIT_USAGE. */
_Noreturn void options_fail(const struct command_line *line, struct error *mistake);
/* Fails if any word is left over. */
void options_refuse_arguments(const struct command_line *line, int argc, char **argv);

/* The table's options and headings, with includes expanded and shadowed letters and names removed. */
typedef VECTOR(struct option_spec) option_vector;
void options_flatten(const struct option_spec *table, option_vector *flat);
