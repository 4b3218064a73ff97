/* The browser's view of one function's instructions, under the summary of its inlined callees. */
#include <inttypes.h>

#include "util/ui/annotate_stdio.h"
#include "util/ui/browser_state.h"

enum {
	SIDE_STEP = 16, /* columns */
	SHORTEST_NAME = 32,
	MOST_SUMMARY_LINES = 9,
};

static const char help[] = "Up Down PgUp PgDn Home End   move\n"
			   "Tab Shift-Tab   the next hotter or cooler instruction; H the hottest\n"
			   "Enter Right     follow the jump, or annotate the called function\n"
			   "Left Esc q      back\n"
			   "< >             scroll sideways\n"
			   "/ n             search, and the next match\n"
			   "s               show or hide source lines\n"
			   "i               show or hide inlined functions\n"
			   "t               percentages, samples or periods\n"
			   "M               AT&T or Intel syntax";

/* Where in a line a style begins. */
struct restyling {
	size_t offset;
	enum annotate_style style;
};

struct listing {
	struct browser *browser;
	struct binary *binary;
	const struct symbol *symbol;
	struct annotation_options options;
	struct annotation *annotation;
	struct annotate_view view;
	size_t top, cursor; /* rows */
	size_t heat_rank;
	int side;
	char *search;
	struct outbuf line;
	VECTOR(struct restyling) styles;
};

static bool run_listing(struct browser *browser, struct binary *binary, const struct symbol *symbol);

static void listing_deinit(struct listing *listing)
{
	annotation_free(listing->annotation);
	annotate_view_deinit(&listing->view);
	outbuf_deinit(&listing->line);
	vector_deinit(&listing->styles);
	free(listing->search);
}

static void count_samples(const struct listing *listing, struct annotation *annotation)
{
	const struct browser *browser = listing->browser;
	for (uint32_t index = 0; index < browser->profile->entries.count; index++) {
		const struct profile_entry *entry = &browser->profile->entries.items[index];
		struct site *site = profile_site(browser->profile, entry->site);
		if (site->binary == listing->binary && site_symbol(site) == listing->symbol &&
		    hist_graphs_entry(browser->hist, browser_table(browser), index))
			annotation_add(annotation, site->offset,
				       (struct annotation_count){ entry->samples, entry->period });
	}
	annotation_summarize(annotation);
}

static void go_to_instruction(struct listing *listing, uint32_t instruction)
{
	vector_for_each(row, &listing->annotation->rows)
		if (row->kind == ROW_INSTRUCTION && row->instruction == instruction)
			listing->cursor = row - listing->annotation->rows.items;
}

/* Makes the annotation anew after a change of options, and says whether it could. */
static bool load(struct listing *listing)
{
	struct annotation *annotation = NULL;
	struct error *error = annotation_new(listing->binary, listing->symbol, &listing->options, &annotation);
	if (error) {
		browser_say(listing->browser, "Cannot annotate: %s", error->message);
		error_free(error);
		return false;
	}
	count_samples(listing, annotation);
	AUTO(annotation_free) struct annotation *old = listing->annotation;
	listing->annotation = annotation;
	uint32_t instruction = old ? old->rows.items[listing->cursor].instruction : 0;
	listing->cursor = 0;
	go_to_instruction(listing, instruction);
	return true;
}

/* Moves to the sampled instruction that many steps further from the hottest, around the end. */
static void step_through_heat(struct listing *listing, int steps)
{
	auto_vector VECTOR(struct sort_item) sampled = { 0 };
	const struct annotation *annotation = listing->annotation;
	for (size_t i = 0; i < annotation->instructions.count; i++)
		if (annotation->instructions.items[i].count.samples)
			vector_push(&sampled,
				    (struct sort_item){ ~annotation->instructions.items[i].count.period, { i } });
	if (!sampled.count)
		return;
	sort_by_key(sampled.items, sampled.count);
	listing->heat_rank = (listing->heat_rank + sampled.count + steps) % sampled.count;
	go_to_instruction(listing, sampled.items[listing->heat_rank].number);
}

/* --- Drawing --- */

static void note_style(void *context, struct outbuf *out, enum annotate_style style)
{
	struct listing *listing = context;
	vector_push(&listing->styles, (struct restyling){ out->size, style });
}

static struct outbuf *start_line(struct listing *listing)
{
	listing->line.size = listing->styles.count = 0;
	note_style(listing, &listing->line, ANNOTATE_PLAIN);
	return &listing->line;
}

static enum style screen_style(enum annotate_style style)
{
	static const enum style plain[] = { STYLE_PLAIN, STYLE_FAINT, STYLE_WARM, STYLE_HOT };
	return style < ANNOTATE_INSTANCE ? plain[style] : STYLE_SERIES + (style - ANNOTATE_INSTANCE) % STYLE_SHADES;
}

static void draw_line(struct listing *listing, int y, bool selected)
{
	screen_write(y, 0, screen_width(), selected ? STYLE_SELECTED : STYLE_PLAIN, "");
	note_style(listing, &listing->line, ANNOTATE_PLAIN);
	const char *line = outbuf_cstring(&listing->line);
	int x = -listing->side;
	for (const struct restyling *run = listing->styles.items; run < vector_last(&listing->styles); run++) {
		auto_free char *text = xstrndup(line + run->offset, run[1].offset - run->offset);
		screen_simplify_drawing(text);
		int width = screen_text_width(text);
		enum style style = selected ? STYLE_SELECTED : screen_style(run->style);
		/* Long names give way to what follows them, until the user scrolls sideways to read them. */
		if (width > SHORTEST_NAME && run->style != ANNOTATE_DIM && !listing->side) {
			int room = screen_width() - x - screen_text_width(line + run[1].offset);
			width = screen_write_name(y, x, MAX(room, SHORTEST_NAME), style, text);
		} else {
			screen_write(y, x, width, style, text);
		}
		x += width;
	}
}

/* With its heading and rule. A function without sampled inlined callees needs none. */
static int summary_height(const struct listing *listing)
{
	size_t callees = listing->annotation->summary.count;
	size_t room = MIN(MOST_SUMMARY_LINES, MAX(screen_height() / 3 - 2, 0));
	return callees > 1 && room > 1 ? (int)MIN(callees, room) + 2 : 0;
}

static int page_of(const struct listing *listing)
{
	return MAX(screen_height() - 2 - summary_height(listing), 1);
}

/* The costliest callees that fit. A parent costs at least as much as its child, so they still form a tree. */
static void draw_summary(struct listing *listing, int lines)
{
	const struct annotation *annotation = listing->annotation;
	auto_free struct sort_item *order = xcalloc(annotation->summary.count, sizeof(*order));
	for (size_t i = 0; i < annotation->summary.count; i++)
		order[i] = (struct sort_item){ ~annotation->summary.items[i].total.period, { i } };
	sort_by_key(order, annotation->summary.count);
	for (int i = 0; i < lines; i++)
		order[i].key = order[i].number;
	sort_by_key(order, lines);

	annotate_write_summary_heading(&listing->view, start_line(listing));
	screen_write(1, -listing->side, screen_width(), STYLE_HEADING, outbuf_cstring(&listing->line));
	for (int i = 0; i < lines; i++) {
		annotate_write_callee(&listing->view, annotation, &annotation->summary.items[order[i].number],
				      start_line(listing));
		draw_line(listing, 2 + i, false);
	}
	screen_rule(2 + lines, 0, screen_width(), "");
}

static void draw_title(struct listing *listing)
{
	struct outbuf *text = start_line(listing);
	outbuf_printf(text, " %" PRIu64 " samples in ", listing->annotation->total.samples);
	outbuf_text(text, listing->binary->short_name);
	outbuf_string(text, ": ");
	screen_write(0, 0, screen_width(), STYLE_BAR, outbuf_cstring(text));
	int x = screen_text_width(text->data);
	outbuf_text(start_line(listing), binary_symbol_name(listing->binary, listing->symbol));
	screen_write_name(0, x, screen_width(), STYLE_BAR, outbuf_cstring(text));
}

static void draw_listing(void *context)
{
	struct listing *listing = context;
	const struct annotation *annotation = listing->annotation;
	screen_clear();
	draw_title(listing);
	int y = 1 + summary_height(listing);
	if (y > 1)
		draw_summary(listing, y - 3);
	size_t page = page_of(listing);
	listing->top = screen_scroll(listing->top, listing->cursor, page);
	for (size_t row = listing->top; row < MIN(listing->top + page, annotation->rows.count); row++) {
		annotate_write_row(&listing->view, annotation, &annotation->rows.items[row], start_line(listing));
		draw_line(listing, y++, row == listing->cursor);
	}
	browser_draw_footer(listing->browser,
			    " h help  Tab next hottest  Enter follow  s source  i inlines  / search  q back");
}

/* --- Keys --- */

static void find_next(struct listing *listing)
{
	const struct annotation *annotation = listing->annotation;
	for (size_t step = 1; listing->search && step <= annotation->rows.count; step++) {
		size_t row = (listing->cursor + step) % annotation->rows.count;
		annotate_write_row(&listing->view, annotation, &annotation->rows.items[row], start_line(listing));
		if (search_matches(outbuf_cstring(&listing->line), listing->search)) {
			listing->cursor = row;
			return;
		}
	}
	browser_say(listing->browser, "Nothing matches.");
}

static void ask_search(struct listing *listing)
{
	char *text = dialog_ask((struct backdrop){ draw_listing, listing }, " Search: ");
	if (text) {
		free(listing->search);
		listing->search = text;
		find_next(listing);
	}
}

/* Says whether the user quit the program from the callee. */
static bool follow(struct listing *listing)
{
	const struct annotation *annotation = listing->annotation;
	const struct annotated_instruction *instruction =
		&annotation->instructions.items[annotation->rows.items[listing->cursor].instruction];
	if (instruction->jump != NO_ID)
		go_to_instruction(listing, instruction->jump);
	else if (instruction->callee)
		return run_listing(listing->browser, listing->binary, instruction->callee);
	return false;
}

static void change_view(struct listing *listing, int key)
{
	struct annotation_options *options = &listing->options;
	if (key == KEY_TAB || key == KEY_BACK_TAB || key == 'H') {
		listing->heat_rank = key == 'H' ? 0 : listing->heat_rank;
		step_through_heat(listing, (key == KEY_TAB) - (key == KEY_BACK_TAB));
	} else if (key == 's' || key == 'i' || key == 'M') {
		options->no_source ^= key == 's';
		options->no_inlines ^= key == 'i';
		if (key == 'M')
			options->syntax = options->syntax == SYNTAX_ATT ? SYNTAX_INTEL : SYNTAX_ATT;
		load(listing);
	} else if (key == 't') {
		listing->view.measure = (listing->view.measure + 1) % (MEASURE_PERIOD + 1);
	} else if (key == '<' || key == '>') {
		listing->side = MAX(listing->side + (key == '<' ? -SIDE_STEP : SIDE_STEP), 0);
	} else if (key == '/') {
		ask_search(listing);
	} else if (key == 'n') {
		find_next(listing);
	} else if (key == 'h' || key == '?') {
		dialog_show((struct backdrop){ draw_listing, listing }, "Keys", help);
	}
}

/* After a leap, the cursor needs the code around it. */
static void center_if_hidden(struct listing *listing, bool always)
{
	size_t page = page_of(listing);
	if (always || listing->cursor - listing->top >= page)
		listing->top = listing->cursor - MIN(listing->cursor, page / 2);
}

static bool run_listing(struct browser *browser, struct binary *binary, const struct symbol *symbol)
{
	CLEANUP(listing_deinit) struct listing listing = { browser, binary, symbol };
	listing.options.no_inlines = !browser->view.hist.inlines;
	listing.view = (struct annotate_view){ .restyle = note_style, .context = &listing };
	if (!load(&listing))
		return false;
	step_through_heat(&listing, 0);
	center_if_hidden(&listing, true);
	for (;;) {
		draw_listing(&listing);
		int key = screen_read_key(0);
		free(take_pointer(browser->message));
		if (key == KEY_QUIT || key == 'q' || key == KEY_ESCAPE || key == KEY_LEFT)
			return key == KEY_QUIT;
		if (screen_navigate(key, &listing.cursor, listing.annotation->rows.count, page_of(&listing)))
			continue;
		if ((key == KEY_ENTER || key == KEY_RIGHT) && follow(&listing))
			return true;
		change_view(&listing, key);
		center_if_hidden(&listing, false);
	}
}

/* An inlined function has copies in many places. Gives a site in the function where it took the most time. */
static struct site *hottest_host(struct browser *browser, uint32_t location)
{
	const uint32_t *function_of = catalog_ranking(browser->catalog, &key_symbol)->rank_of;
	CLEANUP(intmap_deinit) struct intmap periods = { 0 };
	uint64_t best_period = 0;
	uint32_t best = NO_ID;
	auto_vector id_vector scratch = { 0 };
	for (uint32_t index = 0; index < browser->profile->entries.count; index++) {
		const struct profile_entry *entry = &browser->profile->entries.items[index];
		if (!hist_graphs_entry(browser->hist, browser_table(browser), index))
			continue;
		struct location_stack stack = catalog_stack(browser->catalog, entry, true, &scratch);
		for (uint32_t i = 0; i < stack.depth; i++) {
			if (function_of[stack.frames[i]] != function_of[location])
				continue;
			uint32_t site = catalog_location(browser->catalog, stack.frames[i]).site->id;
			uint64_t period = intmap_put(&periods, function_of[site])->number += entry->period;
			best = period > best_period ? site : best;
			best_period = MAX(period, best_period);
			break;
		}
	}
	return catalog_location(browser->catalog, best == NO_ID ? location : best).site;
}

bool browser_annotate(struct browser *browser, uint32_t location)
{
	struct location place = catalog_location(browser->catalog, location);
	struct site *site = place.inlined ? hottest_host(browser, location) : place.site;
	const struct symbol *symbol = site_symbol(site);
	if (symbol)
		return run_listing(browser, site->binary, symbol);
	browser_say(browser, "Cannot annotate an address without a symbol.");
	return false;
}
