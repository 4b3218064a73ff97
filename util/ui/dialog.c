#include "util/ui/dialog.h"

#include "util/base/text.h"

enum {
	BORDER = 2, /* columns on each side */
	LONGEST_ANSWER = 256,
};

/* Gives the number of lines that fit. No line is highlighted if `selected` is past the end. */
static size_t draw_list(struct backdrop backdrop, const char *title, char *const *lines, size_t count, size_t *top,
			size_t selected)
{
	int width = screen_text_width(title) + 2;
	for (size_t i = 0; i < count; i++) {
		int line_width = screen_text_width(lines[i]);
		width = MAX(width, line_width);
	}
	width = MIN(width, screen_width() - 2 * BORDER);
	int height = (int)MIN(count, (size_t)MAX(screen_height() - 2, 1));
	int y = MAX((screen_height() - height) / 2, 1), x = (screen_width() - width) / 2;
	*top = selected < count ? screen_scroll(*top, selected, height) : MIN(*top, count - height);
	backdrop.draw(backdrop.context);
	screen_box(y - 1, x - BORDER, height + 2, width + 2 * BORDER);
	auto_free char *caption = xasprintf(" %s ", title);
	screen_write(y - 1, x, MIN(screen_text_width(caption), width), STYLE_HEADING, caption);
	for (int i = 0; i < height && *top + i < count; i++)
		screen_write_name(y + i, x, width, *top + i == selected ? STYLE_SELECTED : STYLE_PLAIN,
				  lines[*top + i]);
	return height;
}

int dialog_choose(struct backdrop backdrop, const char *title, char *const *items, size_t count, size_t first)
{
	for (size_t selected = first, top = 0;;) {
		size_t height = draw_list(backdrop, title, items, count, &top, selected);
		int key = screen_read_key(0);
		if (key == KEY_ENTER || key == KEY_RIGHT)
			return (int)selected;
		if (key == KEY_ESCAPE || key == KEY_LEFT)
			return DIALOG_BACK;
		if (key == KEY_QUIT || key == 'q')
			return DIALOG_QUIT;
		screen_navigate(key, &selected, count, height);
	}
}

/* Breaks lines anywhere, since names have few spaces. A byte never takes more than a column. */
static void wrap(const char *text, size_t width, string_vector *lines)
{
	while (*text) {
		size_t length = strcspn(text, "\n");
		if (length > width)
			length = text_printable_prefix(text, width);
		length += !length && *text != '\n';
		vector_push(lines, xstrndup(text, length));
		text += length + (text[length] == '\n');
	}
}

void dialog_show(struct backdrop backdrop, const char *title, const char *text)
{
	for (size_t top = 0;;) {
		CLEANUP(string_vector_deinit) string_vector lines = { 0 };
		wrap(text, MAX(screen_width() - 2 * BORDER, 4), &lines);
		size_t height = draw_list(backdrop, title, lines.items, lines.count, &top, SIZE_MAX);
		int key = screen_read_key(0);
		if (key != KEY_REDRAW && !screen_navigate(key, &top, lines.count, height))
			return;
	}
}

char *dialog_ask(struct backdrop backdrop, const char *prompt)
{
	CLEANUP(outbuf_deinit) struct outbuf answer = { 0 };
	for (;;) {
		auto_free char *typed = text_printable(outbuf_cstring(&answer));
		auto_free char *line = xasprintf("%s%s_", prompt, typed);
		backdrop.draw(backdrop.context);
		screen_write(screen_height() - 1, 0, screen_width(), STYLE_SELECTED, line);
		int key = screen_read_key(0);
		if (key == KEY_ENTER)
			return outbuf_take(&answer);
		if (key == KEY_ESCAPE || key == KEY_QUIT)
			return NULL;
		if (key == KEY_BACKSPACE) {
			while (answer.size && (answer.data[--answer.size] & 0xc0) == 0x80)
				continue;
		} else if (key >= ' ' && key < KEY_UP && answer.size < LONGEST_ANSWER) {
			outbuf_char(&answer, (char)key);
		}
	}
}

bool search_matches(const char *text, const char *pattern)
{
	for (const char *next = pattern; *next; next++)
		if (*next >= 'A' && *next <= 'Z')
			return strstr(text, pattern);
	return strcasestr(text, pattern);
}
