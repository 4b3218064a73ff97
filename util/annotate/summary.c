/* A function's time by inlined callee and call site. Copies of one call, as an unrolled loop has, count together. */
#include "util/annotate/annotation.h"
#include "util/base/memory.h"
#include "util/base/outbuf.h"

struct call_site {
	struct annotation_callee callee;
	uint32_t parent;
	uint32_t first_child, next_sibling; /* 0 for none: the root is nobody's child */
};

typedef VECTOR(struct call_site) call_site_vector;

/* Parents come before their children, in instances and so in sites. */
static void group_instances(const struct annotation *annotation, call_site_vector *sites, uint32_t *site_of)
{
	CLEANUP(interner_deinit) struct interner keys = { 0 };
	CLEANUP(outbuf_deinit) struct outbuf key = { 0 };
	for (uint32_t i = 0; i < annotation->instances.count; i++) {
		const struct inline_instance *instance = &annotation->instances.items[i];
		uint32_t parent = i ? site_of[instance->parent] : NO_ID;
		key.size = 0;
		outbuf_printf(&key, "%u %u %s\n%s", parent, instance->call_line, instance->function,
			      instance->call_file ?: "");
		site_of[i] = interner_add(&keys, key.data, key.size);
		if (site_of[i] == sites->count)
			vector_push(sites, (struct call_site){ .callee.instance = i, .parent = parent });
	}
}

static int compare_cheapest_first(const void *left, const void *right)
{
	const struct annotation_callee *a = &(*(struct call_site *const *)left)->callee;
	const struct annotation_callee *b = &(*(struct call_site *const *)right)->callee;
	return COMPARE(a->total.period, b->total.period) ?: COMPARE(b->instance, a->instance);
}

static void link_children(call_site_vector *sites)
{
	auto_vector VECTOR(struct call_site *) sampled = { 0 };
	for (size_t i = 1; i < sites->count; i++)
		if (sites->items[i].callee.total.samples)
			vector_push(&sampled, &sites->items[i]);
	vector_sort(&sampled, compare_cheapest_first);
	for (size_t i = 0; i < sampled.count; i++) {
		struct call_site *site = sampled.items[i], *parent = &sites->items[site->parent];
		site->next_sibling = parent->first_child;
		parent->first_child = site - sites->items;
	}
}

static uint32_t next_in_preorder(const struct call_site *sites, uint32_t index)
{
	if (sites[index].first_child)
		return sites[index].first_child;
	while (index && !sites[index].next_sibling)
		index = sites[index].parent;
	return sites[index].next_sibling;
}

void annotation_summarize(struct annotation *annotation)
{
	auto_vector call_site_vector sites = { 0 };
	auto_free uint32_t *site_of = xcalloc(annotation->instances.count, sizeof(*site_of));
	group_instances(annotation, &sites, site_of);
	vector_for_each(instruction, &annotation->instructions)
		annotation_count_add(&sites.items[site_of[instruction->instance]].callee.self, instruction->count);
	for (size_t i = sites.count; i--;) {
		struct call_site *site = &sites.items[i];
		annotation_count_add(&site->callee.total, site->callee.self);
		if (i)
			annotation_count_add(&sites.items[site->parent].callee.total, site->callee.total);
	}
	link_children(&sites);

	annotation->summary.count = 0;
	uint32_t index = 0;
	do
		vector_push(&annotation->summary, sites.items[index].callee);
	while ((index = next_in_preorder(sites.items, index)));
}

static int compare_costliest_line_first(const void *left, const void *right)
{
	const struct annotation_line *a = left, *b = right;
	return COMPARE(b->count.period, a->count.period) ?: strcmp(a->file, b->file) ?: COMPARE(a->line, b->line);
}

void annotation_lines(const struct annotation *annotation, annotation_line_vector *lines)
{
	CLEANUP(interner_deinit) struct interner keys = { 0 };
	vector_for_each(instruction, &annotation->instructions) {
		if (!instruction->count.samples || !instruction->file)
			continue;
		auto_free char *key = xasprintf("%u %s", instruction->line, instruction->file);
		uint32_t index = interner_add(&keys, key, strlen(key));
		if (index == lines->count)
			vector_push(lines, (struct annotation_line){ instruction->file, instruction->line });
		annotation_count_add(&lines->items[index].count, instruction->count);
	}
	vector_sort(lines, compare_costliest_line_first);
}
