/* What --itrace asks for: which samples to make out of a hardware trace, and what to attach to them. */
#pragma once

#include "util/base/error.h"

enum itrace_unit {
	ITRACE_INSTRUCTIONS,
	ITRACE_TICKS, /* of the trace's own timestamps */
	ITRACE_NANOSECONDS,
};

enum {
	ITRACE_DEFAULT_PERIOD = 100000,
	ITRACE_DEFAULT_LAST_BRANCHES = 64,
	ITRACE_MOST_ENTRIES = 1024, /* in a call chain or a branch stack */
};

/* Zeroed options leave the choice to the command. */
struct itrace_options {
	bool given;    /* the letters below were typed */
	bool disabled; /* --no-itrace */

	bool instructions; /* i */
	uint64_t period;
	enum itrace_unit unit;
	bool branches;		/* b, c or r */
	bool calls, returns;	/* c, r: only those */
	bool errors;		/* e */
	unsigned chain_depth;	/* g, or 0 */
	unsigned last_branches; /* l, or 0 */
	uint64_t skip;		/* s */
	bool ticks_are_time;	/* T */
	bool ignore_timestamps; /* Z */

	/* Costly details that a view asks for. */
	bool wants_flags;
	bool wants_instructions; /* as well as branches, unless letters are given */
	bool wants_call_depth;
	bool hides_pauses; /* where tracing stops and then goes on in the same frame */
};

/* Adds letters such as "i100il16" to the options. */
struct error *itrace_parse(struct itrace_options *options, const char *letters) MUST_CHECK;

/* The option callback behind OPT_ITRACE. */
struct error *itrace_option(void *target, const char *value, bool negated);

#define OPT_ITRACE(options)                                                                                            \
	OPT_CALLBACK(0, "itrace", itrace_option, OPT_TYPED(struct itrace_options, options), "LETTERS",                 \
		     "samples to make of a hardware trace: i[PERIOD] b c r e g[N] l[N] sN T Z",                        \
		     .flags = OPTION_OPTIONAL_VALUE | OPTION_NEGATABLE)
