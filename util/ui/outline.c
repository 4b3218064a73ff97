#include "util/ui/outline.h"

enum {
	FOLD_BITS = 2,
	MOST_TREES_AT_ONCE = 256,
	SMALLEST_BRANCH = 200, /* unless -g sets a threshold: this fraction of the row */
};

struct row_entry {
	const struct call_forest *forest; /* or NULL, before the row is first opened */
	struct call_node *root;
	VECTOR(struct outline_line) lines; /* empty when stale */
};

static void forget_trees(struct outline *outline)
{
	intmap_for_each(slot, &outline->entries) {
		struct row_entry *entry = slot->pointer;
		vector_deinit(&entry->lines);
		free(entry);
	}
	intmap_deinit(&outline->entries);
	vector_for_each(forest, &outline->forests) {
		call_forest_deinit(*forest);
		free(*forest);
	}
	vector_deinit(&outline->forests);
	arena_reset(&outline->grower.nodes);
}

void outline_reset(struct outline *outline, const struct hist *hist, const struct hist_table *table,
		   const struct graph_options *graph, const struct row_filter *filter)
{
	forget_trees(outline);
	outline->hist = hist;
	outline->table = table;
	outline->graph = *graph;
	outline->rows.count = 0;
	hist_select(hist, table, filter, &outline->rows);
}

void outline_deinit(struct outline *outline)
{
	forget_trees(outline);
	call_grower_deinit(&outline->grower);
	intmap_deinit(&outline->folds);
	vector_deinit(&outline->rows);
}

static uint64_t name_with_value(uint64_t name, const struct key_value *value)
{
	const char *texts[] = { value->text, value->detail };
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (texts[i])
			name = hash_pair(name, hash_bytes(texts[i], strlen(texts[i])));
	return hash_pair(hash_pair(name, value->number), value->tag);
}

uint64_t outline_row_name(const struct outline *outline, uint32_t row)
{
	const struct hist *hist = outline->hist;
	uint64_t name = outline->table->members[0].event->index;
	for (unsigned i = 0; i < hist->options.columns.order.count; i++) {
		const struct sort_key *key = hist->options.columns.order.items[i].key;
		if (!key)
			continue;
		const struct ranking *ranking = catalog_ranking(hist->catalog, key);
		name = name_with_value(name, &ranking->values[hist_rank(&hist->rows[row], key, ranking)]);
	}
	return name;
}

static struct row_entry *entry_of(struct outline *outline, uint32_t row)
{
	struct intmap_entry *slot = intmap_put(&outline->entries, row);
	if (!slot->pointer)
		slot->pointer = xnew(struct row_entry);
	return slot->pointer;
}

/* A fold's own setting, unless one that it inherits is newer. 0 is closed since the start. */
static uint64_t setting_of(const struct outline *outline, uint64_t name, uint64_t inherited)
{
	const struct intmap_entry *own = intmap_find(&outline->folds, name);
	return own && own->number > inherited ? own->number : inherited;
}

static enum fold fold_of(uint64_t setting)
{
	return setting % (1 << FOLD_BITS);
}

static uint64_t row_setting(const struct outline *outline, uint64_t name)
{
	return setting_of(outline, name, outline->all_open ? FOLD_OPEN_ALL : FOLD_CLOSED);
}

/* The period that a child of the node needs, in the tree of a row of that weight. */
static uint64_t least_period(const struct outline *outline, uint64_t row_weight, const struct call_node *node)
{
	return outline->graph.threshold_given
		       ? graph_least_period(&outline->graph, node, outline->table->members[0].period)
		       : row_weight / SMALLEST_BRANCH;
}

/* Finding chains takes a pass over the profile, so the light open rows around the item share this one. */
static void plant_around(struct outline *outline, size_t item)
{
	auto_vector id_vector rows = { 0 };
	uint64_t weight = 0, budget = outline->table->members[0].period / 4, lightest = UINT64_MAX;
	for (size_t step = 0; step < MOST_TREES_AT_ONCE && weight <= budget; step++) {
		size_t near = step % 2 ? item + step / 2 + 1 : item - step / 2;
		if (near >= outline->rows.count)
			continue;
		uint32_t row = outline->rows.items[near];
		if (fold_of(row_setting(outline, outline_row_name(outline, row))) == FOLD_CLOSED ||
		    entry_of(outline, row)->root)
			continue;
		vector_push(&rows, row);
		weight += hist_weight(outline->hist, row);
		lightest = MIN(lightest, hist_weight(outline->hist, row));
	}
	struct call_forest *forest = xnew(struct call_forest);
	vector_push(&outline->forests, forest);
	call_forest_init(forest, outline->hist, outline->table, outline->graph.label, &rows,
			 least_period(outline, lightest, &(struct call_node){ 0 }));
	for (size_t i = 0; i < rows.count; i++) {
		struct row_entry *entry = entry_of(outline, rows.items[i]);
		entry->forest = forest;
		entry->root = &forest->roots[i];
	}
}

static void expand(struct outline *outline, const struct row_entry *entry, struct call_node *node)
{
	call_node_expand(node, entry->forest, least_period(outline, entry->root->period, node), &outline->grower);
}

static void add_branches(struct outline *outline, struct row_entry *entry, struct call_node *node,
			 struct outline_line parent, uint64_t setting)
{
	uint32_t count = outline->graph.limit ? MIN(node->child_count, outline->graph.limit) : node->child_count;
	for (uint32_t i = 0; i < count; i++) {
		struct call_node *child = &node->children[i];
		expand(outline, entry, child);
		const struct key_value *label = &entry->forest->labels->values[call_node_label(child, child->start)];
		struct outline_line line = {
			.row = parent.row,
			.forest = entry->forest,
			.node = child,
			.frame = child->start,
			.depth = parent.depth + 1,
			.parent_period = node->period,
			.name = name_with_value(parent.name, label),
			.foldable = child->child_count || child->end - child->start > 1,
		};
		/* Opening a row whose tree has one trunk would show nothing new unless that opened too. */
		uint64_t inherited = setting;
		if (fold_of(setting) != FOLD_OPEN_ALL)
			inherited = !parent.node && count == 1 ? FOLD_OPEN : FOLD_CLOSED;
		uint64_t own = setting_of(outline, line.name, inherited);
		line.open = line.foldable && fold_of(own) != FOLD_CLOSED;
		vector_push(&entry->lines, line);
		if (!line.open)
			continue;
		for (line.foldable = false; ++line.frame < child->end;)
			vector_push(&entry->lines, line);
		add_branches(outline, entry, child, line, own);
	}
}

static const struct row_entry *lines_of(struct outline *outline, size_t item)
{
	uint32_t row = outline->rows.items[item];
	struct row_entry *entry = entry_of(outline, row);
	if (entry->lines.count)
		return entry;
	struct outline_line line = {
		.row = row,
		.name = outline_row_name(outline, row),
		.foldable = outline->graph.style != GRAPH_NONE,
	};
	uint64_t setting = row_setting(outline, line.name);
	line.open = line.foldable && fold_of(setting) != FOLD_CLOSED;
	vector_push(&entry->lines, line);
	if (line.open) {
		if (!entry->root)
			plant_around(outline, item);
		expand(outline, entry, entry->root);
		add_branches(outline, entry, entry->root, line, setting);
	}
	return entry;
}

struct outline_line outline_line(struct outline *outline, struct outline_position *position)
{
	position->item = MIN(position->item, outline->rows.count - 1);
	const struct row_entry *entry = lines_of(outline, position->item);
	position->line = MIN(position->line, entry->lines.count - 1);
	return entry->lines.items[position->line];
}

int outline_move(struct outline *outline, struct outline_position *position, int lines)
{
	if (!outline->rows.count)
		return 0;
	outline_line(outline, position);
	int moved = 0;
	for (; moved < lines; moved++) {
		if (position->line + 1 < lines_of(outline, position->item)->lines.count)
			position->line++;
		else if (position->item + 1 < outline->rows.count)
			*position = (struct outline_position){ position->item + 1, 0 };
		else
			break;
	}
	for (; moved < -lines && (position->line || position->item); moved++) {
		if (!position->line)
			position->line = lines_of(outline, --position->item)->lines.count;
		position->line--;
	}
	return moved;
}

void outline_fold(struct outline *outline, const struct outline_line *line, enum fold fold)
{
	intmap_put(&outline->folds, line->name)->number = ++outline->fold_clock << FOLD_BITS | fold;
	entry_of(outline, line->row)->lines.count = 0;
}

void outline_fold_all(struct outline *outline, bool open)
{
	intmap_deinit(&outline->folds);
	outline->all_open = open;
	intmap_for_each(slot, &outline->entries)
		((struct row_entry *)slot->pointer)->lines.count = 0;
}
