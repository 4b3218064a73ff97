/* What report and top are asked to show, from the options that they share to the rows. */
#pragma once

#include "util/cli/terminal.h"
#include "util/hist/calltree.h"

struct view {
	struct column_options columns;
	struct graph_options graph;
	struct catalog_options catalog;
	struct hist_options hist;
	struct row_filter filter;
	struct profile_options profile;
	bool graph_given, inverted, group, group_given, only_with_parent;
	int sort_member;
};

#define VIEW_DEFAULTS                                                                                                  \
	{                                                                                                              \
		.columns.children = true, .columns.default_sort = "comm,dso,symbol", .graph = GRAPH_DEFAULTS,          \
		.catalog.keys.time_quantum = 100 * NSEC_PER_MSEC                                                       \
	}

struct view_option_table {
	struct option_spec specs[24];
};

/* All but -g and -G, which mean different things to different commands. */
struct view_option_table view_option_table(struct view *view);
/* Option callbacks that read the values of --percent-limit and of report's -g into a view. */
struct error *view_option_percent_limit(void *target, const char *value, bool negated);
struct error *view_option_graph(void *target, const char *value, bool negated);
/* Reads "5" or "5%" into a double. */
struct error *view_option_percent(void *target, const char *value, bool negated);
/* Reads --percentage into a bool that says "relative". */
struct error *view_option_percentage(void *target, const char *value, bool negated);

/* Settles what depends on the recording, and fills in `profile`, `catalog` and `hist`. */
struct error *view_prepare(struct view *view, const struct session *session) MUST_CHECK;
/* Makes the columns those of another list of sort keys. The profile must hold what they need. */
struct error *view_set_sort(struct view *view, const struct session *session, const char *sort) MUST_CHECK;

/* Calls `visit` for each key that a filter holds to one value. */
void view_for_each_fixed_key(const struct session *session,
			     void (*visit)(void *context, const struct sort_key *key, const char *value),
			     void *context);
