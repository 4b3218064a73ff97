#include "util/hist/alike.h"

uint32_t *alike_classify_sites(const struct hist *hist, const uint32_t *label_of, uint32_t label_count,
			       const bool *place_wanted)
{
	const struct catalog *catalog = hist->catalog;
	const uint32_t *starts = hist->options.inlines ? catalog->levels_start : NULL;
	uint32_t *classes = xmemdup(label_of, catalog->location_count * sizeof(*classes));
	CLEANUP(interner_deinit) struct interner others = { 0 }; /* the classes that are more than a label */
	for (uint32_t id = 0; id < catalog->location_count; id++) {
		uint32_t place = hist->place_of[id],
			 marks = catalog->marks && id < catalog->site_count ? catalog->marks[id] : 0;
		if (!place_wanted[place] && !marks)
			continue;
		const uint32_t key[] = { NO_ID, label_of[id], place_wanted[place] ? place : NO_ID, marks };
		classes[id] = label_count + interner_add(&others, key, sizeof(key));
	}
	auto_vector id_vector chain = { 0 };
	for (uint32_t site = 0; starts && site < catalog->site_count; site++) {
		if (starts[site] == starts[site + 1])
			continue;
		chain.count = 0;
		vector_push(&chain, classes[site]);
		vector_append(&chain, classes + starts[site], starts[site + 1] - starts[site]);
		classes[site] = label_count + interner_add(&others, chain.items, chain.count * sizeof(*chain.items));
	}
	return classes;
}

void alike_table_add(struct alike_table *table, const struct hist *hist, const uint32_t *site_classes, uint32_t entry)
{
	const struct profile_entry *added = &hist->catalog->profile->entries.items[entry];
	vector_reserve(&table->scratch, added->depth + 2);
	uint32_t *key = table->scratch.items;
	key[0] = hist->group_of[entry];
	key[1] = site_classes[added->site];
	for (uint32_t i = 0; i < added->depth; i++)
		key[i + 2] = site_classes[added->stack[i]];
	uint32_t id = interner_add(&table->keys, key, (added->depth + 2) * sizeof(*key));
	if (id == table->items.count)
		vector_push(&table->items, (struct alike_entries){ entry });
	table->items.items[id].period += added->period;
	table->items.items[id].samples += added->samples;
}

void alike_table_deinit(struct alike_table *table)
{
	vector_deinit(&table->items);
	interner_deinit(&table->keys);
	vector_deinit(&table->scratch);
}
