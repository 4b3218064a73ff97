#include "util/elf/kernel_symbols.h"

#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/elf/fields.h"

enum {
	ADDRESS_DIGITS = 16,
	SMALLEST_PAGE = 4096,
};

static struct cursor cursor_of(struct span text)
{
	return cursor_over(text.data, text.size, false);
}

/* A 64-bit kernel lists its own symbols first and in order, so they can be searched where they lie. */
static bool find_ready_lines(struct span kallsyms, struct span *lines)
{
	struct cursor text = cursor_of(kallsyms);
	const uint8_t *previous = text.start;
	*lines = (struct span){ text.start, 0 };
	while (cursor_left(&text)) {
		struct cursor line = fields_line(&text);
		if (cursor_left(&line) <= ADDRESS_DIGITS || line.start[ADDRESS_DIGITS] != ' ')
			return false;
		if (line.end[-1] == ']')
			continue;
		if (line.start != lines->data + lines->size || memcmp(previous, line.start, ADDRESS_DIGITS) > 0)
			return false;
		previous = line.start;
		lines->size = cursor_position(&text);
	}
	return true;
}

static bool belongs_to(const struct kallsyms_line *line, const char *module)
{
	if (!module)
		return !line->module.size;
	return line->module.size == strlen(module) && !memcmp(line->module.data, module, line->module.size);
}

static void rewrite_lines(struct span kallsyms, const char *module, struct outbuf *out)
{
	struct cursor text = cursor_of(kallsyms);
	/* Modules come last, and there may be hundreds to look for. */
	const uint8_t *bracket = module ? memchr(text.start, '[', kallsyms.size) : text.start;
	if (!bracket)
		return;
	const uint8_t *newline = memrchr(text.start, '\n', bracket - text.start);
	text.next = newline ? newline + 1 : text.start;

	auto_vector VECTOR(struct kallsyms_line) lines = { 0 };
	auto_vector VECTOR(struct sort_item) order = { 0 };
	while (cursor_left(&text)) {
		struct kallsyms_line line = kallsyms_next_line(&text);
		if (!line.name.size || line.name.data[0] == '$' || !belongs_to(&line, module))
			continue;
		vector_push(&order, (struct sort_item){ .key = line.address, .number = lines.count });
		vector_push(&lines, line);
	}
	sort_by_key(order.items, order.count);
	vector_for_each(item, &order) {
		const struct kallsyms_line *line = &lines.items[item->number];
		outbuf_hex_zeroes(out, line->address, ADDRESS_DIGITS);
		outbuf_bytes(out, (char[]){ ' ', line->type, ' ' }, 3);
		outbuf_bytes(out, line->name.data, line->name.size);
		if (module)
			outbuf_printf(out, "\t[%s]", module);
		outbuf_char(out, '\n');
	}
}

void kernel_symbols_init(struct kernel_symbols *symbols, struct span kallsyms, const char *module)
{
	*symbols = (struct kernel_symbols){ 0 };
	if (!module && find_ready_lines(kallsyms, &symbols->lines))
		return;
	rewrite_lines(kallsyms, module, &symbols->rewritten);
	symbols->lines = (struct span){ (const uint8_t *)symbols->rewritten.data, symbols->rewritten.size };
}

void kernel_symbols_deinit(struct kernel_symbols *symbols)
{
	outbuf_deinit(&symbols->rewritten);
	intmap_deinit(&symbols->found);
	arena_deinit(&symbols->arena);
	*symbols = (struct kernel_symbols){ 0 };
}

/* A cursor at the start of the line that holds the position. */
static struct cursor line_around(const struct kernel_symbols *symbols, size_t position)
{
	struct cursor text = cursor_of(symbols->lines);
	const uint8_t *newline = memrchr(text.start, '\n', position);
	text.next = newline ? newline + 1 : text.start;
	return text;
}

/* Where the first line with a higher address starts. */
static size_t position_after(const struct kernel_symbols *symbols, uint64_t address)
{
	size_t low = 0, high = symbols->lines.size;
	while (low < high) {
		struct cursor text = line_around(symbols, low + (high - low) / 2);
		size_t start = cursor_position(&text);
		struct cursor line = fields_line(&text);
		if (fields_hex(&line) <= address)
			low = cursor_position(&text);
		else
			high = start;
	}
	return low;
}

static bool is_named(const struct kallsyms_line *line, const char *name)
{
	return line->name.size == strlen(name) && !memcmp(line->name.data, name, line->name.size);
}

const struct symbol *kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address)
{
	/* The list has no sizes: each symbol runs to the next, so the last of several aliases gets the code. */
	uint64_t listed = address - symbols->slide;
	size_t after = position_after(symbols, listed);
	if (!after)
		return NULL;
	struct cursor text = line_around(symbols, after - 1);
	struct kallsyms_line line = kallsyms_next_line(&text);
	uint64_t end = cursor_left(&text) ? kallsyms_next_line(&text).address
					  : ALIGN_UP(line.address, SMALLEST_PAGE) + SMALLEST_PAGE;
	if (listed >= end || !line.name.size || (line.type | 0x20) == 'a' || is_named(&line, "_etext") ||
	    is_named(&line, "_einittext"))
		return NULL;

	LOCK_SCOPE(&symbols->lock);
	struct intmap_entry *entry = intmap_put(&symbols->found, line.address);
	if (!entry->pointer) {
		struct symbol *symbol = entry->pointer = arena_new(&symbols->arena, struct symbol);
		symbol->start = line.address + symbols->slide;
		symbol->size = end - line.address;
		symbol->raw_name = arena_strndup(&symbols->arena, (const char *)line.name.data, line.name.size);
	}
	return entry->pointer;
}

bool kernel_symbols_hidden(const struct kernel_symbols *symbols)
{
	return symbols->lines.size && position_after(symbols, 0) == symbols->lines.size;
}

bool kernel_symbols_address_of(const struct kernel_symbols *symbols, const char *name, uint64_t *address)
{
	for (struct cursor text = cursor_of(symbols->lines); cursor_left(&text);) {
		struct kallsyms_line line = kallsyms_next_line(&text);
		*address = line.address;
		if (is_named(&line, name))
			return true;
	}
	return false;
}

uint64_t kernel_symbols_code_start(const struct kernel_symbols *symbols)
{
	for (struct cursor text = cursor_of(symbols->lines); cursor_left(&text);) {
		struct kallsyms_line line = kallsyms_next_line(&text);
		if ((line.type | 0x20) == 't' || (line.type | 0x20) == 'w')
			return line.address / SMALLEST_PAGE * SMALLEST_PAGE;
	}
	return 0;
}
