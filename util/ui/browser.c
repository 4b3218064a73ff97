/* The browser's keys, and what they change. */
#include <malloc.h>

#include "util/base/parallel.h"
#include "util/data/describe.h"
#include "util/ui/browser_state.h"

enum {
	LARGEST_HEAP_BLOCK = 32 << 20, /* the most that glibc allows */
	FIRST_UPDATE_MS = 700,
	ROWS_THAT_SET_WIDTHS = 500,
	ROWS_SEARCHED_FOR_CURSOR = 2000,
	LEAST_HEIGHT_FOR_DEFAULT_PANE = 30,
};

static const char help[] = "Up Down PgUp PgDn Space Home End   move\n"
			   "Enter +   unfold or fold one level\n"
			   "e c       unfold or fold everything under the cursor\n"
			   "E C       unfold or fold every row\n"
			   "Right m   a menu for this line\n"
			   "Left Esc  undo the last search or zoom\n"
			   "a         annotate the function\n"
			   "d t k     zoom into this binary, this thread, the kernel\n"
			   "/         show only functions whose name holds a text\n"
			   "L         hide rows under a percentage\n"
			   "r         reverse the call trees: callers or callees first\n"
			   "i         fold inlined functions into their callers\n"
			   "s S       the next sort order, or type one\n"
			   "b         the butterfly pane: callers and callees\n"
			   "f         the flame graph\n"
			   "n         the function's whole name\n"
			   "Tab       the next event\n"
			   "I         the recording's header\n"
			   "p z       in top: pause, forget the samples so far\n"
			   "q         quit";

static struct backdrop backdrop_of(struct browser *browser)
{
	return (struct backdrop){ browser_draw, browser };
}

void browser_say(struct browser *browser, const char *format, ...)
{
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	va_list arguments;
	va_start(arguments, format);
	outbuf_char(&text, ' ');
	outbuf_vprintf(&text, format, arguments);
	va_end(arguments);
	text.size = strcspn(outbuf_cstring(&text), "\n");
	free(browser->message);
	browser->message = text_printable(outbuf_cstring(&text));
}

/* A copy that outlasts the dialog or the update of a feed that the text came from. */
static const char *keep(struct browser *browser, const char *text)
{
	return text ? interner_string(&browser->texts, text, strlen(text)) : NULL;
}

static void say_error(struct browser *browser, struct error *error)
{
	browser_say(browser, "%s", error->message);
	error_free(error);
}

/* --- Rebuilding, from the least work to the most --- */

static bool current_line(struct browser *browser, struct outline_line *line)
{
	if (browser->outline.rows.count)
		*line = outline_line(&browser->outline, &browser->cursor);
	return browser->outline.rows.count;
}

/* The name of the cursor's row, to find it again, or 0. */
static uint64_t cursor_name(const struct browser *browser)
{
	const struct outline *outline = &browser->outline;
	return browser->cursor.item < outline->rows.count
		       ? outline_row_name(outline, outline->rows.items[browser->cursor.item])
		       : 0;
}

static void select_rows(struct browser *browser, uint64_t cursor)
{
	struct outline *outline = &browser->outline;
	outline_reset(outline, browser->hist, browser_table(browser), &browser->view.graph, &browser->view.filter);
	layout_init(&browser->layout, browser->hist, browser_table(browser), outline->rows.items,
		    MIN(outline->rows.count, ROWS_THAT_SET_WIDTHS));
	browser->butterfly.function = NO_ID;
	for (size_t item = 0; cursor && item < MIN(outline->rows.count, ROWS_SEARCHED_FOR_CURSOR); item++) {
		if (outline_row_name(outline, outline->rows.items[item]) == cursor) {
			browser->cursor.item = item;
			return;
		}
	}
	browser->top = browser->cursor = (struct outline_position){ 0 };
}

static void make_rows(struct browser *browser, uint64_t cursor)
{
	if (browser->hist)
		hist_free(browser->hist);
	browser->hist = hist_new(browser->catalog, &browser->view.hist);
	select_rows(browser, cursor);
}

static void make_catalog(struct browser *browser, uint64_t cursor)
{
	if (browser->catalog)
		catalog_free(browser->catalog);
	browser->catalog = catalog_new(browser->profile, &browser->view.catalog);
	make_rows(browser, cursor);
}

static void update_from_feed(struct browser *browser)
{
	/* A cursor that was never moved stays on whichever row leads. */
	bool moved = browser->cursor.item || browser->cursor.line;
	uint64_t cursor = moved ? cursor_name(browser) : 0;
	bool more = browser->feed->update(browser->feed->context);
	browser->next_update = more ? monotonic_nanoseconds() + browser->feed->interval : 0;
	make_catalog(browser, cursor);
	if (!more)
		browser_say(browser, "Sampling has ended. Press q to quit.");
}

/* --- Actions --- */

uint32_t browser_location(const struct browser *browser, const struct outline_line *line)
{
	if (line->node)
		return line->forest->labels->example[call_node_label(line->node, line->frame)];
	const struct sort_key *key = hist_function_key(browser->hist);
	uint32_t location = browser->hist->rows[line->row].location;
	return key == &key_inline ? catalog_innermost(browser->catalog, location) : key ? location : NO_ID;
}

static uint32_t current_location(struct browser *browser)
{
	struct outline_line line;
	uint32_t location = current_line(browser, &line) ? browser_location(browser, &line) : NO_ID;
	if (location == NO_ID)
		browser_say(browser, "This line is no function: sort by sym, or unfold it.");
	return location;
}

void browser_show_name(struct browser *browser, struct backdrop backdrop, uint32_t id)
{
	struct location location = catalog_location(browser->catalog, id);
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	location_print(location, false, &browser->view.catalog.keys, &text);
	outbuf_string(&text, "\n\nin ");
	outbuf_text(&text, location.site->binary ? binary_long_name(location.site->binary) : "no known mapping");
	dialog_show(backdrop, "Whole name", outbuf_cstring(&text));
}

static void zoom_into_binary(struct browser *browser, const char *name)
{
	const struct columns *columns = &browser->view.hist.columns;
	if (name && !columns_have_key(columns, &key_dso) && !hist_function_key(browser->hist)) {
		browser_say(browser, "The rows are not told apart by binary: sort by dso or sym.");
		return;
	}
	browser->view.filter.binary = keep(browser, name);
	select_rows(browser, cursor_name(browser));
}

static void toggle_binary_zoom(struct browser *browser)
{
	struct outline_line line;
	if (browser->view.filter.binary || !current_line(browser, &line)) {
		zoom_into_binary(browser, NULL);
		return;
	}
	uint32_t location = line.node ? browser_location(browser, &line) : browser->hist->rows[line.row].location;
	zoom_into_binary(browser, key_value_of_binary(catalog_location(browser->catalog, location).site).text);
}

static void toggle_kernel_zoom(struct browser *browser)
{
	const struct binary *kernel = machine_kernel(browser->profile->session->machine);
	zoom_into_binary(browser, browser->view.filter.binary ? NULL
				  : kernel		      ? kernel->short_name
							      : "[kernel.kallsyms]");
}

static void toggle_thread_zoom(struct browser *browser)
{
	static const struct sort_key *const keys[] = { &key_tid, &key_pid, &key_tgid, &key_comm };
	struct hist_options *options = &browser->view.hist;
	const struct sort_key *key = NULL;
	struct outline_line line;
	if (!options->only_key && current_line(browser, &line)) {
		for (size_t i = 0; !key && i < ARRAY_SIZE(keys); i++)
			key = columns_have_key(&options->columns, keys[i]) ? keys[i] : NULL;
		if (!key) {
			browser_say(browser, "The rows are not told apart by thread: sort by comm or pid.");
			return;
		}
		const struct ranking *ranking = catalog_ranking(browser->catalog, key);
		options->only_value = ranking->values[hist_rank(&browser->hist->rows[line.row], key, ranking)];
		options->only_value.text = keep(browser, options->only_value.text);
		options->only_value.detail = keep(browser, options->only_value.detail);
	}
	options->only_key = key;
	make_rows(browser, cursor_name(browser));
}

static void set_search(struct browser *browser, const char *text)
{
	browser->view.filter.function = *text ? keep(browser, text) : NULL;
	browser->view.filter.holds = search_matches;
	select_rows(browser, cursor_name(browser));
}

static void ask_search(struct browser *browser)
{
	if (!hist_function_key(browser->hist)) {
		browser_say(browser, "The rows are not functions: sort by sym.");
		return;
	}
	auto_free char *text = dialog_ask(backdrop_of(browser), " Show functions whose name holds: ");
	if (text)
		set_search(browser, text);
}

static void ask_percent_limit(struct browser *browser)
{
	auto_free char *text = dialog_ask(backdrop_of(browser), " Hide rows under this percentage: ");
	struct error *error = text ? view_option_percent_limit(&browser->view, text, false) : NULL;
	if (error)
		say_error(browser, error);
	else
		select_rows(browser, cursor_name(browser));
}

static struct error *set_sort(struct browser *browser, const char *sort)
{
	struct view view = browser->view;
	view.columns.fields = NULL;
	TRY(view_set_sort(&view, browser->profile->session, sort));
	const struct profile_options *held = &browser->profile->options;
	struct profile_options needed = *held;
	columns_require(&view.hist.columns, &view.catalog.keys, &needed);
	if (needed.by_cpu != held->by_cpu || needed.by_trace != held->by_trace ||
	    needed.time_quantum != held->time_quantum ||
	    (columns_have_key(&view.hist.columns, &key_parent) && !view.catalog.keys.parent))
		return error_new("the samples were not kept apart that way: start again with --sort %s", sort);
	view.filter.binary = view.filter.function = NULL;
	browser->view = view;
	make_rows(browser, 0);
	return NULL;
}

static void next_sort(struct browser *browser)
{
	const char *const sorts[] = { browser->first_sort, "symbol", "dso", "comm", "pid" };
	browser->sort_step = (browser->sort_step + 1) % ARRAY_SIZE(sorts);
	struct error *error = set_sort(browser, sorts[browser->sort_step]);
	if (error)
		say_error(browser, error);
}

static void ask_sort(struct browser *browser)
{
	auto_free char *text = dialog_ask(backdrop_of(browser), " Sort by (such as dso,sym or inline or srcline): ");
	struct error *error = text ? set_sort(browser, keep(browser, text)) : NULL;
	if (error)
		say_error(browser, error);
}

/* No sum depends on the order, so the rows can stay. */
static void reverse_trees(struct browser *browser)
{
	browser->hist->options.callers_first = browser->view.hist.callers_first ^= true;
	browser->cursor.line = 0;
	outline_reset(&browser->outline, browser->hist, browser_table(browser), &browser->view.graph,
		      &browser->view.filter);
}

void browser_toggle_inlines(struct browser *browser)
{
	uint64_t cursor = cursor_name(browser);
	browser->view.hist.inlines ^= true;
	if (browser->view.hist.inlines && !browser->view.catalog.inlines) {
		browser->view.catalog.inlines = true;
		make_catalog(browser, cursor);
	} else if (browser->catalog->levels.count) {
		make_rows(browser, cursor);
	}
}

static void toggle_pane(struct browser *browser)
{
	browser->pane_wanted ^= true;
}

static void fold_current(struct browser *browser, int key)
{
	struct outline_line line;
	if (!current_line(browser, &line) || (!line.foldable && !line.node))
		return;
	if (line.node)
		browser->cursor.line -= line.frame - line.node->start;
	enum fold toggled = line.open ? FOLD_CLOSED : FOLD_OPEN;
	outline_fold(&browser->outline, &line, key == 'e' ? FOLD_OPEN_ALL : key == 'c' ? FOLD_CLOSED : toggled);
}

static void show_header(struct browser *browser)
{
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	describe_header(browser->profile->session->recording, false, &text);
	dialog_show(backdrop_of(browser), "Header", outbuf_cstring(&text));
}

/* --- Events --- */

static void list_events(const struct browser *browser, id_vector *tables)
{
	for (uint32_t i = 0; i < browser->hist->tables.count; i++)
		if (hist_table_samples(&browser->hist->tables.items[i]))
			vector_push(tables, i);
}

static void show_table(struct browser *browser, size_t table)
{
	browser->table = table;
	select_rows(browser, 0);
}

static void next_event(struct browser *browser, bool backwards)
{
	size_t count = browser->hist->tables.count, table = browser->table;
	do
		table = (table + (backwards ? count - 1 : 1)) % count;
	while (table != browser->table && !hist_table_samples(&browser->hist->tables.items[table]));
	if (table != browser->table)
		show_table(browser, table);
}

static void draw_nothing(void *context)
{
	screen_clear();
	browser_draw_footer(context, " Enter choose  q quit");
}

/* Says whether the user went on. */
static bool choose_event(struct browser *browser)
{
	auto_vector id_vector tables = { 0 };
	list_events(browser, &tables);
	CLEANUP(string_vector_deinit) string_vector items = { 0 };
	size_t current = 0;
	vector_for_each(index, &tables) {
		struct outbuf item = { 0 };
		print_short_count(&item, hist_table_samples(&browser->hist->tables.items[*index]));
		outbuf_pad(&item, 0, 5);
		outbuf_char(&item, ' ');
		hist_table_name(&browser->hist->tables.items[*index], &item);
		current = *index == browser->table ? items.count : current;
		vector_push(&items, outbuf_take(&item));
	}
	int choice = 0;
	if (tables.count > 1)
		choice = dialog_choose((struct backdrop){ draw_nothing, browser }, "Available samples", items.items,
				       items.count, current);
	size_t chosen = choice < 0 ? current : (size_t)choice;
	if (tables.count && tables.items[chosen] != browser->table)
		show_table(browser, tables.items[chosen]);
	return choice != DIALOG_QUIT;
}

/* Says whether the user went on. */
static bool back_out(struct browser *browser)
{
	if (browser->view.filter.function)
		set_search(browser, "");
	else if (browser->view.filter.binary)
		zoom_into_binary(browser, NULL);
	else if (browser->view.hist.only_key)
		toggle_thread_zoom(browser);
	else
		return choose_event(browser);
	return true;
}

/* --- Keys --- */

/* Gives the key that does what was chosen. */
static int ask_menu(struct browser *browser)
{
	const struct view *view = &browser->view;
	char *const items[] = {
		"a  Annotate the function",
		view->hist.only_key ? "t  Zoom out of the thread" : "t  Zoom into this thread",
		view->filter.binary ? "d  Zoom out of the binary" : "d  Zoom into this binary",
		"n  Show the whole name",
		"e  Unfold everything below",
		"f  Show the flame graph",
		"q  Quit",
	};
	int choice = dialog_choose(backdrop_of(browser), "Actions", items, ARRAY_SIZE(items), 0);
	return choice < 0 ? KEY_REDRAW : items[choice][0];
}

static bool move_cursor(struct browser *browser, int key)
{
	int page = browser_page(browser);
	int lines = key == KEY_PAGE_UP ? -page : key == KEY_PAGE_DOWN || key == ' ' ? page : 0;
	if (lines)
		outline_move(&browser->outline, &browser->top, lines);
	if (key == KEY_UP || key == KEY_DOWN)
		lines = key == KEY_UP ? -1 : 1;
	if (lines)
		outline_move(&browser->outline, &browser->cursor, lines);
	else if (key == KEY_HOME)
		browser->cursor = (struct outline_position){ 0 };
	else if (key == KEY_END)
		browser->cursor = (struct outline_position){ SIZE_MAX, SIZE_MAX };
	return lines || key == KEY_HOME || key == KEY_END;
}

static bool run_action(struct browser *browser, int key)
{
	static const struct {
		int key;
		bool needs_stacks;
		void (*run)(struct browser *browser);
	} actions[] = {
		{ 'd', false, toggle_binary_zoom }, { 'k', false, toggle_kernel_zoom },
		{ 't', false, toggle_thread_zoom }, { '/', false, ask_search },
		{ 'L', false, ask_percent_limit },  { 's', false, next_sort },
		{ 'S', false, ask_sort },	    { 'I', false, show_header },
		{ 'r', true, reverse_trees },	    { 'i', true, browser_toggle_inlines },
		{ 'b', true, toggle_pane },
	};
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++) {
		if (actions[i].key != key)
			continue;
		if (actions[i].needs_stacks && !browser->profile->options.stacks)
			browser_say(browser, "This profile has no call chains: record with -g.");
		else
			actions[i].run(browser);
		return true;
	}
	return false;
}

static bool control_feed(struct browser *browser, int key)
{
	if (!browser->feed || !browser->next_update)
		return false;
	if (key == 'z')
		browser->feed->zero(browser->feed->context);
	if (key == 'z' || key == KEY_TIMEOUT)
		update_from_feed(browser);
	browser->frozen ^= key == 'p';
	return key == 'z' || key == 'p' || key == KEY_TIMEOUT;
}

/* Says whether to go on. */
static bool handle_key(struct browser *browser, int key)
{
	if (key == KEY_RIGHT || key == 'm' || (key == KEY_ENTER && browser->view.graph.style == GRAPH_NONE))
		key = ask_menu(browser);
	if (move_cursor(browser, key) || run_action(browser, key) || control_feed(browser, key))
		return true;
	uint32_t location = key == 'a' || key == 'n' ? current_location(browser) : NO_ID;
	switch (key) {
	case KEY_ENTER:
	case '+':
	case 'e':
	case 'c':
		fold_current(browser, key);
		return true;
	case 'E':
	case 'C':
		outline_fold_all(&browser->outline, key == 'E');
		return true;
	case KEY_TAB:
	case KEY_BACK_TAB:
		next_event(browser, key == KEY_BACK_TAB);
		return true;
	case KEY_LEFT:
	case KEY_ESCAPE:
		return back_out(browser);
	case 'a':
		return location == NO_ID || !browser_annotate(browser, location);
	case 'n':
		if (location != NO_ID)
			browser_show_name(browser, backdrop_of(browser), location);
		return true;
	case 'f':
		return !browser_flame(browser);
	case 'h':
	case '?':
		dialog_show(backdrop_of(browser), "Keys", help);
		return true;
	default:
		return key != 'q' && key != KEY_QUIT;
	}
}

static void browser_deinit(struct browser *browser)
{
	outline_deinit(&browser->outline);
	butterfly_deinit(&browser->butterfly);
	hist_free(browser->hist);
	catalog_free(browser->catalog);
	interner_deinit(&browser->texts);
	free(browser->message);
}

/* Keys rebuild large arrays, and getting their pages from the kernel each time would take longer than the work. */
static void keep_freed_memory(void)
{
	mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
	mallopt(M_TRIM_THRESHOLD, 8 * LARGEST_HEAP_BLOCK);
}

static struct error *browse(const struct view *view, const struct profile *profile, const struct browser_feed *feed,
			    const struct site *annotated, bool then_rows)
{
	TRY(screen_open());
	keep_freed_memory();
	CLEANUP(browser_deinit)
	struct browser browser = {
		.view = *view,
		.profile = profile,
		.feed = feed,
		.first_sort = view->columns.sort,
		.pane_wanted = profile->options.stacks && screen_height() >= LEAST_HEIGHT_FOR_DEFAULT_PANE,
		.next_update =
			feed ? monotonic_nanoseconds() + MIN(feed->interval, FIRST_UPDATE_MS * NSEC_PER_MSEC) : 0,
	};
	make_catalog(&browser, 0);
	bool going = choose_event(&browser);
	if (going && annotated)
		going = !browser_annotate(&browser, annotated->id) && (then_rows || browser.message);
	while (going) {
		browser_draw(&browser);
		int key = screen_read_key(browser.frozen ? 0 : browser.next_update);
		if (key != KEY_TIMEOUT && key != KEY_REDRAW)
			free(take_pointer(browser.message));
		going = handle_key(&browser, key);
	}
	screen_close();
	return NULL;
}

struct error *browser_run(const struct view *view, const struct profile *profile, const struct browser_feed *feed)
{
	return browse(view, profile, feed, NULL, true);
}

struct error *browser_run_annotation(const struct view *view, const struct profile *profile, const struct site *site,
				     bool then_rows)
{
	return browse(view, profile, NULL, site, then_rows);
}
