/*
 * Stacks merged by their common callers. A format decides what a frame is by giving each site its labels: numbers
 * for a name, a function or a source line. Nodes are numbered in order of arrival, so a parent precedes its children.
 */
#pragma once

#include "util/export/selection.h"

#define TREE_ROOT NO_ID

typedef VECTOR(uint32_t) label_vector;
/* Appends the site's labels, outermost first. Called once for each site. */
typedef void site_labeller(void *context, const struct session *session, struct site *site, label_vector *labels);

struct tree_node {
	uint32_t parent, label;
};

struct label_range {
	uint32_t start, end;
	bool known;
};

struct stack_tree {
	site_labeller *label_site;
	void *context;
	VECTOR(struct tree_node) nodes;

	struct idtable index;
	const struct session *session; /* whose sites the next two are about */
	VECTOR(struct label_range) site_labels;
	label_vector labels;
};

void stack_tree_deinit(struct stack_tree *tree);
/* The node for `label` under `parent`, added if need be. */
uint32_t stack_tree_child(struct stack_tree *tree, uint32_t parent, uint32_t label);
/* The node of the stack's innermost frame, under `parent`. */
uint32_t stack_tree_add(struct stack_tree *tree, uint32_t parent, const struct session *session,
			struct site_stack stack);

/* Visits each node before its children, and those in the order of their labels' ranks. */
struct tree_walk {
	uint32_t node, depth; /* the children of the root have depth 0 */

	const struct stack_tree *tree;
	uint32_t *first_child, *next_sibling; /* by node; the root's first child comes after the others' */
};

struct tree_walk stack_tree_walk(const struct stack_tree *tree, const uint32_t *ranks);
/* Steps to the next node, which at first is the first. False at the end. */
bool tree_walk_next(struct tree_walk *walk);
void tree_walk_deinit(struct tree_walk *walk);

/* Each key's position in byte order, by id, for the caller to free. */
uint32_t *rank_keys(const struct interner *keys);
