#include "util/dwarf/statement.h"

#include "util/base/hash.h"
#include "util/base/text.h"

static const char *without_leading_dots(const char *path)
{
	for (const char *rest; (rest = text_after(path, "./") ?: text_after(path, "../"));)
		path = rest;
	return path;
}

bool source_path_matches(const char *a, const char *b)
{
	if (!a || !b)
		return false;
	a = without_leading_dots(a);
	b = without_leading_dots(b);
	const char *longer = strlen(a) < strlen(b) ? b : a, *shorter = longer == a ? b : a;
	const char *tail = longer + strlen(longer) - strlen(shorter);
	return text_equal(tail, shorter) && (tail == longer || tail[-1] == '/');
}

/* NULL if another compiler built the function. */
static const char *gcc_options(Dwarf_Die *function)
{
	Dwarf_Die unit;
	return text_after(die_string(dwarf_diecu(function, &unit, NULL, NULL), DW_AT_producer) ?: "", "GNU ");
}

/* Optimising gcc marks exactly where each statement starts. Other tables mark each return to a line as well. */
static bool is_optimized_by_gcc(Dwarf_Die *function)
{
	const char *level = NULL;
	for (const char *option = gcc_options(function) ?: ""; (option = strstr(option, " -O")); option++)
		level = option + 3;
	return level && *level != '0';
}

/* --- Whose line it is --- */

struct candidate {
	struct instance instance;
	const char *file;
	int first_line, last_line_seen;
	bool is_closure;
};

typedef VECTOR(struct candidate) candidate_vector;

static void list_candidates(struct dwarf_search *debug, Dwarf_Die *function, const char *file,
			    candidate_vector *candidates)
{
	auto_vector instance_vector instances = { 0 };
	instances_in_function(function, &instances);
	vector_for_each(instance, &instances) {
		const char *name = dwarf_diename(&instance->die) ?: "",
			   *own_file = dwarf_search_declaring_file(debug, &instance->die);
		bool is_closure = text_after(name, "operator()") || text_after(name, "{closure");
		if (!instance->depth || !file || source_path_matches(own_file, file))
			vector_push(candidates,
				    (struct candidate){ *instance, own_file, die_declaring_line(&instance->die),
							.is_closure = is_closure });
	}
}

/* 0 inside the instance. A statement without code of its own can lie at its edge, or just outside. */
static uint64_t distance_to(struct instance *instance, struct code_point point)
{
	bool at_entry = point.address == instance->entry.address;
	if (at_entry && instance->entry.view != LAST_VIEW)
		return point.view >= instance->entry.view ? 0 : 2;
	uint64_t nearest = UINT64_MAX;
	Dwarf_Addr base, low, high;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(&instance->die, next, &base, &low, &high)) > 0;)
		nearest = MIN(nearest, point.address < low    ? (low - point.address) * 2
				       : point.address < high ? 0
							      : (point.address - high) * 2 + 1);
	return nearest;
}

/*
 * The ranges of inlined code leave out statements that have no instructions, so the source decides: the line belongs
 * to the last function declared above it, and to the nearest copy of that.
 */
static struct candidate *find_owner(const candidate_vector *candidates, const struct statement *statement)
{
	struct candidate *best = NULL;
	uint64_t best_distance = 0;
	vector_for_each(candidate, candidates) {
		if (candidate->first_line > statement->line || (best && candidate->first_line < best->first_line) ||
		    !source_path_matches(candidate->file, statement->file))
			continue;
		uint64_t distance = distance_to(&candidate->instance, statement->point);
		if (candidate->is_closure && distance)
			continue;
		if (!best || candidate->first_line > best->first_line || distance <= best_distance) {
			best = candidate;
			best_distance = distance;
		}
	}
	return best ?: candidates->items;
}

/* --- Statements --- */

static struct statement statement_of(struct line_table *table, const struct line_row *row, unsigned view)
{
	return (struct statement){
		{ row->address, view }, line_table_path(table, row->file), (int)(row->line & INT_MAX / 2), row->column
	};
}

/* Appends the statements of `file`, or of any, that start in a range of addresses. */
static void read_range(struct line_table *table, uint64_t low, uint64_t high, const char *file,
		       statement_vector *statements)
{
	const struct line_row *rows;
	size_t count = line_table_rows_from(table, low, &rows);
	for (size_t i = 0, view = 0; i < count && rows[i].address < high; i++) {
		view = i && rows[i].address == rows[i - 1].address ? view + 1 : 0;
		if (rows[i].is_statement && rows[i].line &&
		    (!file || source_path_matches(line_table_path(table, rows[i].file), file)))
			vector_push(statements, statement_of(table, &rows[i], view));
	}
}

void statements_in_function(struct dwarf_search *debug, Dwarf_Die *function, const char *file,
			    statement_vector *statements)
{
	struct line_table *table = dwarf_search_lines(debug, function);
	auto_vector statement_vector all = { 0 };
	Dwarf_Addr base, low, high;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(function, next, &base, &low, &high)) > 0;)
		read_range(table, low, high, file, &all);
	auto_vector candidate_vector candidates = { 0 };
	list_candidates(debug, function, file, &candidates);
	if (!all.count || !candidates.count)
		return;
	bool marks_copies = is_optimized_by_gcc(function), is_gcc = gcc_options(function);
	CLEANUP(intmap_deinit) struct intmap first_columns = { 0 };
	vector_for_each(statement, &all) {
		struct candidate *owner = find_owner(&candidates, statement);
		struct intmap_entry *first =
			intmap_put(&first_columns, (uint64_t)(owner - candidates.items) << 32 | statement->line);
		uint64_t column = (uint64_t)(unsigned)statement->column + 1;
		bool is_copy = marks_copies && first->number == column && owner->last_line_seen != statement->line;
		statement->owner = owner->instance;
		statement->may_be_copy = !is_gcc && first->number == column;
		if (!first->number || is_copy || statement->may_be_copy)
			vector_push(statements, *statement);
		first->number = first->number ?: column;
		owner->last_line_seen = statement->line;
	}
}

static bool overlaps(Dwarf_Die *function, const void *context)
{
	const range_index *wanted = context;
	Dwarf_Addr base, low, high;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(function, next, &base, &low, &high)) > 0;) {
		size_t before_end = count_at_most(wanted->items, wanted->count, start, high - 1);
		if (high > low && before_end && wanted->items[before_end - 1].end > low)
			return true;
	}
	return false;
}

void statements_in_unit(struct dwarf_search *debug, Dwarf_Die *unit, const char *file, int first, int last,
			statement_vector *statements)
{
	struct line_table *table = dwarf_search_lines(debug, unit);
	auto_vector range_index wanted = { 0 };
	vector_for_each(row, &table->rows)
		if ((int64_t)row->line >= first && (int64_t)row->line <= last && row->is_statement &&
		    source_path_matches(line_table_path(table, row->file), file))
			range_index_add(&wanted, row->address, row->address + 1, 0);
	range_index_seal(&wanted);
	auto_vector instance_vector functions = { 0 };
	if (wanted.count)
		instances_in_unit(unit, false, overlaps, &wanted, &functions);
	vector_for_each(function, &functions) {
		auto_vector statement_vector all = { 0 };
		statements_in_function(debug, &function->die, file, &all);
		vector_for_each(statement, &all)
			if (statement->line >= first && statement->line <= last)
				vector_push(statements, *statement);
	}
}

void statements_at(struct dwarf_search *debug, Dwarf_Die *function, uint64_t address, statement_vector *statements)
{
	auto_vector candidate_vector candidates = { 0 };
	list_candidates(debug, function, NULL, &candidates);
	size_t first = statements->count;
	if (candidates.count)
		read_range(dwarf_search_lines(debug, function), address, address + 1, NULL, statements);
	for (size_t i = first; i < statements->count; i++)
		statements->items[i].owner = find_owner(&candidates, &statements->items[i])->instance;
}

uint64_t function_body_start(struct dwarf_search *debug, Dwarf_Die *function, uint64_t entry)
{
	const struct line_row *rows;
	size_t count = line_table_rows_from(dwarf_search_lines(debug, function), entry, &rows);
	uint64_t second = 0;
	for (size_t i = 0; i < count && dwarf_haspc(function, rows[i].address) > 0; i++) {
		if (rows[i].ends_prologue)
			return rows[i].address;
		if (!second && rows[i].address > entry)
			second = rows[i].address;
	}
	/* gcc does not mark the end. Unless it optimises, the whole prologue is the first row. */
	return is_optimized_by_gcc(function) ? 0 : second;
}
