/* The browser's flame graph. The root is at the top, so that the graph scrolls like any text. */
#include <inttypes.h>

#include "util/export/selection.h"
#include "util/ui/browser_state.h"

enum {
	FIRST_LINE = 1,
	FOOT_LINES = 2,
	FINEST_SHARE = 2000, /* a smaller part of its parent could not fill a column of any screen */
};

static const char help[] = "Up Down     to the parent, or the widest child\n"
			   "Left Right  to the neighbours\n"
			   "Enter       zoom into the frame\n"
			   "Esc Home    zoom out by one step, or all the way\n"
			   "/           highlight functions whose name holds a text\n"
			   "r           reverse: start from the roots or from the leaves\n"
			   "i           fold inlined functions into their callers\n"
			   "a n         annotate the function, show its whole name\n"
			   "f q         back to the rows";

/* One frame of a node. The tree's root is the only node without frames. */
struct spot {
	struct call_node *node;
	uint32_t frame;
};

struct box {
	struct spot spot;
	int level, x, width;
};

struct flame {
	struct browser *browser;
	struct call_forest forest;
	struct call_grower grower;
	bool leaves_first;
	VECTOR(struct spot) zooms; /* the last one fills the width */
	struct spot selected;
	VECTOR(struct box) boxes; /* depth first, so those of one level are in order */
	size_t first_level;
	char *highlight;
};

static void grow_tree(struct flame *flame)
{
	call_forest_deinit(&flame->forest);
	arena_reset(&flame->grower.nodes);
	call_forest_init_whole(&flame->forest, flame->browser->hist, browser_table(flame->browser),
			       !flame->leaves_first);
	flame->selected = (struct spot){ flame->forest.roots };
	flame->zooms.count = 0;
	vector_push(&flame->zooms, flame->selected);
}

static void flame_deinit(struct flame *flame)
{
	call_forest_deinit(&flame->forest);
	call_grower_deinit(&flame->grower);
	vector_deinit(&flame->zooms);
	vector_deinit(&flame->boxes);
	free(flame->highlight);
}

/* `left` and `scale` are in columns, and keep their fractions so that rounding does not add up. */
static void place_boxes(struct flame *flame, struct spot spot, int level, double left, double scale)
{
	struct call_node *node = spot.node;
	double width = (double)node->period * scale;
	int x = (int)(left + 1e-6), columns = (int)(left + width + 1e-6) - x;
	if (width < 1 || !columns)
		return;
	do
		vector_push(&flame->boxes, (struct box){ spot, level++, x, columns });
	while (++spot.frame < node->end);
	call_node_expand(node, &flame->forest, node->period / FINEST_SHARE, &flame->grower);
	for (uint32_t i = 0; i < node->child_count; i++) {
		struct call_node *child = &node->children[i];
		place_boxes(flame, (struct spot){ child, child->start }, level, left, scale);
		left += (double)child->period * scale;
	}
}

/* The first box if the selected one has become too narrow. There must be a box. */
static const struct box *selected_box(const struct flame *flame)
{
	vector_for_each(box, &flame->boxes)
		if (box->spot.node == flame->selected.node && box->spot.frame == flame->selected.frame)
			return box;
	return flame->boxes.items;
}

static uint32_t location_of(const struct flame *flame, struct spot spot)
{
	return spot.node->end ? flame->forest.labels->example[call_node_label(spot.node, spot.frame)] : NO_ID;
}

static void print_spot(const struct flame *flame, struct spot spot, struct outbuf *out)
{
	if (!spot.node->end) {
		outbuf_string(out, "all");
		return;
	}
	uint32_t label = call_node_label(spot.node, spot.frame);
	if (flame->forest.labels->values[label].text)
		call_forest_print_label(&flame->forest, label, out);
	else
		put_nameless(out, call_forest_location(&flame->forest, label).site);
}

static enum style style_of_spot(const struct flame *flame, struct spot spot, const char *name)
{
	if (!spot.node->end)
		return STYLE_FLAME_USER;
	if (flame->highlight && *flame->highlight && search_matches(name, flame->highlight))
		return STYLE_FLAME_MATCH;
	struct location location = catalog_location(flame->forest.catalog, location_of(flame, spot));
	bool kernel = site_is_kernel(location.site);
	enum style family = location.inlined ? STYLE_FLAME_INLINED : kernel ? STYLE_FLAME_KERNEL : STYLE_FLAME_USER;
	return family + hash_bytes(name, strlen(name)) % STYLE_SHADES;
}

static void draw_box(const struct flame *flame, const struct box *box, bool selected)
{
	CLEANUP(outbuf_deinit) struct outbuf name = { 0 };
	print_spot(flame, box->spot, &name);
	enum style style = style_of_spot(flame, box->spot, outbuf_cstring(&name));
	int y = FIRST_LINE + box->level - (int)flame->first_level;
	style = selected ? STYLE_SELECTED : style;
	screen_write(y, box->x, 1, style, screen_has_color() ? screen_glyph("▏", "|") : "|");
	screen_write_name(y, box->x + 1, box->width - 1, style, box->width > 2 ? name.data : "");
}

static void draw_selection(const struct flame *flame, struct spot spot)
{
	const struct call_node *node = spot.node;
	uint64_t total = browser_table(flame->browser)->members[0].period;
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	outbuf_printf(&text, " %.2f%%, %" PRIu64 " samples: ", percent_of(node->period, total), node->samples);
	int y = screen_height() - FOOT_LINES, x = (int)text.size;
	screen_write(y, 0, x, STYLE_HEADING, outbuf_cstring(&text));
	text.size = 0;
	print_spot(flame, spot, &text);
	screen_write_name(y, x, screen_width(), STYLE_PLAIN, outbuf_cstring(&text));
}

static void draw_flame(void *context)
{
	struct flame *flame = context;
	screen_clear();
	browser_draw_title(flame->browser, flame->leaves_first ? ", flame graph from the leaves" : ", flame graph");
	browser_draw_footer(flame->browser,
			    " h help  Enter zoom  Esc zoom out  / highlight  r reverse  i inlines  a annotate  "
			    "q back");
	struct spot top = *vector_last(&flame->zooms);
	flame->boxes.count = 0;
	if (top.node->period)
		place_boxes(flame, top, 0, 0, screen_width() / (double)top.node->period);
	if (!flame->boxes.count)
		return;
	const struct box *selected = selected_box(flame);
	flame->selected = selected->spot;
	size_t levels = MAX(screen_height() - FIRST_LINE - FOOT_LINES, 1);
	flame->first_level = screen_scroll(flame->first_level, selected->level, levels);
	vector_for_each(box, &flame->boxes)
		if ((size_t)box->level - flame->first_level < levels)
			draw_box(flame, box, box == selected);
	draw_selection(flame, selected->spot);
}

/* In depth-first order, a box's parent is the nearest earlier one a level up, and its widest child is the next. */
static void move_selection(struct flame *flame, int key)
{
	if (!flame->boxes.count)
		return;
	const struct box *from = selected_box(flame);
	int level = from->level + (key == KEY_DOWN) - (key == KEY_UP);
	ptrdiff_t step = key == KEY_UP || key == KEY_LEFT ? -1 : 1;
	for (size_t i = from - flame->boxes.items + step; i < flame->boxes.count; i += step) {
		if (flame->boxes.items[i].level == level)
			flame->selected = flame->boxes.items[i].spot;
		if (flame->boxes.items[i].level == level || key == KEY_DOWN)
			return;
	}
}

static void ask_highlight(struct flame *flame)
{
	char *text = dialog_ask((struct backdrop){ draw_flame, flame }, " Highlight functions whose name holds: ");
	if (text) {
		free(flame->highlight);
		flame->highlight = text;
	}
}

static void change_view(struct flame *flame, int key)
{
	if (key >= KEY_UP && key <= KEY_RIGHT) {
		move_selection(flame, key);
	} else if (key == KEY_ENTER && flame->boxes.count && selected_box(flame)->level) {
		vector_push(&flame->zooms, flame->selected);
	} else if ((key == KEY_ESCAPE || key == KEY_BACKSPACE || key == KEY_HOME) && flame->zooms.count > 1) {
		flame->zooms.count = key == KEY_HOME ? 1 : flame->zooms.count - 1;
		flame->first_level = 0;
	} else if (key == '/') {
		ask_highlight(flame);
	} else if (key == 'r' || key == 'i') {
		flame->leaves_first ^= key == 'r';
		if (key == 'i')
			browser_toggle_inlines(flame->browser);
		grow_tree(flame);
	} else if (key == 'h' || key == '?') {
		dialog_show((struct backdrop){ draw_flame, flame }, "Keys", help);
	}
}

bool browser_flame(struct browser *browser)
{
	CLEANUP(flame_deinit) struct flame flame = { browser };
	grow_tree(&flame);
	for (;;) {
		draw_flame(&flame);
		int key = screen_read_key(0);
		free(take_pointer(browser->message));
		if (key == KEY_QUIT || key == 'q' || key == 'f' || (key == KEY_ESCAPE && flame.zooms.count == 1))
			return key == KEY_QUIT;
		uint32_t location = location_of(&flame, flame.selected);
		if (key == 'a' && location != NO_ID && browser_annotate(browser, location))
			return true;
		if (key == 'n' && location != NO_ID)
			browser_show_name(browser, (struct backdrop){ draw_flame, &flame }, location);
		change_view(&flame, key);
	}
}
