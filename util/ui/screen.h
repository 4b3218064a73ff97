/* The whole terminal, through slang. It is put back by screen_close(), die(), and a signal that ends or stops us. */
#pragma once

#include "util/base/outbuf.h"

/* Other keys are their ASCII code, or a byte of their UTF-8. */
enum key {
	KEY_TAB = '\t',
	KEY_ENTER = '\r',
	KEY_ESCAPE = 0x1b,
	KEY_BACKSPACE = 0x7f,
	KEY_UP = 0x100,
	KEY_DOWN,
	KEY_LEFT,
	KEY_RIGHT,
	KEY_PAGE_UP,
	KEY_PAGE_DOWN,
	KEY_HOME,
	KEY_END,
	KEY_BACK_TAB,
	KEY_REDRAW,  /* the size changed, or nothing that means anything was typed */
	KEY_TIMEOUT, /* the deadline passed */
	KEY_QUIT,    /* Ctrl-C, or the terminal is gone; every later read gives it too */
};

enum {
	STYLE_SHADES = 6
};

enum style {
	STYLE_PLAIN,
	STYLE_BAR,
	STYLE_SELECTED,
	STYLE_HEADING,
	STYLE_FAINT,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_INLINED,
	STYLE_FLAME_MATCH,
	STYLE_FLAME_USER,
	STYLE_FLAME_KERNEL = STYLE_FLAME_USER + STYLE_SHADES,
	STYLE_FLAME_INLINED = STYLE_FLAME_KERNEL + STYLE_SHADES,
	STYLE_SERIES = STYLE_FLAME_INLINED + STYLE_SHADES, /* text in colours that are easy to tell apart */
	STYLE_COUNT = STYLE_SERIES + STYLE_SHADES,
};

struct error *screen_open(void) MUST_CHECK;
void screen_close(void);

int screen_width(void);
int screen_height(void);
bool screen_has_color(void);
/* The first text on a UTF-8 terminal, the second on any other. */
const char *screen_glyph(const char *unicode, const char *ascii);
/* On a terminal without UTF-8, replaces lines and arrows by ASCII. */
void screen_simplify_drawing(char *text);
/* The columns that escaped text takes. */
int screen_text_width(const char *text);

void screen_clear(void);
/* Writes escaped text, cut or padded to `width` columns. Nothing is drawn outside the screen. */
void screen_write(int y, int x, int width, enum style style, const char *text);
/* The same with a function's name in the text, which is shortened to fit. Gives the columns that it took. */
int screen_write_name(int y, int x, int width, enum style style, const char *text);
/* A horizontal line with a caption near its start. */
void screen_rule(int y, int x, int width, const char *caption);
void screen_box(int y, int x, int height, int width);
/* Shows what was drawn. */
void screen_show(void);

bool screen_key_is_waiting(void);
/* Shows what was drawn and waits for a key, until the monotonic deadline unless that is 0. */
int screen_read_key(uint64_t deadline);

/* The style of a percentage. */
enum style style_of_percent(double percent);
/* Moves a position below `count` as an arrow, page, Home or End key asks. Says whether it was such a key. */
bool screen_navigate(int key, size_t *position, size_t count, size_t page);
/* The first visible item, changed no more than it takes to show `position` in a window of `height`. */
size_t screen_scroll(size_t top, size_t position, size_t height);
