#include "util/ui/diff_stdio.h"

#include <inttypes.h>
#include <math.h>

#include "util/ui/layout.h"

enum {
	LONGEST_RULE = 60
};

enum figure {
	FIGURE_BASELINE,
	FIGURE_PERIOD,
	FIGURE_CHANGE,
	FIGURE_FORMULA,
};

struct diff_column {
	enum figure figure;
	unsigned recording;
	const char *header;
	int width;
};

struct table_printer {
	const struct diff *diff;
	const struct diff_table *table;
	const struct diff_text_options *options;
	VECTOR(struct diff_column) columns;
	int key_widths[MOST_COLUMNS];
	struct arena arena;
	struct outbuf out;
};

static void add_column(struct table_printer *printer, enum figure figure, unsigned recording, const char *header,
		       int width)
{
	if (printer->diff->count > 2)
		header = arena_printf(&printer->arena, "%s/%u", header, recording);
	vector_push(&printer->columns,
		    (struct diff_column){ figure, recording, header, MAX(width, (int)strlen(header)) });
}

static bool is_shown(const struct table_printer *printer, const struct diff_row *row)
{
	for (unsigned i = 0; i < printer->diff->count; i++)
		if (percent_of(row->sums[i].period, printer->table->totals[i].period) >=
		    printer->options->least_percent)
			return true;
	return false;
}

static void lay_out(struct table_printer *printer)
{
	static const struct {
		const char *header;
		int width;
	} changes[] = {
		[DIFF_DELTA_ABS] = { "Delta Abs", 9 },
		[DIFF_DELTA] = { "Delta", 7 },
		[DIFF_RATIO] = { "Ratio", 14 },
		[DIFF_WEIGHTED] = { "Weighted diff", 14 },
	};
	const struct diff *diff = printer->diff;
	for (unsigned i = 0; i < diff->count; i++) {
		if (i)
			add_column(printer, FIGURE_CHANGE, i, changes[diff->options.method].header,
				   changes[diff->options.method].width);
		else
			add_column(printer, FIGURE_BASELINE, 0, "Baseline", 8);
		if (i && printer->options->formulas)
			add_column(printer, FIGURE_FORMULA, i, "Formula", 70);
		if (printer->options->periods)
			add_column(printer, FIGURE_PERIOD, i, i ? "Period" : "Base period", 14);
	}
	for (unsigned i = 0; i < diff->keys.count; i++)
		printer->key_widths[i] = strlen(diff->keys.items[i].key->header);
	vector_for_each(row, &printer->table->rows) {
		const char *cell = row->cells;
		for (unsigned i = 0; i < diff->keys.count && is_shown(printer, row); i++, cell += strlen(cell) + 1)
			printer->key_widths[i] = MAX(printer->key_widths[i], (int)strlen(cell));
	}
	/* The last column is not padded, so its rule need not be as long as its longest name. */
	printer->key_widths[diff->keys.count - 1] = MIN(printer->key_widths[diff->keys.count - 1], LONGEST_RULE);
}

static void print_headers(struct table_printer *printer)
{
	const struct diff *diff = printer->diff;
	const char *separator = printer->options->separator;
	struct outbuf *out = &printer->out;
	outbuf_string(out, "# Event '");
	outbuf_text(out, printer->table->event->name);
	outbuf_string(out, diff->count > 2 ? "'\n#\n# Data files:\n" : "'\n");
	for (unsigned i = 0; diff->count > 2 && i < diff->count; i++) {
		outbuf_printf(out, "#  [%u] ", i);
		outbuf_text(out, printer->options->paths[i]);
		outbuf_string(out, i ? "\n" : " (Baseline)\n");
	}
	outbuf_string(out, "#\n# ");
	vector_for_each(column, &printer->columns)
		outbuf_printf(out, "%*s%s", separator ? 0 : column->width, column->header, separator ?: "  ");
	for (unsigned i = 0; i < diff->keys.count; i++) {
		bool last = i + 1 == diff->keys.count;
		outbuf_printf(out, "%*s%s", separator || last ? 0 : -printer->key_widths[i], diff->keys.items[i].key->header,
			      last ? "\n" : separator ?: "  ");
	}
	if (separator)
		return;
	outbuf_char(out, '#');
	for (size_t i = 0; i < printer->columns.count + diff->keys.count; i++) {
		outbuf_string(out, i ? "  " : " ");
		outbuf_repeat(out, '.',
			      i < printer->columns.count ? printer->columns.items[i].width
							 : printer->key_widths[i - printer->columns.count]);
	}
	outbuf_string(out, "\n#\n");
}

static void print_change(const struct diff_options *options, double value, struct outbuf *out)
{
	if (diff_compares_shares(options)) {
		outbuf_char(out, value < 0 ? '-' : '+');
		print_percent(out, fabs(value), 0);
	} else if (isinf(value)) {
		outbuf_string(out, "N/A");
	} else {
		outbuf_printf(out, "%.*f", options->method == DIFF_RATIO ? 6 : 0, value);
	}
}

static void print_formula(const struct table_printer *printer, const struct diff_sums *sums, unsigned recording,
			  struct outbuf *out)
{
	const struct diff_options *options = &printer->diff->options;
	const struct diff_sums *totals = printer->table->totals;
	uint64_t before = sums[0].period, after = sums[recording].period;
	if (options->method == DIFF_RATIO)
		outbuf_printf(out, "%" PRIu64 " / %" PRIu64, after, before);
	else if (options->method == DIFF_WEIGHTED)
		outbuf_printf(out, "(%" PRIu64 " * %" PRId64 ") - (%" PRIu64 " * %" PRId64 ")", after, options->weight,
			      before, options->baseline_weight);
	else
		outbuf_printf(out, "(%" PRIu64 " * 100 / %" PRIu64 ") - (%" PRIu64 " * 100 / %" PRIu64 ")", after,
			      totals[recording].period, before, totals[0].period);
}

static void print_figure(struct table_printer *printer, const struct diff_column *column, const struct diff_sums *sums)
{
	const struct diff_text_options *options = printer->options;
	struct outbuf *out = &printer->out;
	bool present = sums[0].samples || sums[column->recording].samples;
	struct diff_change change = { 0 };
	if (column->figure == FIGURE_CHANGE && present)
		change = diff_change_of(printer->diff, printer->table, sums, column->recording);
	bool colored = options->color && change.real;
	if (colored)
		outbuf_string(out, change.growth > 0 ? COLOR_RED : COLOR_GREEN);
	size_t start = out->size;
	if (column->figure == FIGURE_PERIOD) {
		outbuf_unsigned(out, sums[column->recording].period, 0);
	} else if (present && column->figure == FIGURE_BASELINE) {
		print_percent(out, percent_of(sums[0].period, printer->table->totals[0].period), 0);
		out->size -= options->separator != NULL; /* upstream has no % there */
	} else if (present && column->figure == FIGURE_CHANGE) {
		print_change(&printer->diff->options, change.value, out);
	} else if (present) {
		print_formula(printer, sums, column->recording, out);
	}
	if (!options->separator)
		outbuf_pad(out, start, column->width);
	if (colored)
		outbuf_string(out, COLOR_RESET);
	outbuf_string(out, options->separator ?: options->marks && change.real ? "* " : "  ");
}

static void print_row(struct table_printer *printer, const struct diff_row *row)
{
	const char *separator = printer->options->separator, *cell = row->cells;
	struct outbuf *out = &printer->out;
	outbuf_string(out, separator ? "" : "  ");
	vector_for_each(column, &printer->columns)
		print_figure(printer, column, row->sums);
	for (unsigned i = 0; i < printer->diff->keys.count; i++, cell += strlen(cell) + 1) {
		bool last = i + 1 == printer->diff->keys.count;
		size_t start = out->size;
		outbuf_string(out, cell);
		hide_separator(out, start, separator);
		outbuf_pad(out, start, separator || last ? 0 : -printer->key_widths[i]);
		outbuf_string(out, last ? "\n" : separator ?: "  ");
	}
}

static void print_totals(struct table_printer *printer)
{
	const struct diff_sums *totals = printer->table->totals;
	outbuf_string(&printer->out, "#\n");
	for (unsigned i = 1; i < printer->diff->count; i++) {
		outbuf_string(&printer->out, "# ");
		outbuf_text(&printer->out, printer->options->paths[i]);
		outbuf_printf(&printer->out,
			      ": the event count changed by %+.2f%% (%" PRIu64 " samples against %" PRIu64 ")\n",
			      percent_of(totals[i].period, totals[0].period) - 100, totals[i].samples,
			      totals[0].samples);
	}
	outbuf_string(&printer->out, "# * marks a change that is more than sampling noise\n");
}

void diff_print(const struct diff *diff, const struct diff_text_options *options)
{
	vector_for_each(table, &diff->tables) {
		struct table_printer printer = { diff, table, options };
		lay_out(&printer);
		outbuf_string(&printer.out, table > diff->tables.items ? "\n" : "");
		if (!options->quiet)
			print_headers(&printer);
		vector_for_each(row, &table->rows) {
			if (is_shown(&printer, row))
				print_row(&printer, row);
			if (printer.out.size > 1 << 16)
				outbuf_print(&printer.out);
		}
		if (!options->quiet && options->marks && !options->separator)
			print_totals(&printer);
		outbuf_print(&printer.out);
		outbuf_deinit(&printer.out);
		arena_deinit(&printer.arena);
		vector_deinit(&printer.columns);
	}
}

void diff_advise(const struct diff *diff)
{
	const struct diff_table *table = diff->tables.items;
	uint64_t shared = 0, all = 0;
	for (size_t at = 0; at < table->sums.count; at += diff->count) {
		all += table->sums.items[at].period;
		shared += table->sums.items[at + 1].samples ? table->sums.items[at].period : 0;
	}
	bool by_name = false;
	for (unsigned i = 0; i < diff->keys.count; i++)
		by_name |= diff->keys.items[i].key == &key_dso || diff->keys.items[i].key == &key_comm;
	if (by_name && shared < all / 2)
		log_warning(
			"most of the baseline has no counterpart: if a program was renamed, compare with --sort symbol");
}

static bool report_growth(const struct diff *diff, const struct diff_table *table, const struct diff_row *row,
			  unsigned recording, const char *path, double limit)
{
	struct diff_change change = diff_change_of(diff, table, row->sums, recording);
	if (!change.real || change.growth <= limit)
		return false;
	auto_free char *name = xmemdup(row->cells, row->cells_size);
	for (uint32_t i = 0; i + 1 < row->cells_size; i++)
		name[i] = name[i] ? name[i] : ' ';
	auto_free char *event = text_printable(table->event->name);
	error_report(error_new("%s: %s grew by %.2f%% of %s, above the limit of %g%%", path, name, change.growth, event,
			       limit));
	return true;
}

bool diff_report_growth(const struct diff *diff, const char *const *paths, double limit)
{
	bool any = false;
	vector_for_each(table, &diff->tables) {
		const struct diff_row total = { "the total", sizeof("the total"), table->totals };
		for (unsigned i = 1; i < diff->count; i++) {
			any |= report_growth(diff, table, &total, i, paths[i], limit);
			vector_for_each(row, &table->rows)
				any |= report_growth(diff, table, row, i, paths[i], limit);
		}
	}
	return any;
}
