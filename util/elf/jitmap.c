/* The text files in which a JIT names the code that it makes. It reuses addresses, so later lines win. */
#include "util/elf/fields.h"
#include "util/elf/symbols.h"

void symbol_table_read_jit_map(struct symbol_table *table, struct span text)
{
	struct cursor lines = cursor_over(text.data, text.size, false);
	while (cursor_left(&lines)) {
		struct cursor line = fields_line(&lines);
		uint64_t start = fields_hex(&line), size = fields_hex(&line);
		if (cursor_left(&line))
			symbol_table_add(table, start, size,
					 arena_strndup(&table->names, (const char *)line.next, cursor_left(&line)));
	}
	symbol_table_seal(table);
}
