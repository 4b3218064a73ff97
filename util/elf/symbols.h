/* The symbols of one binary by offset, with one name for each place. */
#pragma once

#include "util/base/arena.h"
#include "util/elf/binary.h"
#include "util/elf/image.h"
#include "util/elf/ranges.h"

/* A zeroed table is empty. Add symbols, seal it, and then search it. */
struct symbol_table {
	VECTOR(struct symbol) symbols;
	range_index index;
	struct arena names; /* those that lie in no file */
};

/* Where symbols overlap, the one added last names the place. */
static inline void symbol_table_add(struct symbol_table *table, uint64_t start, uint64_t size, const char *name)
{
	range_index_add(&table->index, start, start + size, table->symbols.count);
	vector_push(&table->symbols, (struct symbol){ .start = start, .size = size, .raw_name = name });
}

static inline void symbol_table_seal(struct symbol_table *table)
{
	range_index_seal(&table->index);
}

static inline const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t offset)
{
	const struct range *range = range_index_find(&table->index, offset);
	return range ? &table->symbols.items[range->value] : NULL;
}

static inline void symbol_table_deinit(struct symbol_table *table)
{
	vector_deinit(&table->symbols);
	vector_deinit(&table->index);
	arena_deinit(&table->names);
}

/* Where a binary's ELF symbols are, and how their addresses become offsets. */
struct symbol_source {
	struct elf_image *code;	 /* the file that ran */
	struct elf_image *names; /* the file with its .symtab, or NULL */
	bool names_are_partial;	 /* MiniDebugInfo leaves out what .dynsym has */
	bool by_address;	 /* offsets are addresses plus `slide`, not places in the file */
	uint64_t slide;
};

void symbol_table_read_elf(struct symbol_table *table, const struct symbol_source *source);
/* Adds the functions of a Go program. False if it is none. */
bool symbol_table_read_go(struct symbol_table *table, struct elf_image *code);
