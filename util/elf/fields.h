/* Lines of hexadecimal numbers and names, as in kallsyms and JIT maps. These can run to millions. */
#pragma once

#include "util/base/cursor.h"

/* Steps over a line, and gives it without its ending. */
static inline struct cursor fields_line(struct cursor *text)
{
	const uint8_t *newline = memchr(text->next, '\n', cursor_left(text));
	struct cursor line = cursor_slice(text, (newline ?: text->end) - text->next);
	text->next += newline != NULL;
	if (cursor_left(&line) && line.end[-1] == '\r')
		line.end--;
	return line;
}

static inline void fields_skip_blanks(struct cursor *line)
{
	while (line->next < line->end && (*line->next == ' ' || *line->next == '\t'))
		line->next++;
}

/* A number, with or without 0x, and the blanks around it. Anything else fails the cursor. */
static inline uint64_t fields_hex(struct cursor *line)
{
	/* A look-up, because a branch between digits and letters cannot be predicted. Each is its value plus one. */
	static const uint8_t digits[256] = {
		['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ['a'] = 11, 12, 13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16,
	};
	fields_skip_blanks(line);
	if (cursor_left(line) > 2 && line->next[0] == '0' && (line->next[1] | 0x20) == 'x')
		line->next += 2;
	const uint8_t *start = line->next, *next = start;
	uint64_t number = 0;
	for (; next < line->end && digits[*next]; next++)
		number = number << 4 | (digits[*next] - 1U);
	line->next = next;
	fields_skip_blanks(line);
	if (next == start || line->next == next)
		cursor_fail(line);
	return number;
}
