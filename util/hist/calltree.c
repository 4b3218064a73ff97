#include "util/hist/calltree.h"

#include <math.h>

#include "util/base/parallel.h"
#include "util/hist/alike.h"

enum {
	ENTRIES_PER_TURN = 1024,
	MOST_PLOTS = 8,	     /* each may repeat the chains of the others */
	WORTH_THINNING = 50, /* the rows' percentages in all, from which making the stacks fewer saves time */
};

uint64_t graph_least_period(const struct graph_options *options, const struct call_node *node, uint64_t total_period)
{
	bool fractal = options->style == GRAPH_FRACTAL;
	uint64_t whole = fractal ? node->period - node->self_period : total_period;
	double least = (double)whole * (options->threshold / 100);
	return least >= (double)whole ? whole : (uint64_t)(fractal ? ceil(least) : least);
}

/* The distinct chains of one tree, as far as one part of the profile has them. */
struct sapling {
	VECTOR(struct call_chain) chains;
	struct idtable index;
	uint32_t last_entry_plus_one;
};

/* What one thread gathers from one part of the profile. */
struct plot {
	struct sapling *saplings; /* by tree */
	struct arena arena;
	struct alike_table alike;
	id_vector stack_scratch;
	/* The current entry's labels in the order of reading, and the end and hash of the chain that starts at each. */
	id_vector labels, ends, hashes;
	const uint32_t *kept_labels; /* a lasting copy, once a chain needs one */
};

struct nursery {
	const struct hist *hist;
	const struct hist_table *table;
	struct call_forest *forest;
	void (*gather)(const struct nursery *nursery, struct plot *plot, const struct alike_entries *entries);
	const uint32_t *site_classes; /* if not NULL, entries that look alike are added up first */
	size_t tree_count, plot_count;
	struct plot *plots;
	bool callers_first;
	const uint32_t *label_of; /* by location */
	uint32_t light_label;	  /* stands for all that are too light to show */
	bool *place_wanted, *group_wanted;
	struct intmap tree_of; /* by place and group */
};

static inline uint32_t label_at(const struct nursery *nursery, struct location_stack stack, uint32_t position)
{
	return nursery->label_of[stack.frames[nursery->callers_first ? stack.depth - 1 - position : position]];
}

static void read_labels(const struct nursery *nursery, struct plot *plot, struct location_stack stack)
{
	vector_reserve(&plot->labels, stack.depth + 1);
	vector_reserve(&plot->ends, stack.depth + 1);
	vector_reserve(&plot->hashes, stack.depth + 1);
	plot->labels.count = stack.depth;
	plot->kept_labels = NULL;
	uint32_t end = plot->ends.items[stack.depth] = stack.depth;
	uint64_t hash = plot->hashes.items[stack.depth] = 0;
	for (uint32_t i = stack.depth; i--;) {
		uint32_t label = plot->labels.items[i] = label_at(nursery, stack, i);
		bool light = label == nursery->light_label;
		plot->ends.items[i] = end = light ? i : end;
		plot->hashes.items[i] = hash = hash_word((light ? 0 : hash) + label + 1);
	}
}

static void add_chain(struct plot *plot, struct sapling *sapling, uint32_t skipped, const struct alike_entries *entries)
{
	uint32_t length = plot->ends.items[skipped] - skipped, id;
	bool cut = skipped + length < plot->labels.count;
	struct idtable_search search = idtable_search(&sapling->index, plot->hashes.items[skipped]);
	while ((id = idtable_next(&search)) != NO_ID) {
		const struct call_chain *known = &sapling->chains.items[id];
		if (known->length == length && known->cut == cut &&
		    memcmp(known->labels, plot->labels.items + skipped, length * sizeof(*known->labels)) == 0)
			break;
	}
	if (id == NO_ID) {
		if (!plot->kept_labels)
			plot->kept_labels =
				arena_memdup(&plot->arena, plot->labels.items, plot->labels.count * sizeof(uint32_t));
		idtable_add(&sapling->index, &search, id = sapling->chains.count);
		vector_push(&sapling->chains, (struct call_chain){ plot->kept_labels + skipped, length, cut });
	}
	sapling->chains.items[id].period += entries->period;
	sapling->chains.items[id].samples += entries->samples;
}

/* A sample's own row gets its whole stack. Each other row gets the part from where it first appears. */
static void gather_for_rows(const struct nursery *nursery, struct plot *plot, const struct alike_entries *entries)
{
	const struct hist *hist = nursery->hist;
	uint32_t index = entries->example;
	const struct profile_entry *entry = &hist->catalog->profile->entries.items[index];
	struct location_stack stack = catalog_stack(hist->catalog, entry, hist->options.inlines, &plot->stack_scratch);
	bool labels_read = false;
	for (uint32_t step = 0; step <= (hist->options.children ? stack.depth : 0); step++) {
		uint64_t place = hist->place_of[hist_step(hist, stack, step)];
		if (!nursery->place_wanted[place])
			continue;
		const struct intmap_entry *tree = intmap_find(&nursery->tree_of, place << 32 | hist->group_of[index]);
		if (!tree || plot->saplings[tree->number].last_entry_plus_one == index + 1)
			continue;
		plot->saplings[tree->number].last_entry_plus_one = index + 1;
		if (!labels_read)
			read_labels(nursery, plot, stack);
		labels_read = true;
		add_chain(plot, &plot->saplings[tree->number], step ? step - 1 : 0, entries);
	}
}

static void gather_whole(const struct nursery *nursery, struct plot *plot, const struct alike_entries *entries)
{
	const struct hist *hist = nursery->hist;
	const struct profile_entry *entry = &hist->catalog->profile->entries.items[entries->example];
	struct location_stack stack = catalog_stack(hist->catalog, entry, hist->options.inlines, &plot->stack_scratch);
	if (!stack.depth)
		stack = (struct location_stack){ &entry->site, 1 };
	/* Whole stacks seldom repeat, so looking for an equal chain would cost more than it saves. */
	uint32_t *labels = arena_alloc(&plot->arena, stack.depth * sizeof(*labels));
	for (uint32_t i = 0; i < stack.depth; i++)
		labels[i] = label_at(nursery, stack, i);
	vector_reserve(&plot->saplings->chains, hist->catalog->profile->entries.count / nursery->plot_count);
	vector_push(&plot->saplings->chains,
		    (struct call_chain){ labels, stack.depth, false, entries->period, entries->samples });
}

static inline bool takes_entry(const struct nursery *nursery, uint32_t index)
{
	return hist_graphs_entry(nursery->hist, nursery->table, index) &&
	       (!nursery->group_wanted || nursery->group_wanted[nursery->hist->group_of[index]]);
}

static void take_entry(const struct nursery *nursery, struct plot *plot, uint32_t index)
{
	const struct profile_entry *entry = &nursery->hist->catalog->profile->entries.items[index];
	if (!takes_entry(nursery, index))
		return;
	if (nursery->site_classes)
		alike_table_add(&plot->alike, nursery->hist, nursery->site_classes, index);
	else
		nursery->gather(nursery, plot, &(struct alike_entries){ index, entry->period, entry->samples });
}

static void work_plot(void *context, size_t number, unsigned thread)
{
	const struct nursery *nursery = context;
	struct plot plot = { .saplings = xcalloc(nursery->tree_count, sizeof(*plot.saplings)) };
	size_t entries = nursery->hist->catalog->profile->entries.count;
	/* Neighbouring entries cost about the same, so the plots take turns. */
	for (size_t first = number * ENTRIES_PER_TURN; first < entries; first += nursery->plot_count * ENTRIES_PER_TURN)
		for (size_t index = first; index < MIN(first + ENTRIES_PER_TURN, entries); index++)
			take_entry(nursery, &plot, index);
	vector_for_each(alike, &plot.alike.items)
		nursery->gather(nursery, &plot, alike);
	alike_table_deinit(&plot.alike);
	for (size_t tree = 0; tree < nursery->tree_count; tree++)
		idtable_deinit(&plot.saplings[tree].index);
	vector_deinit(&plot.stack_scratch);
	vector_deinit(&plot.labels);
	vector_deinit(&plot.ends);
	vector_deinit(&plot.hashes);
	nursery->plots[number] = plot;
}

static void add_weight(struct call_node *node, const struct call_chain *chain)
{
	node->period += chain->period;
	node->samples += chain->samples;
}

static void add_self_weights(struct call_node *node)
{
	for (const struct call_chain *chain = node->chains; chain < node->chains + node->chain_count; chain++) {
		bool ends = chain->length == node->end && !chain->cut;
		node->self_period += ends ? chain->period : 0;
		node->self_samples += ends ? chain->samples : 0;
	}
}

static void plant_tree(const struct nursery *nursery, size_t tree)
{
	struct call_node *root = &nursery->forest->roots[tree];
	for (size_t i = 0; i < nursery->plot_count; i++)
		root->chain_count += nursery->plots[i].saplings[tree].chains.count;
	struct call_chain *next = root->chains =
		arena_alloc(&nursery->forest->arena, root->chain_count * sizeof(*next));
	for (size_t i = 0; i < nursery->plot_count; i++) {
		struct sapling *sapling = &nursery->plots[i].saplings[tree];
		vector_for_each(chain, &sapling->chains) {
			*next++ = *chain;
			add_weight(root, chain);
		}
		vector_deinit(&sapling->chains);
	}
	add_self_weights(root);
}

static void grow_forest(struct nursery *nursery, const struct sort_key *label)
{
	struct catalog *catalog = nursery->hist->catalog;
	struct call_forest *forest = nursery->forest;
	*forest = (struct call_forest){ catalog, label, catalog_ranking(catalog, label) };
	if (!nursery->tree_count)
		return;
	forest->roots = arena_new_array(&forest->arena, struct call_node, nursery->tree_count);
	size_t threads = parallel_width();
	nursery->plot_count = MIN(MIN(threads, MOST_PLOTS), catalog->profile->entries.count / ENTRIES_PER_TURN + 1);
	auto_free struct plot *plots = nursery->plots = xcalloc(nursery->plot_count, sizeof(*plots));
	parallel_for(nursery->plot_count, work_plot, nursery);
	for (size_t tree = 0; tree < nursery->tree_count; tree++)
		plant_tree(nursery, tree);
	for (size_t i = 0; i < nursery->plot_count; i++) {
		arena_adopt(&forest->arena, &plots[i].arena);
		free(plots[i].saplings);
	}
}

static inline void add_up_to(uint64_t *sum, uint64_t amount, uint64_t limit)
{
	*sum += MIN(amount, limit - *sum);
}

/*
 * By location: its label, or the light one if the stacks with that label weigh less than `least` in all. No branch
 * can then start with it, and the many stacks that differ only from there on make one chain. Recursion counts twice,
 * which only keeps a label that could have gone.
 */
static uint32_t *labels_with_light_joined(const struct nursery *nursery, uint64_t least)
{
	const struct catalog *catalog = nursery->hist->catalog;
	auto_free uint64_t *by_site = xcalloc(catalog->site_count, sizeof(*by_site));
	for (uint32_t index = 0; least && index < catalog->profile->entries.count; index++) {
		const struct profile_entry *entry = &catalog->profile->entries.items[index];
		for (uint32_t i = takes_entry(nursery, index) ? entry->depth : 0; i--;)
			add_up_to(&by_site[entry->stack[i]], entry->period, least);
	}
	auto_free uint64_t *by_label = xcalloc(nursery->light_label, sizeof(*by_label));
	for (uint32_t id = 0; id < catalog->location_count; id++) {
		uint32_t site = id < catalog->site_count ? id : catalog_location(catalog, id).site->id;
		add_up_to(&by_label[nursery->label_of[id]], by_site[site], least);
	}
	uint32_t *labels = xmalloc(catalog->location_count * sizeof(*labels));
	for (uint32_t id = 0; id < catalog->location_count; id++)
		labels[id] = by_label[nursery->label_of[id]] < least ? nursery->light_label : nursery->label_of[id];
	return labels;
}

void call_forest_init(struct call_forest *forest, const struct hist *hist, const struct hist_table *table,
		      const struct sort_key *label, const id_vector *rows, uint64_t least_period)
{
	const struct ranking *labels = catalog_ranking(hist->catalog, label);
	auto_free bool *place_wanted = xcalloc(hist->place_count, sizeof(*place_wanted));
	auto_free bool *group_wanted = xcalloc(hist->group_count, sizeof(*group_wanted));
	struct nursery nursery = {
		.hist = hist,
		.table = table,
		.forest = forest,
		.gather = gather_for_rows,
		.tree_count = rows->count,
		.callers_first = hist->options.callers_first,
		.label_of = labels->rank_of,
		.light_label = labels->count,
		.place_wanted = place_wanted,
		.group_wanted = group_wanted,
	};
	double share = 0;
	for (size_t i = 0; i < rows->count; i++) {
		const struct hist_row *row = &hist->rows[rows->items[i]];
		uint64_t place = hist->place_of[row->location];
		place_wanted[place] = group_wanted[row->group] = true;
		intmap_put(&nursery.tree_of, place << 32 | row->group)->number = i;
		share += percent_of(hist_weight(hist, rows->items[i]), table->members[0].period);
	}
	auto_free uint32_t *label_of = NULL, *site_classes = NULL;
	if (hist->options.children && share >= WORTH_THINNING) {
		nursery.label_of = label_of = labels_with_light_joined(&nursery, least_period);
		nursery.site_classes = site_classes =
			alike_classify_sites(hist, label_of, labels->count + 1, place_wanted);
	}
	grow_forest(&nursery, label);
	intmap_deinit(&nursery.tree_of);
}

/* By location: its function's rank, or for one without a name the first such rank in its binary. */
static uint32_t *labels_with_nameless_joined(struct catalog *catalog)
{
	const struct ranking *functions = catalog_ranking(catalog, &key_symbol);
	CLEANUP(intmap_deinit) struct intmap firsts = { 0 }; /* by the binary's name: a rank plus one */
	auto_free uint32_t *joined = xmalloc(functions->count * sizeof(*joined));
	for (uint32_t rank = 0; rank < functions->count; rank++) {
		const struct key_value *value = &functions->values[rank];
		joined[rank] = rank;
		if (value->text)
			continue;
		struct intmap_entry *first = intmap_put(&firsts, hash_bytes(value->detail, strlen(value->detail)));
		first->number = first->number ?: rank + 1;
		joined[rank] = first->number - 1;
	}
	uint32_t *labels = xmalloc(catalog->location_count * sizeof(*labels));
	for (uint32_t location = 0; location < catalog->location_count; location++)
		labels[location] = joined[functions->rank_of[location]];
	return labels;
}

void call_forest_init_whole(struct call_forest *forest, const struct hist *hist, const struct hist_table *table,
			    bool callers_first)
{
	auto_free uint32_t *labels = labels_with_nameless_joined(hist->catalog);
	struct nursery nursery = {
		hist, table, forest, gather_whole, .tree_count = 1, .callers_first = callers_first, .label_of = labels
	};
	grow_forest(&nursery, &key_symbol);
}

void call_forest_deinit(struct call_forest *forest)
{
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
	vector_deinit(&grower->chain_branches);
	vector_deinit(&grower->moved);
}

/* Adds up the chains by their next label, and notes the branch of each. */
static void count_branches(const struct call_node *node, struct call_grower *grower)
{
	grower->branches.count = 0;
	vector_reserve(&grower->chain_branches, node->chain_count);
	for (uint32_t i = 0; i < node->chain_count; i++) {
		const struct call_chain *chain = &node->chains[i];
		grower->chain_branches.items[i] = NO_ID;
		if (chain->length == node->end)
			continue;
		uint32_t *number = &grower->branch_of.items[chain->labels[node->end]];
		if (!*number) {
			vector_push(&grower->branches, (struct call_node){ .start = node->end });
			*number = grower->branches.count;
		}
		struct call_node *branch = &grower->branches.items[grower->chain_branches.items[i] = *number - 1];
		branch->chain_count++;
		add_weight(branch, chain);
	}
}

/* Packs one branch's chains at the front, and puts the others in `moved`. It copies no chain that can stay. */
static void pack_branch(struct call_node *node, uint32_t branch, struct call_grower *grower)
{
	const uint32_t *branches = grower->chain_branches.items;
	uint32_t size = grower->branches.items[branch].chain_count, spare = size;
	grower->moved.count = 0;
	for (uint32_t i = 0; i < node->chain_count; i++) {
		if (branches[i] == branch)
			continue;
		vector_push(&grower->moved, node->chains[i]);
		if (i >= size)
			continue;
		while (branches[spare] != branch)
			spare++;
		node->chains[i] = node->chains[spare++];
	}
	grower->branches.items[branch].chains = node->chains;
}

/* Makes each branch's chains adjacent. Down a long trunk, nearly all of them are in one branch. */
static void move_chains(struct call_node *node, struct call_grower *grower)
{
	struct call_node *branches = grower->branches.items, *largest = branches;
	vector_for_each(branch, &grower->branches)
		largest = branch->chain_count > largest->chain_count ? branch : largest;
	pack_branch(node, largest - branches, grower);
	struct call_chain *next = node->chains + largest->chain_count;
	vector_for_each(branch, &grower->branches) {
		if (branch == largest)
			continue;
		branch->chains = next;
		next += branch->chain_count;
		branch->chain_count = 0;
	}
	vector_for_each(chain, &grower->moved) {
		if (chain->length == node->end) {
			*next++ = *chain;
			continue;
		}
		struct call_node *branch = &branches[grower->branch_of.items[chain->labels[node->end]] - 1];
		branch->chains[branch->chain_count++] = *chain;
	}
}

/* Takes in every frame that all of the node's chains share. */
static void extend_node(struct call_node *node)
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
	add_self_weights(node);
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
	vector_extend_to(&grower->branch_of, forest->labels->count);
	count_branches(node, grower);
	if (grower->branches.count)
		move_chains(node, grower);
	vector_for_each(branch, &grower->branches) {
		grower->branch_of.items[call_node_label(branch, node->end)] = 0;
		if (branch->period < least_period)
			continue;
		extend_node(branch);
		grower->branches.items[node->child_count++] = *branch;
	}
	if (!node->child_count)
		return;
	node->children = arena_memdup(&grower->nodes, grower->branches.items, node->child_count * sizeof(*node));
	qsort_r(node->children, node->child_count, sizeof(*node), compare_nodes, (void *)forest);
}
