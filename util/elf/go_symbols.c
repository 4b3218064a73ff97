/* Go's runtime keeps the names of all functions for its tracebacks, so they outlast stripping. `go run` strips. */
#include "util/base/cursor.h"
#include "util/elf/symbols.h"

#define GO_1_18_MAGIC 0xfffffff0
#define GO_1_20_MAGIC 0xfffffff1

static struct cursor cursor_at(struct cursor whole, uint64_t position)
{
	cursor_seek(&whole, position);
	return whole;
}

bool symbol_table_read_go(struct symbol_table *table, struct elf_image *code)
{
	struct span bytes = elf_image_contents(code, elf_image_section(code, ".gopclntab"));
	const struct cursor whole = cursor_over(bytes.data, bytes.size, code->swap);
	struct cursor header = whole;
	uint32_t magic = cursor_u32(&header);
	cursor_skip(&header, 4);
	enum {
		FUNCTION_COUNT,
		FILE_COUNT,
		TEXT_START,
		NAMES,
		UNITS,
		FILES,
		PC_TABLES,
		FUNCTIONS,
		WORD_COUNT
	};
	uint64_t words[WORD_COUNT], text;
	for (size_t i = 0; i < WORD_COUNT; i++)
		words[i] = cursor_uint(&header, code->word_size);
	if ((magic != GO_1_18_MAGIC && magic != GO_1_20_MAGIC) || !words[TEXT_START] ||
	    !elf_image_address_to_offset(code, words[TEXT_START], &text))
		return false;

	/* Pairs of where a function starts and where it is described, and then where the last one ends. */
	struct cursor list = cursor_at(whole, words[FUNCTIONS]);
	uint32_t start = cursor_u32(&list);
	for (uint64_t i = 0; i < words[FUNCTION_COUNT] && cursor_ok(&list); i++) {
		struct cursor description = cursor_at(whole, words[FUNCTIONS] + cursor_u32(&list));
		cursor_skip(&description, sizeof(start));
		struct cursor name = cursor_at(whole, words[NAMES] + cursor_u32(&description));
		uint32_t end = cursor_u32(&list);
		if (end > start && cursor_ok(&description) && cursor_left(&name))
			symbol_table_add(table, text + start, end - start, cursor_string(&name));
		start = end;
	}
	symbol_table_seal(table);
	return true;
}
