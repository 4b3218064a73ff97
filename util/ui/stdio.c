#include "util/ui/stdio.h"

#include "util/base/parallel.h"
#include "util/ui/layout.h"
#include "util/ui/stdio_graph.h"
#include "util/ui/turns.h"

enum {
	PIECE_COST = 2048,     /* in rows and call chains */
	PREFETCH_DISTANCE = 8, /* in rows */
};

/* Some consecutive rows, which one thread prints. */
struct piece {
	size_t first, end; /* in the selected rows */
	size_t first_tree;
};

struct table_printer {
	const struct view *view;
	const struct stdio_options *options;
	struct layout layout;
	id_vector rows, tree_rows;
	struct call_forest forest;
	struct call_grower *growers; /* by thread */
	struct outbuf *buffers;	     /* by thread */

	VECTOR(struct piece) pieces;
	struct turns turns;
};

struct error *stdio_option_widths(void *target, const char *value, bool negated)
{
	int_vector *widths = target;
	CLEANUP(string_vector_deinit) string_vector words = { 0 };
	text_split(value, ",", &words);
	widths->count = 0;
	vector_for_each(word, &words) {
		uint64_t width;
		if (!text_to_u64(*word, &width) || width > INT16_MAX)
			return error_new("'%s' is not a width", *word);
		vector_push(widths, width);
	}
	return NULL;
}

static void print_separator(const struct stdio_options *options, unsigned column, struct outbuf *out)
{
	if (!options->separator)
		outbuf_bytes(out, "  ", 2);
	else if (column)
		outbuf_string(out, options->separator);
}

static void print_column_headers(const struct table_printer *printer, struct outbuf *out)
{
	const struct layout *layout = &printer->layout;
	outbuf_string(out, "# ");
	for (unsigned i = 0; i < layout->count; i++) {
		const struct layout_column *column = &layout->columns[i];
		if (i)
			print_separator(printer->options, i, out);
		outbuf_printf(out, "%*.*s", column->column.key ? -column->width : column->width, column->width,
			      column->header);
	}
	outbuf_char(out, '\n');
	if (printer->options->separator)
		return;
	for (unsigned i = 0; i < layout->count; i++) {
		outbuf_string(out, i ? "  " : "# ");
		outbuf_repeat(out, '.', layout->columns[i].width);
	}
	outbuf_string(out, "\n#\n");
}

static void print_measure(const struct table_printer *printer, const struct layout_column *column, uint32_t row,
			  struct outbuf *out)
{
	const struct layout *layout = &printer->layout;
	const struct hist_sums *sums = hist_sums(layout->hist, row);
	enum measure measure = column->column.measure;
	bool colored = printer->options->color && (measure == MEASURE_CHILDREN || measure == MEASURE_OVERHEAD);
	size_t start = out->size;
	for (unsigned member = 0; member < layout->table->member_count; member++) {
		const char *color = "";
		if (colored)
			color = percent_color(percent_of(hist_measure(&sums[member], measure),
							 layout->table->members[member].period));
		if (*color)
			outbuf_string(out, color);
		layout_print_measure(layout, measure, row, member,
				     printer->options->separator ? 0 : column->member_width, out);
		if (*color)
			outbuf_string(out, COLOR_RESET);
	}
	if (printer->options->separator)
		outbuf_pad(out, start, -column->width);
}

static void print_key(const struct table_printer *printer, const struct layout_column *column, uint32_t row,
		      struct outbuf *out)
{
	size_t start = out->size;
	layout_print_key(&printer->layout, column, row, out);
	if (column->cut && out->size - start > (size_t)column->width)
		out->size = start + text_printable_prefix(out->data + start, column->width);
	hide_separator(out, start, printer->options->separator);
	if (!column->column.key->ragged || column + 1 < printer->layout.columns + printer->layout.count)
		outbuf_repeat(out, ' ', column->width - (ptrdiff_t)(out->size - start));
}

static void print_row(const struct table_printer *printer, uint32_t row, struct outbuf *out)
{
	for (unsigned i = 0; i < printer->layout.count; i++) {
		const struct layout_column *column = &printer->layout.columns[i];
		print_separator(printer->options, i, out);
		if (column->column.key)
			print_key(printer, column, row, out);
		else
			print_measure(printer, column, row, out);
	}
	outbuf_char(out, '\n');
}

/* When rows start with their function, a tree that starts with it too leaves it out. */
static bool rows_start_with_function(const struct view *view)
{
	const struct column_list *order = &view->hist.columns.order;
	unsigned first = 0;
	while (first < order->count && !order->items[first].key)
		first++;
	return !view->columns.fields && first < order->count && order->items[first].key == &key_symbol;
}

static bool tree_starts_with_row(const struct table_printer *printer, const struct call_node *root, uint32_t row)
{
	if (!rows_start_with_function(printer->view) || !root->chain_count || !root->chains[0].length)
		return false;
	const struct call_forest *forest = &printer->forest;
	return forest->label_key == &key_symbol &&
	       call_node_label(root, 0) == forest->labels->rank_of[printer->layout.hist->rows[row].location];
}

static void print_piece(void *context, size_t index, unsigned thread)
{
	struct table_printer *printer = context;
	const struct piece *piece = &printer->pieces.items[index];
	struct outbuf out = printer->buffers[thread];
	struct graph_printer graph = {
		.options = &printer->view->graph,
		.forest = &printer->forest,
		.grower = &printer->growers[thread],
		.total_period = printer->layout.table->members[0].period,
		.color = printer->options->color,
		.out = &out,
	};
	size_t tree = piece->first_tree;
	for (size_t i = piece->first; i < piece->end; i++) {
		uint32_t row = printer->rows.items[i];
		if (i + PREFETCH_DISTANCE < piece->end)
			layout_prefetch(&printer->layout, printer->rows.items[i + PREFETCH_DISTANCE]);
		print_row(printer, row, &out);
		if (tree < printer->tree_rows.count && printer->tree_rows.items[tree] == row) {
			struct call_node *root = &printer->forest.roots[tree++];
			graph.skip_first_frame = tree_starts_with_row(printer, root, row);
			graph_print(&graph, root);
			turns_spill(&printer->turns, index, &out);
		}
	}
	turns_finish(&printer->turns, index, &out);
	printer->buffers[thread] = out;
}

static void plant_trees(struct table_printer *printer)
{
	const struct layout *layout = &printer->layout;
	const struct graph_options *graph = &printer->view->graph;
	if (graph->style == GRAPH_NONE)
		return;
	uint64_t least = graph_least_period(graph, &(struct call_node){ 0 }, layout->table->members[0].period);
	vector_for_each(row, &printer->rows)
		if (hist_weight(layout->hist, *row) >= least)
			vector_push(&printer->tree_rows, *row);
	call_forest_init(&printer->forest, layout->hist, layout->table, graph->label, &printer->tree_rows, least);
}

static void cut_pieces(struct table_printer *printer)
{
	size_t tree = 0, cost = PIECE_COST;
	for (size_t i = 0; i < printer->rows.count; i++, cost++) {
		if (cost >= PIECE_COST) {
			vector_push(&printer->pieces, (struct piece){ .first = i, .first_tree = tree });
			cost = 0;
		}
		vector_last(&printer->pieces)->end = i + 1;
		if (tree < printer->tree_rows.count && printer->tree_rows.items[tree] == printer->rows.items[i])
			cost += printer->forest.roots[tree++].chain_count;
	}
}

static void print_pieces(struct table_printer *printer)
{
	unsigned threads = parallel_width();
	printer->growers = xcalloc(threads, sizeof(*printer->growers));
	printer->buffers = xcalloc(threads, sizeof(*printer->buffers));
	cut_pieces(printer);
	parallel_for(printer->pieces.count, print_piece, printer);
	for (unsigned i = 0; i < threads; i++) {
		call_grower_deinit(&printer->growers[i]);
		outbuf_deinit(&printer->buffers[i]);
	}
	free(printer->growers);
	free(printer->buffers);
	vector_deinit(&printer->pieces);
	turns_deinit(&printer->turns);
}

void stdio_print_rows(const struct hist *hist, const struct hist_table *table, const struct view *view,
		      const struct stdio_options *options)
{
	struct table_printer printer = { view, options };
	/* As upstream, the rows under the percent limit count for the widths. */
	hist_select(hist, table, &(struct row_filter){ .function = view->filter.function }, &printer.rows);
	if (options->most_rows)
		printer.rows.count = MIN(printer.rows.count, options->most_rows);
	layout_init(&printer.layout, hist, table, printer.rows.items, printer.rows.count);
	for (unsigned i = 0; i < MIN(options->widths.count, printer.layout.count); i++)
		layout_set_width(&printer.layout, i, options->widths.items[i]);
	if (view->filter.least_percent > 0) {
		size_t most = printer.rows.count;
		printer.rows.count = 0;
		hist_select(hist, table, &view->filter, &printer.rows);
		printer.rows.count = MIN(printer.rows.count, most);
	}

	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	if (!options->quiet)
		print_column_headers(&printer, &out);
	outbuf_print(&out);
	plant_trees(&printer);
	print_pieces(&printer);
	call_forest_deinit(&printer.forest);
	vector_deinit(&printer.rows);
	vector_deinit(&printer.tree_rows);
}

void stdio_print_title(const struct hist_table *table, const struct stdio_options *options, struct outbuf *out)
{
	if (options->quiet)
		return;
	uint64_t period = 0;
	for (unsigned i = 0; i < table->member_count; i++)
		period += table->members[i].period;
	outbuf_string(out, "# Samples: ");
	print_short_count(out, hist_table_samples(table));
	outbuf_string(out, table->member_count > 1 ? " of events '" : " of event '");
	hist_table_name(table, out);
	outbuf_string(out, "'\n# Event count (approx.): ");
	outbuf_unsigned(out, period, 0);
	outbuf_string(out, "\n#\n");
}

void stdio_print_tables(const struct hist *hist, const struct view *view, const struct stdio_options *options)
{
	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	vector_for_each(table, &hist->tables) {
		if (!hist_table_samples(table) && !options->keep_empty)
			continue;
		stdio_print_title(table, options, &out);
		outbuf_print(&out);
		stdio_print_rows(hist, table, view, options);
		outbuf_string(&out, "\n\n");
	}
	outbuf_print(&out);
}

struct preamble {
	const struct hist *hist;
	struct outbuf text;
};

static void print_fixed_key(void *context, const struct sort_key *key, const char *value)
{
	struct preamble *preamble = context;
	if (!columns_have_key(&preamble->hist->options.columns, key))
		return;
	outbuf_printf(&preamble->text, "# %s: ", key->name);
	outbuf_text(&preamble->text, value);
	outbuf_char(&preamble->text, '\n');
}

void stdio_print_preamble(const struct session *session, const struct hist *hist)
{
	struct preamble preamble = { hist };
	view_for_each_fixed_key(session, print_fixed_key, &preamble);
	outbuf_string(&preamble.text, "#\n# Total Lost Samples: ");
	outbuf_unsigned(&preamble.text, session->lost, 0);
	outbuf_string(&preamble.text, "\n#\n");
	outbuf_print(&preamble.text);
	outbuf_deinit(&preamble.text);
}
