#include "util/hist/butterfly.h"

struct side {
	wing_vector *wings;
	struct intmap index; /* by function: a place in `wings`, plus one */
};

static void side_add(struct side *side, uint32_t function, uint32_t entry, uint64_t period)
{
	struct intmap_entry *known = intmap_put(&side->index, function);
	if (!known->number) {
		vector_push(side->wings, (struct wing){ function, NO_ID });
		known->number = side->wings->count;
	}
	struct wing *wing = &side->wings->items[known->number - 1];
	wing->period += wing->last_entry == entry ? 0 : period;
	wing->last_entry = entry;
}

static int compare_wings(const void *a, const void *b)
{
	const struct wing *left = a, *right = b;
	if (left->period != right->period)
		return COMPARE(right->period, left->period);
	return COMPARE(left->function, right->function);
}

static void side_finish(struct side *side)
{
	vector_sort(side->wings, compare_wings);
	intmap_deinit(&side->index);
}

void butterfly_init(struct butterfly *butterfly, const struct hist *hist, const struct hist_table *table,
		    uint32_t function)
{
	*butterfly = (struct butterfly){ .function = function };
	const struct profile *profile = hist->catalog->profile;
	const uint32_t *function_of = catalog_ranking(hist->catalog, &key_symbol)->rank_of;
	struct side callers = { &butterfly->callers }, callees = { &butterfly->callees };
	auto_vector id_vector scratch = { 0 };
	for (uint32_t index = 0; index < profile->entries.count; index++) {
		const struct profile_entry *entry = &profile->entries.items[index];
		if (!hist_graphs_entry(hist, table, index))
			continue;
		struct location_stack stack = catalog_stack(hist->catalog, entry, hist->options.inlines, &scratch);
		if (!stack.depth)
			stack = (struct location_stack){ &entry->site, 1 };
		bool found = false;
		for (uint32_t i = 0; i < stack.depth; i++) {
			if (function_of[stack.frames[i]] != function)
				continue;
			found = true;
			if (i + 1 < stack.depth)
				side_add(&callers, function_of[stack.frames[i + 1]], index, entry->period);
			if (i)
				side_add(&callees, function_of[stack.frames[i - 1]], index, entry->period);
			else
				butterfly->self_period += entry->period;
		}
		butterfly->period += found ? entry->period : 0;
	}
	side_finish(&callers);
	side_finish(&callees);
}

void butterfly_deinit(struct butterfly *butterfly)
{
	vector_deinit(&butterfly->callers);
	vector_deinit(&butterfly->callees);
}

struct error *butterfly_find(struct catalog *catalog, const char *name, id_vector *functions)
{
	const struct ranking *ranking = catalog_ranking(catalog, &key_symbol);
	for (uint32_t rank = 0; rank < ranking->count; rank++)
		if (ranking->values[rank].text && text_equal(ranking->values[rank].text, name))
			vector_push(functions, rank);
	if (functions->count)
		return NULL;
	struct suggestion suggestion = { .typed = name, .may_be_part = true };
	for (uint32_t rank = 0; rank < ranking->count; rank++)
		if (ranking->values[rank].text)
			suggestion_consider(&suggestion, ranking->values[rank].text);
	if (!suggestion.best)
		return error_new("no sample has '%s' on its stack", name);
	return error_new("no sample has '%s' on its stack: did you mean '%s'?", name, suggestion.best);
}
