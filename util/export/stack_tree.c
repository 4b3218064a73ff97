#include "util/export/stack_tree.h"

#include "util/base/sort.h"

void stack_tree_deinit(struct stack_tree *tree)
{
	vector_deinit(&tree->nodes);
	idtable_deinit(&tree->index);
	vector_deinit(&tree->site_labels);
	vector_deinit(&tree->labels);
}

uint32_t stack_tree_child(struct stack_tree *tree, uint32_t parent, uint32_t label)
{
	struct idtable_search search = idtable_search(&tree->index, hash_word((uint64_t)parent << 32 | label));
	for (uint32_t id; (id = idtable_next(&search)) != NO_ID;)
		if (tree->nodes.items[id].parent == parent && tree->nodes.items[id].label == label)
			return id;
	idtable_add(&tree->index, &search, tree->nodes.count);
	vector_push(&tree->nodes, (struct tree_node){ parent, label });
	return tree->nodes.count - 1;
}

uint32_t stack_tree_add(struct stack_tree *tree, uint32_t parent, const struct session *session,
			struct site_stack stack)
{
	if (tree->session != session) {
		tree->session = session;
		tree->site_labels.count = 0;
		vector_extend_to(&tree->site_labels, sites_count(session->sites));
	}
	while (stack.depth) {
		uint32_t site = stack.sites[--stack.depth];
		struct label_range *range = &tree->site_labels.items[site];
		if (!range->known) {
			range->start = tree->labels.count;
			tree->label_site(tree->context, session, sites_at(session->sites, site), &tree->labels);
			range->end = tree->labels.count;
			range->known = true;
		}
		for (uint32_t i = range->start; i < range->end; i++)
			parent = stack_tree_child(tree, parent, tree->labels.items[i]);
	}
	return parent;
}

static uint32_t *first_child_of(const struct tree_walk *walk, uint32_t node)
{
	return &walk->first_child[node == TREE_ROOT ? walk->tree->nodes.count : node];
}

struct tree_walk stack_tree_walk(const struct stack_tree *tree, const uint32_t *ranks)
{
	size_t count = tree->nodes.count, size = (count + 1) * sizeof(uint32_t);
	struct tree_walk walk = { TREE_ROOT, UINT32_MAX, tree, memset(xmalloc(size), 0xff, size), xmalloc(size) };
	auto_free struct sort_item *order = xcalloc(count + 1, sizeof(*order));
	for (size_t node = 0; node < count; node++)
		order[node] = (struct sort_item){ ranks[tree->nodes.items[node].label], .number = node };
	sort_by_key(order, count);
	while (count) {
		uint32_t node = order[--count].number, *first = first_child_of(&walk, tree->nodes.items[node].parent);
		walk.next_sibling[node] = *first;
		*first = node;
	}
	return walk;
}

bool tree_walk_next(struct tree_walk *walk)
{
	uint32_t next = *first_child_of(walk, walk->node);
	walk->depth++;
	for (uint32_t node = walk->node; next == NO_ID && node != TREE_ROOT;
	     node = walk->tree->nodes.items[node].parent) {
		next = walk->next_sibling[node];
		walk->depth--;
	}
	walk->node = next;
	return next != NO_ID;
}

void tree_walk_deinit(struct tree_walk *walk)
{
	free(walk->first_child);
	free(walk->next_sibling);
}

static int compare_keys(const void *a, const void *b)
{
	const struct span *first = *(const struct span *const *)a, *second = *(const struct span *const *)b;
	return memcmp(first->data, second->data, MIN(first->size, second->size)) ?: COMPARE(first->size, second->size);
}

uint32_t *rank_keys(const struct interner *keys)
{
	auto_vector VECTOR(const struct span *) order = { 0 };
	vector_for_each(key, &keys->keys)
		vector_push(&order, key);
	vector_sort(&order, compare_keys);
	uint32_t *ranks = xcalloc(order.count + 1, sizeof(*ranks));
	for (size_t rank = 0; rank < order.count; rank++)
		ranks[order.items[rank] - keys->keys.items] = rank;
	return ranks;
}
