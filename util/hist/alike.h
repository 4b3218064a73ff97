/*
 * Entries differ by address, but a call tree usually tells only functions apart. Adding up the entries that a tree
 * would show alike leaves it several times fewer stacks to walk.
 */
#pragma once

#include "util/hist/hist.h"

/* Some entries, with one of them to stand for all. */
struct alike_entries {
	uint32_t example;
	uint64_t period, samples;
};

/* What one thread has added up. A zeroed one is empty. */
struct alike_table {
	VECTOR(struct alike_entries) items;
	struct interner keys;
	id_vector scratch;
};

/*
 * By site, for the caller to free: equal where sites agree in label and in any wanted place, as do the functions
 * inlined at them. `label_of` is by location.
 */
uint32_t *alike_classify_sites(const struct hist *hist, const uint32_t *label_of, uint32_t label_count,
			       const bool *place_wanted);
void alike_table_add(struct alike_table *table, const struct hist *hist, const uint32_t *site_classes, uint32_t entry);
void alike_table_deinit(struct alike_table *table);
