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

/* --- The line table, which libdw sorts by address --- */

struct rows {
	Dwarf_Lines *lines;
	size_t count;
	Dwarf_Die unit;
};

static struct rows rows_around(Dwarf_Die *die)
{
	struct rows rows = { 0 };
	if (!dwarf_diecu(die, &rows.unit, NULL, NULL) || dwarf_getsrclines(&rows.unit, &rows.lines, &rows.count))
		rows.count = 0;
	return rows;
}

static uint64_t row_address(const struct rows *rows, size_t index)
{
	Dwarf_Addr address = UINT64_MAX;
	if (index < rows->count)
		dwarf_lineaddr(dwarf_onesrcline(rows->lines, index), &address);
	return address;
}

static bool row_flag(const struct rows *rows, size_t index, int (*read)(Dwarf_Line *, bool *))
{
	bool flag = false;
	read(dwarf_onesrcline(rows->lines, index), &flag);
	return flag;
}

static size_t first_row_from(const struct rows *rows, uint64_t address)
{
	size_t low = 0;
	for (size_t high = rows->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (row_address(rows, middle) < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct statement read_row(const struct rows *rows, size_t index)
{
	Dwarf_Line *row = dwarf_onesrcline(rows->lines, index);
	struct statement statement = { .point.address = row_address(rows, index),
				       .file = dwarf_linesrc(row, NULL, NULL) };
	dwarf_lineno(row, &statement.line);
	dwarf_linecol(row, &statement.column);
	return statement;
}

static bool starts_statement(const struct rows *rows, size_t index)
{
	return row_flag(rows, index, dwarf_linebeginstatement) && !row_flag(rows, index, dwarf_lineendsequence);
}

/* Optimising gcc marks exactly where each statement starts. Other tables mark each return to a line as well. */
static bool is_optimized_by_gcc(Dwarf_Die *unit)
{
	const char *producer = die_string(unit, DW_AT_producer), *level = NULL;
	if (!producer || !text_after(producer, "GNU "))
		return false;
	for (const char *option = producer; (option = strstr(option, " -O")); option++)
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

static void list_candidates(Dwarf_Die *function, const char *file, candidate_vector *candidates)
{
	auto_vector instance_vector instances = { 0 };
	instances_in_function(function, &instances);
	vector_for_each(instance, &instances) {
		const char *name = dwarf_diename(&instance->die) ?: "", *own_file = die_declaring_file(&instance->die);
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

/* Appends the statements of `file`, or of any, that start in a range of addresses. */
static void read_range(const struct rows *rows, uint64_t low, uint64_t high, const char *file,
		       statement_vector *statements)
{
	unsigned view = 0;
	uint64_t previous = low;
	for (size_t i = first_row_from(rows, low); row_address(rows, i) < high; i++) {
		struct statement statement = read_row(rows, i);
		if (statement.point.address != previous)
			view = 0;
		previous = statement.point.address;
		statement.point.view = view;
		view += !row_flag(rows, i, dwarf_lineendsequence);
		if (starts_statement(rows, i) && statement.line > 0 &&
		    (!file || source_path_matches(statement.file, file)))
			vector_push(statements, statement);
	}
}

void statements_in_function(Dwarf_Die *function, const char *file, statement_vector *statements)
{
	struct rows rows = rows_around(function);
	auto_vector statement_vector all = { 0 };
	Dwarf_Addr base, low, high;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(function, next, &base, &low, &high)) > 0;)
		read_range(&rows, low, high, file, &all);
	auto_vector candidate_vector candidates = { 0 };
	list_candidates(function, file, &candidates);
	if (!all.count || !candidates.count)
		return;
	bool marks_copies = is_optimized_by_gcc(&rows.unit);
	CLEANUP(intmap_deinit) struct intmap first_columns = { 0 };
	vector_for_each(statement, &all) {
		struct candidate *owner = find_owner(&candidates, statement);
		struct intmap_entry *first =
			intmap_put(&first_columns, (uint64_t)(owner - candidates.items) << 32 | statement->line);
		uint64_t column = (uint64_t)(unsigned)statement->column + 1;
		bool is_copy = marks_copies && first->number == column && owner->last_line_seen != statement->line;
		statement->owner = owner->instance;
		if (!first->number || is_copy)
			vector_push(statements, *statement);
		first->number = first->number ?: column;
		owner->last_line_seen = statement->line;
	}
}

struct wanted_addresses {
	VECTOR(struct wanted_address { uint64_t address; }) sorted;
};

static bool holds_a_wanted_address(Dwarf_Die *function, const void *context)
{
	const struct wanted_addresses *wanted = context;
	Dwarf_Addr base, low, high;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(function, next, &base, &low, &high)) > 0;) {
		size_t before_end = count_at_most(wanted->sorted.items, wanted->sorted.count, address, high - 1);
		if (high > low && before_end && wanted->sorted.items[before_end - 1].address >= low)
			return true;
	}
	return false;
}

void statements_in_unit(Dwarf_Die *unit, const char *file, int first, int last, statement_vector *statements)
{
	struct rows rows = rows_around(unit);
	auto_vector struct wanted_addresses wanted = { 0 };
	for (size_t i = 0; i < rows.count; i++) {
		struct statement row = read_row(&rows, i);
		if (row.line >= first && row.line <= last && starts_statement(&rows, i) &&
		    source_path_matches(row.file, file))
			vector_push(&wanted.sorted, (struct wanted_address){ row.point.address });
	}
	auto_vector instance_vector functions = { 0 };
	if (wanted.sorted.count)
		instances_in_unit(unit, false, holds_a_wanted_address, &wanted, &functions);
	vector_for_each(function, &functions) {
		auto_vector statement_vector all = { 0 };
		statements_in_function(&function->die, file, &all);
		vector_for_each(statement, &all)
			if (statement->line >= first && statement->line <= last)
				vector_push(statements, *statement);
	}
}

void statements_at(Dwarf_Die *function, uint64_t address, statement_vector *statements)
{
	struct rows rows = rows_around(function);
	auto_vector candidate_vector candidates = { 0 };
	list_candidates(function, NULL, &candidates);
	size_t first = statements->count, after = first_row_from(&rows, address + 1);
	if (!after || !candidates.count)
		return;
	read_range(&rows, address, address + 1, NULL, statements);
	if (statements->count == first)
		vector_push(statements, read_row(&rows, after - 1));
	for (size_t i = first; i < statements->count; i++)
		statements->items[i].owner = find_owner(&candidates, &statements->items[i])->instance;
}

uint64_t function_body_start(Dwarf_Die *function, uint64_t entry)
{
	struct rows rows = rows_around(function);
	uint64_t second = 0;
	for (size_t i = first_row_from(&rows, entry); i < rows.count; i++) {
		uint64_t address = row_address(&rows, i);
		if (dwarf_haspc(function, address) <= 0)
			break;
		if (row_flag(&rows, i, dwarf_lineprologueend))
			return address;
		if (!second && address > entry)
			second = address;
	}
	/* gcc does not mark the end. Unless it optimises, the whole prologue is the first row. */
	return is_optimized_by_gcc(&rows.unit) ? 0 : second;
}
