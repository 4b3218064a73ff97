/*
 * The call trees under rows. A tree starts as a bare list of the call chains that pass through its row, and a node
 * gets its children only when a view asks for them, so nothing is built that is not shown.
 */
#pragma once

#include "util/hist/graph_options.h"
#include "util/hist/hist.h"

/* The same part of some stacks, as ranks under the label key, in the order of reading. */
struct call_chain {
	const uint32_t *labels;
	uint32_t length;
	bool cut; /* the stacks go on, into functions that are too light to show */
	uint64_t period, samples;
};

/* The frames from `start` to `end` that some chains share, with no fork or chain's end among them. */
struct call_node {
	struct call_chain *chains;
	uint32_t chain_count;
	uint32_t start, end;
	uint32_t child_count;
	uint64_t period, samples;	    /* of all its chains */
	uint64_t self_period, self_samples; /* of those that end here */
	struct call_node *children;	    /* the heaviest first; set by call_node_expand() */
	bool expanded;
};

/* The label of one of the frames from the root to the node's end. */
static inline uint32_t call_node_label(const struct call_node *node, uint32_t frame)
{
	return node->chains[0].labels[frame];
}

/* The period that a child of the node needs to pass the threshold. */
uint64_t graph_least_period(const struct graph_options *options, const struct call_node *node, uint64_t total_period);

/* Some trees, and the chains that they share. */
struct call_forest {
	const struct catalog *catalog;
	const struct sort_key *label_key;
	const struct ranking *labels;
	struct call_node *roots; /* without frames of their own */
	struct arena arena;
};

/*
 * One tree for each of the rows, which are of one table. It costs about one pass over the profile, however many they
 * are. No node may then be expanded by less than `least_period`.
 */
void call_forest_init(struct call_forest *forest, const struct hist *hist, const struct hist_table *table,
		      const struct sort_key *label, const id_vector *rows, uint64_t least_period);
/* One tree of all the table's stacks. A sample without a stack has one frame. A binary's nameless addresses share a
 * label. */
void call_forest_init_whole(struct call_forest *forest, const struct hist *hist, const struct hist_table *table,
			    bool callers_first);
void call_forest_deinit(struct call_forest *forest);

static inline struct location call_forest_location(const struct call_forest *forest, uint32_t label)
{
	return catalog_location(forest->catalog, forest->labels->example[label]);
}

void call_forest_print_label(const struct call_forest *forest, uint32_t label, struct outbuf *out);
/* The order of branches that weigh the same. */
int call_forest_compare_labels(const struct call_forest *forest, uint32_t a, uint32_t b);

/* What one thread needs to expand nodes, and the memory of their children. A zeroed one is ready. */
struct call_grower {
	struct arena nodes;
	id_vector branch_of; /* by label: an index into `branches` plus one, or 0 */
	VECTOR(struct call_node) branches;
	id_vector chain_branches; /* by chain of the node: an index into `branches`, or NO_ID */
	VECTOR(struct call_chain) moved;
};

void call_grower_deinit(struct call_grower *grower);
/* Gives the node its children of at least that period, unless it was expanded before. */
void call_node_expand(struct call_node *node, const struct call_forest *forest, uint64_t least_period,
		      struct call_grower *grower);
