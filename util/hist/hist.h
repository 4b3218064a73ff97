/*
 * The rows of a report: a profile added up by some sort keys, in one table for each event or group of events.
 *
 * A row is a pair of a *group* and a *place*. Entries share a group if they are in one table and equal under the keys
 * of contexts and entries; locations share a place if they are equal under the other keys.
 */
#pragma once

#include "util/hist/catalog.h"
#include "util/hist/columns.h"

enum hist_grouping {
	GROUP_AS_RECORDED,
	GROUP_NONE,
	GROUP_ALL, /* one table, if the recording has no groups of its own */
};

struct hist_options {
	struct columns columns;
	enum hist_grouping grouping;
	unsigned sort_member; /* the event of a group that rows are sorted by first */
	bool children;	      /* a sample also counts for each row on its stack, once */
	bool inlines;
	bool callers_first;  /* stacks are read from the root */
	bool order_by_depth; /* of rows with equal children, callers come first */
	bool only_with_parent;
	const struct sort_key *only_key; /* if not NULL, a key of contexts: only samples with `only_value` make rows */
	struct key_value only_value;
	bool relative; /* percentages are of what the filters let through */
};

struct hist_sums {
	uint64_t samples, period;
	uint64_t children; /* the period of the samples with this row anywhere on their stack */
};

/* `entry`, its `context` and `location` are one example of what the row holds, and differ from run to run. */
struct hist_row {
	uint32_t group, entry, context, location;
};

struct hist_member {
	const struct event *event;
	uint64_t samples, period; /* what percentages are of */
};

struct hist_table {
	struct hist_member *members; /* the first one's samples make the call graphs */
	unsigned member_count;
	uint32_t first_row, row_count;
};

struct hist {
	struct catalog *catalog;
	struct hist_options options;
	VECTOR(struct hist_table) tables;
	struct hist_row *rows; /* table by table, in order */
	uint32_t row_count;

	struct hist_sums *sums; /* `stride` for each row */
	unsigned stride;
	struct hist_member *members;
	uint32_t *group_of; /* by entry; NO_ID if it is left out */
	uint32_t *place_of; /* by location */
	uint32_t group_count, place_count;
};

/* The catalog must outlive the rows. */
struct hist *hist_new(struct catalog *catalog, const struct hist_options *options);
void hist_free(struct hist *hist);
DEFINE_AUTO(hist_free, struct hist *)

/* One for each member of the row's table. */
static inline const struct hist_sums *hist_sums(const struct hist *hist, uint32_t row)
{
	return &hist->sums[(size_t)row * hist->stride];
}

/* The period that the row's call graph divides. */
static inline uint64_t hist_weight(const struct hist *hist, uint32_t row)
{
	return hist->options.children ? hist_sums(hist, row)->children : hist_sums(hist, row)->period;
}

static inline uint64_t hist_measure(const struct hist_sums *sums, enum measure measure)
{
	return measure == MEASURE_CHILDREN	 ? sums->children
	       : measure == MEASURE_SAMPLE_COUNT ? sums->samples
						 : sums->period;
}

/* The row's rank in catalog_ranking() of one of its keys, which indexes the values there. */
static inline uint32_t hist_rank(const struct hist_row *row, const struct sort_key *key, const struct ranking *ranking)
{
	uint32_t item = key->scope == KEY_LOCATION ? row->location
			: key->scope == KEY_ENTRY  ? row->entry
						   : row->context;
	return ranking->rank_of[item];
}

/* The locations that a sample counts for: its own at step 0, then those of its stack in the order of reading. */
static inline uint32_t hist_step(const struct hist *hist, struct location_stack stack, uint32_t step)
{
	if (!step)
		return stack.self;
	return stack.frames[hist->options.callers_first ? stack.depth - step : step - 1];
}

/* Whether the entry is among the samples that the table's call graphs are made of. */
static inline bool hist_graphs_entry(const struct hist *hist, const struct hist_table *table, uint32_t entry)
{
	const struct profile *profile = hist->catalog->profile;
	return hist->group_of[entry] != NO_ID &&
	       profile->contexts.items[profile->entries.items[entry].context].event == table->members[0].event;
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

uint64_t hist_table_samples(const struct hist_table *table);
/* "cycles", "anon group { cycles, instructions }" and the like, escaped. */
void hist_table_name(const struct hist_table *table, struct outbuf *out);

/* Rows that a view leaves out. They still count in the totals. */
struct row_filter {
	double least_percent;
	const char *function;				   /* part of the function's name, or NULL */
	const char *binary;				   /* the short name of the function's binary, or NULL */
	bool (*holds)(const char *name, const char *part); /* NULL takes the part exactly */
};

/* Appends the rows of the table that pass. */
void hist_select(const struct hist *hist, const struct hist_table *table, const struct row_filter *filter,
		 id_vector *rows);
/* key_symbol or key_inline, whichever names the rows' functions, or NULL. */
const struct sort_key *hist_function_key(const struct hist *hist);
