/*
 * gcc marks each entry with a row at the position of the function's name. It marks the second half of a split function
 * so too, but there another statement follows.
 */
#include "util/dwarf/entries.h"

#include "util/base/hash.h"
#include "util/dwarf/lines.h"

struct entry_search {
	struct line_table table;
	struct intmap claimed; /* the marks whose copies are known */
	instance_vector *instances;
};

static void entry_search_deinit(struct entry_search *search)
{
	line_table_deinit(&search->table);
	intmap_deinit(&search->claimed);
}

static bool is_same_statement(const struct line_row *a, const struct line_row *b)
{
	return a->line == b->line && a->column == b->column && a->is_statement && b->is_statement;
}

/* The mark at the entry on record, if a statement follows it there. */
static const struct line_row *known_mark(struct entry_search *search, struct instance *instance)
{
	struct line_row name = { .line = die_declaring_line(&instance->die),
				 .column = die_number(&instance->die, DW_AT_decl_column, 0),
				 .is_statement = true };
	const struct line_row *rows;
	size_t count = line_table_rows_from(&search->table, instance->entry.address, &rows);
	for (size_t i = instance->entry.view == LAST_VIEW ? 0 : instance->entry.view;
	     i + 1 < count && rows[i + 1].address == instance->entry.address; i++)
		if (is_same_statement(&rows[i], &name))
			return &rows[i];
	return NULL;
}

static void claim_marks(struct entry_search *search, struct instance instance, bool in_empty_ranges)
{
	const struct line_row *mark = known_mark(search, &instance), *rows;
	Dwarf_Addr base, low, high;
	for (ptrdiff_t next = 0; mark && (next = dwarf_ranges(&instance.die, next, &base, &low, &high)) > 0;) {
		size_t count = (low == high) == in_empty_ranges ? line_table_rows_from(&search->table, low, &rows) : 0;
		for (size_t i = 0, view = 0; i + 1 < count && rows[i].address < MAX(high, low + 1); i++) {
			view = i && rows[i].address == rows[i - 1].address ? view + 1 : 0;
			instance.entry = (struct code_point){ rows[i].address, view };
			if (is_same_statement(&rows[i], mark) && is_same_statement(&rows[i + 1], mark + 1) &&
			    !intmap_put(&search->claimed, (uintptr_t)&rows[i])->number++)
				vector_push(search->instances, instance);
		}
	}
}

static bool may_have_more_entries(struct instance *instance)
{
	return instance->depth && !instance->is_rest && !instance->entry_is_a_guess &&
	       dwarf_hasattr(&instance->die, DW_AT_ranges);
}

void instances_add_entries(struct debug_file *file, Dwarf_Die *unit, instance_vector *instances, size_t first)
{
	size_t end = instances->count, start = first;
	while (start < end && !may_have_more_entries(&instances->items[start]))
		start++;
	CLEANUP(entry_search_deinit) struct entry_search search = { .instances = instances };
	if (start == end || error_discard(line_table_read(&search.table, file, unit)))
		return;
	for (size_t i = first; i < end; i++) {
		const struct line_row *mark = known_mark(&search, &instances->items[i]);
		if (mark)
			intmap_put(&search.claimed, (uintptr_t)mark)->number = true;
	}
	/* Where another copy's instruction comes right after a mark, the mark's own copy has an empty range. */
	for (int in_empty_ranges = 1; in_empty_ranges >= 0; in_empty_ranges--)
		for (size_t i = start; i < end; i++)
			if (may_have_more_entries(&instances->items[i]))
				claim_marks(&search, instances->items[i], in_empty_ranges);
}
