/* The columns of a report and the order of its rows, as --sort and --fields give them. */
#pragma once

#include "util/hist/key.h"

/* A column that adds samples up, where a key tells them apart. */
enum measure {
	MEASURE_NONE,
	MEASURE_CHILDREN,
	MEASURE_OVERHEAD,
	MEASURE_SAMPLE_COUNT,
	MEASURE_TOTAL_PERIOD,
};

/* Either a key or a measure. */
struct column {
	const struct sort_key *key;
	enum measure measure;
};

enum {
	MOST_COLUMNS = 32
};

struct column_list {
	struct column items[MOST_COLUMNS];
	unsigned count;
};

struct columns {
	struct column_list shown; /* from left to right */
	struct column_list order; /* the same columns, the most significant first */
};

struct column_options {
	const char *sort, *fields; /* as typed, or NULL; a leading + adds to the default */
	const char *default_sort;
	const struct sort_key *const *more_keys; /* tried before sort_keys[], and ended by NULL; or NULL */
	bool children, show_samples, show_period, show_parent;
};

struct error *columns_parse(const struct column_options *options, struct columns *columns) MUST_CHECK;
bool columns_have_key(const struct columns *columns, const struct sort_key *key);
/* Stops showing a key, which still tells rows apart. */
void columns_hide(struct columns *columns, const struct sort_key *key);
/* Adds to the options whatever the keys need kept apart. */
void columns_require(const struct columns *columns, const struct key_options *keys, struct profile_options *options);
