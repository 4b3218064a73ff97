#include "util/hist/calltree.h"

#include <math.h>
#include <strings.h>

static bool parse_graph_word(struct graph_options *options, struct suggestion *suggestion)
{
	static const struct {
		const char *name;
		enum {
			STYLE,
			VALUE,
			ORDER,
			LABEL
		} part;
		int number;
		const struct sort_key *label;
	} words[] = {
		{ "graph", STYLE, GRAPH_ABSOLUTE },
		{ "fractal", STYLE, GRAPH_FRACTAL },
		{ "flat", STYLE, GRAPH_FLAT },
		{ "folded", STYLE, GRAPH_FOLDED },
		{ "none", STYLE, GRAPH_NONE },
		{ "caller", ORDER, GRAPH_CALLER },
		{ "callee", ORDER, GRAPH_CALLEE },
		{ "function", LABEL, .label = &key_symbol },
		{ "address", LABEL, .label = &key_call_address },
		{ "srcline", LABEL, .label = &key_call_line },
		{ "percent", VALUE, GRAPH_PERCENT },
		{ "period", VALUE, GRAPH_PERIOD },
		{ "count", VALUE, GRAPH_COUNT },
	};
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		suggestion_consider(suggestion, words[i].name);
		if (strncasecmp(words[i].name, suggestion->typed, strlen(suggestion->typed)) != 0)
			continue;
		if (words[i].part == STYLE)
			options->style = words[i].number;
		else if (words[i].part == VALUE)
			options->value = words[i].number;
		else if (words[i].part == ORDER)
			options->order = words[i].number;
		else
			options->label = words[i].label;
		return true;
	}
	return false;
}

struct error *graph_options_parse(struct graph_options *options, const char *text)
{
	CLEANUP(string_vector_deinit) string_vector words = { 0 };
	text_split(text, ",", &words);
	unsigned numbers = 0;
	vector_for_each(word, &words) {
		struct suggestion suggestion = { .typed = *word };
		double number;
		if (parse_graph_word(options, &suggestion))
			continue;
		if (strcasecmp(*word, "branch") == 0)
			return error_new("'branch' is not supported here: use --branch-history");
		if (!text_to_double(*word, &number))
			return suggestion_error(&suggestion, "call graph setting");
		if (numbers == 0 && number >= 0 && number <= 100) {
			options->threshold = number;
			options->threshold_given = true;
		} else if (numbers == 1 && number >= 0 && number <= UINT32_MAX && number == (unsigned)number) {
			options->limit = number;
		} else {
			return error_new("'%s': the numbers are a threshold from 0 to 100, then a whole limit", *word);
		}
		numbers++;
	}
	return NULL;
}

uint64_t graph_least_period(const struct graph_options *options, const struct call_node *node, uint64_t total_period)
{
	bool fractal = options->style == GRAPH_FRACTAL;
	uint64_t whole = fractal ? node->period - node->self_period : total_period;
	double least = (double)whole * (options->threshold / 100);
	return least >= (double)whole ? whole : (uint64_t)(fractal ? ceil(least) : least);
}

static void forest_start(struct call_forest *forest, const struct hist *hist, const struct sort_key *label,
			 size_t trees)
{
	*forest = (struct call_forest){ hist->catalog, label, catalog_ranking(hist->catalog, label) };
	forest->roots = arena_new_array(&forest->arena, struct call_node, trees);
}

/* The stack's labels in the order of reading. */
static const uint32_t *copy_labels(struct call_forest *forest, struct location_stack stack, bool callers_first)
{
	uint32_t *labels = arena_alloc(&forest->arena, stack.depth * sizeof(*labels));
	for (uint32_t i = 0; i < stack.depth; i++)
		labels[callers_first ? stack.depth - 1 - i : i] = forest->labels->rank_of[stack.frames[i]];
	return labels;
}

struct sapling {
	VECTOR(struct call_chain) chains;
	uint32_t last_entry;
};

static void sapling_add(struct sapling *sapling, struct call_node *root, const struct profile_entry *entry,
			struct call_chain chain)
{
	vector_push(&sapling->chains, chain);
	sapling->last_entry = chain.entry;
	root->period += entry->period;
	root->samples += entry->samples;
	if (!chain.length) {
		root->self_period += entry->period;
		root->self_samples += entry->samples;
	}
}

static void sapling_plant(struct sapling *sapling, struct call_node *root, struct call_forest *forest)
{
	root->chain_count = sapling->chains.count;
	root->chains = sapling->chains.items;
	vector_push(&forest->chain_lists, root->chains);
}

struct nursery {
	const struct hist *hist;
	struct call_forest *forest;
	struct sapling *saplings;
	bool *place_wanted;
	struct intmap tree_of; /* by place and group */
};

/* A sample's own row gets its whole stack. Each other row gets the part from where it first appears. */
static void gather_chains(struct nursery *nursery, uint32_t index, struct location_stack stack)
{
	const struct hist *hist = nursery->hist;
	const struct profile_entry *entry = &hist->catalog->profile->entries.items[index];
	const uint32_t *labels = NULL;
	for (uint32_t step = 0; step <= (hist->options.children ? stack.depth : 0); step++) {
		uint64_t place = hist->place_of[hist_step(hist, stack, step)];
		if (!nursery->place_wanted[place])
			continue;
		const struct intmap_entry *tree = intmap_find(&nursery->tree_of, place << 32 | hist->group_of[index]);
		if (!tree || nursery->saplings[tree->number].last_entry == index)
			continue;
		if (!labels)
			labels = copy_labels(nursery->forest, stack, hist->options.callers_first);
		uint32_t skipped = step ? step - 1 : 0;
		sapling_add(&nursery->saplings[tree->number], &nursery->forest->roots[tree->number], entry,
			    (struct call_chain){ labels + skipped, stack.depth - skipped, index });
	}
}

void call_forest_init(struct call_forest *forest, const struct hist *hist, const struct hist_table *table,
		      const struct sort_key *label, const uint32_t *rows, size_t row_count)
{
	forest_start(forest, hist, label, row_count);
	auto_free struct sapling *saplings = xcalloc(row_count, sizeof(*saplings));
	auto_free bool *place_wanted = xcalloc(hist->place_count, sizeof(*place_wanted));
	auto_free bool *group_wanted = xcalloc(hist->group_count, sizeof(*group_wanted));
	struct nursery nursery = { hist, forest, saplings, place_wanted };
	for (size_t i = 0; i < row_count; i++) {
		const struct hist_row *row = &hist->rows[rows[i]];
		uint64_t place = hist->place_of[row->location];
		place_wanted[place] = group_wanted[row->group] = true;
		intmap_put(&nursery.tree_of, place << 32 | row->group)->number = i;
		saplings[i].last_entry = NO_ID;
	}

	const struct profile *profile = hist->catalog->profile;
	auto_vector id_vector scratch = { 0 };
	for (uint32_t index = 0; row_count && index < profile->entries.count; index++) {
		const struct profile_entry *entry = &profile->entries.items[index];
		if (hist_graphs_entry(hist, table, index) && group_wanted[hist->group_of[index]])
			gather_chains(&nursery, index,
				      catalog_stack(hist->catalog, entry, hist->options.inlines, &scratch));
	}
	for (size_t i = 0; i < row_count; i++)
		sapling_plant(&saplings[i], &forest->roots[i], forest);
	intmap_deinit(&nursery.tree_of);
}

void call_forest_init_whole(struct call_forest *forest, const struct hist *hist, const struct hist_table *table,
			    bool callers_first)
{
	forest_start(forest, hist, &key_symbol, 1);
	const struct profile *profile = hist->catalog->profile;
	struct sapling sapling = { 0 };
	auto_vector id_vector scratch = { 0 };
	for (uint32_t index = 0; index < profile->entries.count; index++) {
		if (!hist_graphs_entry(hist, table, index))
			continue;
		const struct profile_entry *entry = &profile->entries.items[index];
		struct location_stack stack = catalog_stack(hist->catalog, entry, hist->options.inlines, &scratch);
		if (!stack.depth)
			stack = (struct location_stack){ &entry->site, 1 };
		sapling_add(&sapling, forest->roots, entry,
			    (struct call_chain){ copy_labels(forest, stack, callers_first), stack.depth, index });
	}
	sapling_plant(&sapling, forest->roots, forest);
}

void call_forest_deinit(struct call_forest *forest)
{
	vector_for_each(chains, &forest->chain_lists)
		free(*chains);
	vector_deinit(&forest->chain_lists);
	arena_deinit(&forest->arena);
}

void call_forest_print_label(const struct call_forest *forest, uint32_t label, struct outbuf *out)
{
	location_print(call_forest_location(forest, label), forest->label_key != &key_symbol,
		       &forest->catalog->options.keys, out);
}

/* As upstream: the higher address first. */
int call_forest_compare_labels(const struct call_forest *forest, uint32_t a, uint32_t b)
{
	uint64_t left = forest->labels->values[a].number, right = forest->labels->values[b].number;
	return left != right ? COMPARE(right, left) : COMPARE(b, a);
}

void call_grower_deinit(struct call_grower *grower)
{
	arena_deinit(&grower->nodes);
	vector_deinit(&grower->branch_of);
	vector_deinit(&grower->branches);
	vector_deinit(&grower->moved);
}

/* Adds up the chains by their next label. Until the chains are moved, a branch points to its first one. */
static void count_branches(const struct call_node *node, const struct profile_entry *entries,
			   struct call_grower *grower)
{
	grower->branches.count = 0;
	for (struct call_chain *chain = node->chains; chain < node->chains + node->chain_count; chain++) {
		if (chain->length == node->end)
			continue;
		uint32_t *number = &grower->branch_of.items[chain->labels[node->end]];
		if (!*number) {
			vector_push(&grower->branches, (struct call_node){ .chains = chain, .start = node->end });
			*number = grower->branches.count;
		}
		struct call_node *branch = &grower->branches.items[*number - 1];
		branch->chain_count++;
		branch->period += entries[chain->entry].period;
		branch->samples += entries[chain->entry].samples;
	}
}

/* Makes each branch's chains adjacent, after those that end at the node. */
static void move_chains(struct call_node *node, struct call_grower *grower)
{
	grower->moved.count = 0;
	vector_append(&grower->moved, node->chains, node->chain_count);
	struct call_chain *end = node->chains + node->chain_count, *ended = node->chains;
	vector_for_each(branch, &grower->branches) {
		branch->chains = end -= branch->chain_count;
		branch->chain_count = 0;
	}
	vector_for_each(chain, &grower->moved) {
		if (chain->length == node->end) {
			*ended++ = *chain;
			continue;
		}
		struct call_node *branch =
			&grower->branches.items[grower->branch_of.items[chain->labels[node->end]] - 1];
		branch->chains[branch->chain_count++] = *chain;
	}
}

/* Takes in every frame that all of the node's chains share. */
static void extend_node(struct call_node *node, const struct profile_entry *entries)
{
	const uint32_t *first = node->chains[0].labels;
	uint32_t end = node->chains[0].length;
	for (uint32_t i = 1; i < node->chain_count && end > node->start + 1; i++) {
		const struct call_chain *chain = &node->chains[i];
		uint32_t limit = MIN(end, chain->length);
		for (end = node->start + 1; end < limit && chain->labels[end] == first[end];)
			end++;
	}
	node->end = end;
	for (uint32_t i = 0; i < node->chain_count; i++) {
		if (node->chains[i].length != end)
			continue;
		node->self_period += entries[node->chains[i].entry].period;
		node->self_samples += entries[node->chains[i].entry].samples;
	}
}

static int compare_nodes(const void *a, const void *b, void *forest)
{
	const struct call_node *left = a, *right = b;
	if (left->period != right->period)
		return COMPARE(right->period, left->period);
	return call_forest_compare_labels(forest, call_node_label(left, left->start),
					  call_node_label(right, right->start));
}

void call_node_expand(struct call_node *node, const struct call_forest *forest, uint64_t least_period,
		      struct call_grower *grower)
{
	if (node->expanded)
		return;
	node->expanded = true;
	if (node->period - node->self_period < least_period)
		return;
	const struct profile_entry *entries = forest->catalog->profile->entries.items;
	vector_extend_to(&grower->branch_of, forest->labels->count);
	count_branches(node, entries, grower);
	move_chains(node, grower);
	vector_for_each(branch, &grower->branches) {
		grower->branch_of.items[call_node_label(branch, node->end)] = 0;
		if (branch->period < least_period)
			continue;
		extend_node(branch, entries);
		grower->branches.items[node->child_count++] = *branch;
	}
	if (!node->child_count)
		return;
	node->children = arena_memdup(&grower->nodes, grower->branches.items, node->child_count * sizeof(*node));
	qsort_r(node->children, node->child_count, sizeof(*node), compare_nodes, (void *)forest);
}
