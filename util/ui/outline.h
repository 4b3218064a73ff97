/*
 * Rows with their call trees unfolded under them, as lines. Lines are made when they are first looked at, so the
 * work follows the screen and not the profile. Folds are kept by name, and so outlast a change of the rows.
 */
#pragma once

#include "util/hist/calltree.h"

enum fold {
	FOLD_CLOSED,
	FOLD_OPEN,
	FOLD_OPEN_ALL, /* with everything below it */
};

struct outline_line {
	uint32_t row;
	const struct call_forest *forest; /* these two are NULL on the row's own line */
	const struct call_node *node;
	uint32_t frame;
	int depth;
	uint64_t parent_period;
	uint64_t name; /* of its fold */
	bool foldable, open;
};

struct outline_position {
	size_t item, line; /* an index into `rows`, and one into that row's lines */
};

struct outline {
	const struct hist *hist;
	const struct hist_table *table;
	struct graph_options graph;
	id_vector rows;

	struct intmap folds; /* by name: when it was set, and to what */
	uint64_t fold_clock;
	bool all_open;
	struct intmap entries; /* by row: its tree and its lines */
	VECTOR(struct call_forest *) forests;
	struct call_grower grower;
};

/* Shows other rows, or the same ones in another way. A zeroed outline may be given. */
void outline_reset(struct outline *outline, const struct hist *hist, const struct hist_table *table,
		   const struct graph_options *graph, const struct row_filter *filter);
void outline_deinit(struct outline *outline);

/* The line, after moving a position that is past the end back. There must be a row. */
struct outline_line outline_line(struct outline *outline, struct outline_position *position);
/* Moves by some lines, up if negative, and gives how many there were. */
int outline_move(struct outline *outline, struct outline_position *position, int lines);
/* A name for the row that does not depend on the hist. */
uint64_t outline_row_name(const struct outline *outline, uint32_t row);

void outline_fold(struct outline *outline, const struct outline_line *line, enum fold fold);
void outline_fold_all(struct outline *outline, bool open);
