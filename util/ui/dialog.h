/* Boxes that lie over a view until they are answered. All their text is already escaped. */
#pragma once

#include "util/ui/screen.h"

/* Draws what lies behind, which a resize wipes. */
struct backdrop {
	void (*draw)(void *context);
	void *context;
};

enum {
	DIALOG_BACK = -1,
	DIALOG_QUIT = -2,
};

/* Gives the index of the chosen item, or else one of those. */
int dialog_choose(struct backdrop backdrop, const char *title, char *const *items, size_t count, size_t first);
/* Shows text, wrapped and scrolling, until a key other than the arrows. */
void dialog_show(struct backdrop backdrop, const char *title, const char *text);
/* Reads a line at the foot of the screen. Gives it for the caller to free, or NULL after Escape. */
char *dialog_ask(struct backdrop backdrop, const char *prompt);
/* Whether the text holds what the user searched for. Case counts only if they typed a capital. */
bool search_matches(const char *text, const char *pattern);
