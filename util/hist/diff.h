/*
 * Several recordings side by side. Each is added up into rows as for a report, and rows are matched by their text,
 * so that a function is itself in a rebuilt program: its address, and what the compiler adds to its name, do not count.
 */
#pragma once

#include "util/hist/view.h"

enum diff_method {
	DIFF_DELTA_ABS, /* of shares, the largest changes first */
	DIFF_DELTA,	/* the same, from the largest rise to the largest fall */
	DIFF_RATIO,	/* of periods */
	DIFF_WEIGHTED,	/* period * weight - baseline's period * baseline's weight */
};

struct diff_options {
	enum diff_method method;
	int64_t baseline_weight, weight;
	int order;	  /* the recording whose change sorts the rows; 0 sorts by the baseline */
	bool only_shared; /* leave out the rows that are new or gone */
};

/* An option callback that reads -c into a struct diff_options. */
struct error *diff_option_method(void *target, const char *value, bool negated);

struct diff_sums {
	uint64_t samples, period;
};

struct diff_row {
	const char *cells; /* one escaped text for each key, each ended by a NUL */
	uint32_t cells_size;
	const struct diff_sums *sums; /* by recording; the baseline's come first */
	double rank;
};

/* One event. */
struct diff_table {
	const struct event *event; /* the baseline's */
	struct diff_sums *totals;  /* by recording */
	VECTOR(struct diff_row) rows;
	double noise_limit; /* a change is real if chance gives one as large less often than this */
	struct interner texts;
	VECTOR(struct diff_sums) sums;
};

struct diff {
	struct diff_options options;
	unsigned count; /* of recordings */
	struct column_list keys;
	VECTOR(struct diff_table) tables;
};

/* The rows must have been made with the same keys, and without groups. The first are the baseline. */
struct error *diff_init(struct diff *diff, struct hist *const *hists, unsigned count,
			const struct diff_options *options) MUST_CHECK;
void diff_deinit(struct diff *diff);

/* How a row, or a table's total, differs in one recording from the baseline. */
struct diff_change {
	double value;  /* as the method has it; a ratio to nothing is infinite */
	double growth; /* for a delta, the value; else the rise in period, in percent of the baseline's total */
	bool real;     /* it is more than sampling noise */
};

struct diff_change diff_change_of(const struct diff *diff, const struct diff_table *table, const struct diff_sums *sums,
				  unsigned recording);

/* The length of a name without what marks a compiler's copy or piece of a function: .isra.0, [clone .cold]. */
size_t length_without_suffixes(const char *name);

/* What a JIT's code goes by in every run, since its own name holds a process id. NULL for any other site. */
static inline const char *lasting_jit_name(const struct site *site)
{
	return site->binary && site->binary->identity.kind == BINARY_JIT ? "[JIT]" : NULL;
}

static inline bool diff_compares_shares(const struct diff_options *options)
{
	return options->method == DIFF_DELTA_ABS || options->method == DIFF_DELTA;
}
