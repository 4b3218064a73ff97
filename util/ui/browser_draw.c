/* The browser's main screen. */
#include "util/ui/browser_state.h"

enum {
	HEADER_LINES = 2,
	FOLD_WIDTH = 2,
	GAP = 2,
	INDENT = 2,
	PANE_LINES = 8,
	LEAST_HEIGHT_FOR_PANE = 12,
	LEAST_KEY_WIDTH = 6,
	PERCENT_WIDTH = 8,
};

static int pane_height(const struct browser *browser)
{
	if (!browser->pane_wanted || screen_height() < LEAST_HEIGHT_FOR_PANE)
		return 0;
	return MIN(PANE_LINES, screen_height() / 3);
}

int browser_page(const struct browser *browser)
{
	return MAX(screen_height() - HEADER_LINES - 1 - pane_height(browser), 1);
}

void browser_draw_title(const struct browser *browser, const char *details)
{
	const struct hist_table *table = browser_table(browser);
	const struct view *view = &browser->view;
	CLEANUP(outbuf_deinit) struct outbuf title = { 0 };
	outbuf_string(&title, " Samples: ");
	print_short_count(&title, hist_table_samples(table));
	title.size -= title.data[title.size - 1] == ' ';
	outbuf_string(&title, table->member_count > 1 ? " of events '" : " of event '");
	hist_table_name(table, &title);
	outbuf_char(&title, '\'');
	if (browser->feed)
		browser->feed->describe(browser->feed->context, &title);
	outbuf_string(&title, browser->frozen ? ", frozen" : "");
	outbuf_string(&title, details);
	outbuf_string(&title, browser->profile->options.stacks && !view->hist.inlines ? ", inlines folded" : "");
	if (view->hist.only_key) {
		outbuf_string(&title, ", Thread: ");
		size_t start = title.size;
		view->hist.only_key->print(&view->hist.only_value, &view->catalog.keys, &title);
		size_t blanks = strspn(outbuf_cstring(&title) + start, " ");
		memmove(title.data + start, title.data + start + blanks, (title.size -= blanks) - start);
	}
	const char *const filters[][2] = { { ", DSO: ", view->filter.binary },
					   { ", Search: ", view->filter.function } };
	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		outbuf_string(&title, filters[i][1] ? filters[i][0] : "");
		outbuf_text(&title, filters[i][1] ? filters[i][1] : "");
	}
	screen_write(0, 0, screen_width(), STYLE_BAR, outbuf_cstring(&title));
}

void browser_draw_footer(const struct browser *browser, const char *hints)
{
	screen_write(screen_height() - 1, 0, screen_width(), browser->message ? STYLE_SELECTED : STYLE_BAR,
		     browser->message ? browser->message : hints);
}

/* The last column takes what is left, and the keys before it give way in a narrow window. */
static int column_width(const struct layout *layout, unsigned index, int x)
{
	const struct layout_column *column = &layout->columns[index];
	if (!column->column.key)
		return column->width;
	if (index + 1 == layout->count)
		return screen_width() - x;
	bool names = column->column.key == hist_function_key(layout->hist) || column->column.key->needs_trace;
	return MIN(column->width, MAX(screen_width() / (names ? 2 : 6), LEAST_KEY_WIDTH));
}

static void draw_column_headers(const struct layout *layout)
{
	for (unsigned i = 0, x = FOLD_WIDTH; i < layout->count; i++) {
		const struct layout_column *column = &layout->columns[i];
		int width = column_width(layout, i, x);
		auto_free char *header = xasprintf("%*s", column->column.key ? 0 : width, column->header);
		screen_write(1, x, width, STYLE_HEADING, header);
		x += width + GAP;
	}
}

static const char *fold_mark(const struct outline_line *line)
{
	return !line->foldable ? "" : line->open ? "-" : "+";
}

static void draw_row(const struct browser *browser, const struct outline_line *line, int y, bool selected)
{
	const struct layout *layout = &browser->layout;
	CLEANUP(outbuf_deinit) struct outbuf cell = { 0 };
	screen_write(y, 0, screen_width(), selected ? STYLE_SELECTED : STYLE_PLAIN, fold_mark(line));
	for (unsigned i = 0, x = FOLD_WIDTH; i < layout->count; i++) {
		const struct layout_column *column = &layout->columns[i];
		int width = column_width(layout, i, x);
		for (unsigned member = 0; !column->column.key && member < layout->table->member_count; member++) {
			cell.size = 0;
			double percent = layout_print_measure(layout, column->column.measure, line->row, member,
							      column->member_width, &cell);
			screen_write(y, x + member * column->member_width, cell.size,
				     selected ? STYLE_SELECTED : style_of_percent(percent), outbuf_cstring(&cell));
		}
		if (column->column.key) {
			cell.size = 0;
			layout_print_key(layout, column, line->row, &cell);
			bool inlined = text_ends_with(outbuf_cstring(&cell), " (inlined)");
			screen_write_name(y, x, width,
					  selected  ? STYLE_SELECTED
					  : inlined ? STYLE_INLINED
						    : STYLE_PLAIN,
					  cell.data);
		}
		x += width + GAP;
	}
}

/* `hidden_depth` levels of indentation are scrolled off to the left. */
static void draw_frame(const struct browser *browser, const struct outline_line *line, int y, bool selected,
		       int hidden_depth)
{
	const struct graph_options *graph = &browser->view.graph;
	const struct call_node *node = line->node;
	int x = FOLD_WIDTH + 1 + MIN(MAX(line->depth - 1 - hidden_depth, 0) * INDENT, screen_width() * 2 / 3);
	enum style plain = selected ? STYLE_SELECTED : STYLE_PLAIN;
	screen_write(y, 0, screen_width(), plain, "");
	screen_write(y, x, FOLD_WIDTH, plain, fold_mark(line));
	x += FOLD_WIDTH;

	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	uint64_t total = browser_table(browser)->members[0].period;
	if (graph->value == GRAPH_PERCENT)
		print_percent(&text,
			      percent_of(node->period, graph->style == GRAPH_FRACTAL ? line->parent_period : total), 0);
	else
		outbuf_unsigned(&text, graph->value == GRAPH_COUNT ? node->samples : node->period, 0);
	if (line->frame == node->start)
		screen_write(y, x, text.size, selected ? plain : style_of_percent(percent_of(node->period, total)),
			     outbuf_cstring(&text));
	x += (int)text.size + 1;

	uint32_t label = call_node_label(node, line->frame);
	text.size = 0;
	call_forest_print_label(line->forest, label, &text);
	bool inlined = call_forest_location(line->forest, label).inlined;
	screen_write_name(y, x, screen_width() - x, inlined && !selected ? STYLE_INLINED : plain,
			  outbuf_cstring(&text));
}

static bool position_before(struct outline_position a, struct outline_position b)
{
	return a.item != b.item ? a.item < b.item : a.line < b.line;
}

static void scroll_to_cursor(struct browser *browser)
{
	outline_line(&browser->outline, &browser->cursor);
	if (!position_before(browser->top, browser->cursor)) {
		browser->top = browser->cursor;
		return;
	}
	struct outline_position earliest = browser->cursor;
	outline_move(&browser->outline, &earliest, 1 - browser_page(browser));
	if (position_before(browser->top, earliest))
		browser->top = earliest;
	outline_line(&browser->outline, &browser->top);
}

static void draw_outline(struct browser *browser, const struct outline_line *current)
{
	int hidden_depth = MAX(current->depth - screen_width() / 3 / INDENT, 0);
	struct outline_position position = browser->top;
	for (int y = HEADER_LINES; y < HEADER_LINES + browser_page(browser); y++) {
		if (y > HEADER_LINES && !outline_move(&browser->outline, &position, 1))
			break;
		struct outline_line line = outline_line(&browser->outline, &position);
		bool selected = position.item == browser->cursor.item && position.line == browser->cursor.line;
		if (line.node)
			draw_frame(browser, &line, y, selected, hidden_depth);
		else
			draw_row(browser, &line, y, selected);
	}
}

static void draw_wing(const struct browser *browser, int y, int x, int width, uint32_t function, uint64_t period)
{
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	double share = percent_of(period, browser->butterfly.period);
	print_percent(&text, share, PERCENT_WIDTH);
	screen_write(y, x, MIN(PERCENT_WIDTH, width), style_of_percent(share), outbuf_cstring(&text));
	x += PERCENT_WIDTH + 1;
	width -= PERCENT_WIDTH + 1;
	if (function == NO_ID) {
		screen_write(y, x, width, STYLE_FAINT, "(self)");
		return;
	}
	const struct ranking *functions = catalog_ranking(browser->catalog, &key_symbol);
	struct location location = catalog_location(browser->catalog, functions->example[function]);
	text.size = 0;
	location_print(location, false, &browser->view.catalog.keys, &text);
	screen_write_name(y, x, width, location.inlined ? STYLE_INLINED : STYLE_PLAIN, outbuf_cstring(&text));
}

static void draw_pane(struct browser *browser, uint32_t location)
{
	int y = HEADER_LINES + browser_page(browser), lines = pane_height(browser) - 1, half = screen_width() / 2;
	if (location == NO_ID) {
		screen_rule(y, 0, screen_width(), " Callers and callees: move to a function ");
		return;
	}
	struct butterfly *butterfly = &browser->butterfly;
	uint32_t function = catalog_ranking(browser->catalog, &key_symbol)->rank_of[location];
	if (butterfly->function != function) {
		/* It takes a pass over the profile, which must not delay the cursor or a key that is held down. */
		screen_rule(y, 0, screen_width(), "");
		if (screen_key_is_waiting())
			return;
		screen_show();
		butterfly_deinit(butterfly);
		butterfly_init(butterfly, browser->hist, browser_table(browser), function);
	}
	CLEANUP(outbuf_deinit) struct outbuf name = { 0 };
	location_print(catalog_location(browser->catalog, location), false, &browser->view.catalog.keys, &name);
	screen_rule(y, 0, half, " Callers of ");
	int name_x = (int)strlen(" Callers of ") + 1;
	int name_width = screen_text_width(outbuf_cstring(&name)) + 1;
	screen_write_name(y, name_x, MIN(name_width, half - name_x - 1), STYLE_HEADING, name.data);
	screen_rule(y, half, screen_width() - half, " Callees ");
	for (int i = 0; i < lines && i < (int)butterfly->callers.count; i++)
		draw_wing(browser, y + 1 + i, 0, half - 1, butterfly->callers.items[i].function,
			  butterfly->callers.items[i].period);

	uint64_t self = butterfly->self_period;
	const struct wing *callee = butterfly->callees.items;
	for (size_t i = 0, left = butterfly->callees.count; i < (size_t)lines && (left || self); i++) {
		bool self_next = self && (!left || self >= callee->period);
		draw_wing(browser, y + 1 + i, half, screen_width() - half, self_next ? NO_ID : callee->function,
			  self_next ? self : callee->period);
		if (self_next) {
			self = 0;
		} else {
			callee++;
			left--;
		}
	}
}

void browser_draw(void *context)
{
	struct browser *browser = context;
	screen_clear();
	const char *order = browser->view.hist.callers_first ? ", callers first" : ", callees first";
	browser_draw_title(browser, browser->view.graph.style == GRAPH_NONE ? "" : order);
	draw_column_headers(&browser->layout);
	browser_draw_footer(browser,
			    browser->profile->options.stacks
				    ? " h help  Enter unfold  a annotate  f flame graph  r reverse  i inlines  "
				      "s sort  b butterfly  / search  q quit"
				    : " h help  Enter menu  a annotate  s sort  d binary  t thread  / search  q quit");
	if (browser->outline.rows.count) {
		scroll_to_cursor(browser);
		struct outline_line current = outline_line(&browser->outline, &browser->cursor);
		draw_outline(browser, &current);
		if (pane_height(browser))
			draw_pane(browser, browser_location(browser, &current));
	} else {
		screen_write(HEADER_LINES, FOLD_WIDTH, screen_width(), STYLE_FAINT,
			     browser->feed && !browser->profile->entries.count ? "Collecting samples..."
									       : "No rows match.");
	}
}
