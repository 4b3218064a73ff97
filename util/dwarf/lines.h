/*
 * One unit's line table. It is not read through libdw, which sorts all rows into one list: there the rows of discarded
 * functions, which linkers leave at address 0, mix with those of real code. This is also several times quicker.
 */
#pragma once

#include "util/base/arena.h"
#include "util/dwarf/file.h"

struct line_row {
	uint64_t address;
	uint32_t line;
	uint32_t file : 20, column : 10; /* columns wrap around */
	uint32_t is_statement : 1, ends_prologue : 1;
};

struct line_file {
	const char *directory, *name;
	const char *path; /* joined on first use */
};

/* A zeroed table is empty. */
struct line_table {
	VECTOR(struct line_row) rows;
	VECTOR(size_t) sequence_ends; /* each sequence is a run of rising rows */
	range_index sequences;
	VECTOR(struct line_file) files;
	const char *build_directory;
	struct arena paths;
};

/* Keeps what is sound of a damaged table. */
struct error *line_table_read(struct line_table *table, struct debug_file *file, Dwarf_Die *unit) MUST_CHECK;
void line_table_deinit(struct line_table *table);

/* The rows from the address to the end of its sequence, or none. */
size_t line_table_rows_from(const struct line_table *table, uint64_t address, const struct line_row **rows);

/* Each gives NULL if there is none. */
const struct line_row *line_table_find(const struct line_table *table, uint64_t address);
const char *line_table_path(struct line_table *table, uint64_t file);
