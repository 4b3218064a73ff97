/* What the files of the browser share. */
#pragma once

#include "util/hist/butterfly.h"
#include "util/ui/browser.h"
#include "util/ui/dialog.h"
#include "util/ui/layout.h"
#include "util/ui/outline.h"

struct browser {
	struct view view; /* as the keys have changed it */
	const struct profile *profile;
	const struct browser_feed *feed;
	struct catalog *catalog;
	struct hist *hist;
	size_t table; /* index into the hist's */

	struct outline outline;
	struct layout layout;
	struct outline_position top, cursor;
	bool pane_wanted;
	struct butterfly butterfly; /* of the last function under the cursor, or with `function` NO_ID */

	struct interner texts; /* that the view points to */
	const char *first_sort;
	size_t sort_step;
	char *message; /* replaces the hints until the next key */
	uint64_t next_update;
	bool frozen;
};

static inline const struct hist_table *browser_table(const struct browser *browser)
{
	return &browser->hist->tables.items[browser->table];
}

/* The location that a line is about, or NO_ID if the sort keys name no function. */
uint32_t browser_location(const struct browser *browser, const struct outline_line *line);
void browser_say(struct browser *browser, const char *format, ...) PRINTF_LIKE(2, 3);
void browser_toggle_inlines(struct browser *browser);
/* Shows the whole name of the function at a location, and its binary. */
void browser_show_name(struct browser *browser, struct backdrop backdrop, uint32_t id);

/* browser_draw.c */

/* Takes the browser, so that it can be a backdrop. */
void browser_draw(void *context);
/* `details` follow the samples and the event. */
void browser_draw_title(const struct browser *browser, const char *details);
/* The message, or else the hints. */
void browser_draw_footer(const struct browser *browser, const char *hints);
/* How many lines of the outline are on the screen. */
int browser_page(const struct browser *browser);

/* Each of these runs a view of its own, and says whether the user quit the program from it. */
bool browser_flame(struct browser *browser);
bool browser_annotate(struct browser *browser, uint32_t location);
