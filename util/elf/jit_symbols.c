#include "util/elf/jit_symbols.h"

#include "util/base/file.h"
#include "util/base/parallel.h"
#include "util/elf/fields.h"

/* How long a name that was found is trusted without looking for newer lines. */
#define FRESH_FOR (100 * NSEC_PER_MSEC)

enum {
	LARGEST_MAP = 1 << 30
};

static void parse_new_lines(struct jit_symbols *symbols)
{
	struct cursor lines = cursor_over(symbols->text.data, symbols->text.size, false);
	cursor_seek(&lines, symbols->parsed);
	/* The JIT may be in the middle of a line. */
	while (symbols->growing_path && cursor_left(&lines) && lines.end[-1] != '\n')
		lines.end--;
	if (!cursor_left(&lines))
		return;
	while (cursor_left(&lines)) {
		struct cursor line = fields_line(&lines);
		uint64_t start = fields_hex(&line), size = fields_hex(&line);
		if (!cursor_left(&line))
			continue;
		struct symbol *symbol = arena_new(&symbols->arena, struct symbol);
		symbol->start = start;
		symbol->size = size;
		symbol->raw_name = arena_strndup(&symbols->arena, (const char *)line.next, cursor_left(&line));
		range_index_add(&symbols->index, start, start + size, symbols->symbols.count);
		vector_push(&symbols->symbols, symbol);
	}
	symbols->parsed = cursor_position(&lines);
	range_index_seal(&symbols->index);
}

static struct error *read_new_lines(struct jit_symbols *symbols, const char *path)
{
	auto_close int fd = -1;
	struct stat status;
	symbols->last_read = monotonic_nanoseconds();
	TRY(file_open_regular(path, &fd, &status));
	if (status.st_size > LARGEST_MAP)
		return error_new("%s is larger than 1 GiB", path);
	off_t known = (off_t)symbols->text.size;
	if (status.st_size > known && lseek(fd, known, SEEK_SET) == known) {
		size_t wanted = status.st_size - known;
		ssize_t got = read_all(fd, outbuf_reserve(&symbols->text, wanted), wanted);
		symbols->text.size += MAX(got, 0);
		parse_new_lines(symbols);
	}
	return NULL;
}

struct error *jit_symbols_read(struct jit_symbols *symbols, const char *path, bool is_growing)
{
	symbols->growing_path = is_growing ? xstrdup(path) : NULL;
	return read_new_lines(symbols, path);
}

void jit_symbols_deinit(struct jit_symbols *symbols)
{
	outbuf_deinit(&symbols->text);
	vector_deinit(&symbols->symbols);
	vector_deinit(&symbols->index);
	arena_deinit(&symbols->arena);
	free(symbols->growing_path);
}

const struct symbol *jit_symbols_find(struct jit_symbols *symbols, uint64_t address)
{
	LOCK_SCOPE(&symbols->lock);
	const struct range *range = range_index_find(&symbols->index, address);
	if (symbols->growing_path && (!range || monotonic_nanoseconds() - symbols->last_read > FRESH_FOR)) {
		error_discard(read_new_lines(symbols, symbols->growing_path));
		range = range_index_find(&symbols->index, address);
	}
	return range ? symbols->symbols.items[range->value] : NULL;
}
