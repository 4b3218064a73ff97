#include "util/ui/layout.h"

#include <math.h>

enum {
	PERCENT_WIDTH = 8,
	COUNT_WIDTH = 12,
};

static const char *measure_header(enum measure measure, bool children)
{
	static const char *const headers[] = {
		[MEASURE_CHILDREN] = "Children",
		[MEASURE_OVERHEAD] = "Overhead",
		[MEASURE_SAMPLE_COUNT] = "Samples",
		[MEASURE_TOTAL_PERIOD] = "Period",
	};
	return measure == MEASURE_OVERHEAD && children ? "Self" : headers[measure];
}

static int widest_cell(const struct layout *layout, const struct layout_column *column, const uint32_t *rows,
		       size_t row_count)
{
	const struct sort_key *key = column->column.key;
	auto_free bool *used = xcalloc(column->ranking->count, sizeof(*used));
	for (size_t i = 0; i < row_count; i++)
		used[hist_rank(&layout->hist->rows[rows[i]], key, column->ranking)] = true;
	CLEANUP(outbuf_deinit) struct outbuf cell = { 0 };
	size_t widest = MAX(strlen(column->header), key->least_width);
	for (uint32_t rank = 0; rank < column->ranking->count; rank++) {
		if (!used[rank])
			continue;
		cell.size = 0;
		key->print(&column->ranking->values[rank], &layout->hist->catalog->options.keys, &cell);
		widest = MAX(widest, cell.size);
	}
	return MIN(widest, INT16_MAX);
}

void layout_init(struct layout *layout, const struct hist *hist, const struct hist_table *table, const uint32_t *rows,
		 size_t row_count)
{
	const struct column_list *shown = &hist->options.columns.shown;
	*layout = (struct layout){ hist, table, .count = shown->count };
	bool shows_children = false;
	for (unsigned i = 0; i < shown->count; i++)
		shows_children |= shown->items[i].measure == MEASURE_CHILDREN;
	for (unsigned i = 0; i < shown->count; i++) {
		struct layout_column *column = &layout->columns[i];
		column->column = shown->items[i];
		if (column->column.key) {
			column->header = column->column.key->header;
			column->ranking = catalog_ranking(hist->catalog, column->column.key);
			column->width = widest_cell(layout, column, rows, row_count);
		} else {
			column->header = measure_header(column->column.measure, shows_children);
			layout_set_width(layout, i, 0);
		}
	}
}

void layout_set_width(struct layout *layout, unsigned index, int width)
{
	struct layout_column *column = &layout->columns[index];
	if (column->column.key) {
		column->cut |= width && width < column->width;
		column->width = width ? width : column->width;
		return;
	}
	bool counts = column->column.measure == MEASURE_SAMPLE_COUNT || column->column.measure == MEASURE_TOTAL_PERIOD;
	column->member_width = MAX(width, counts ? COUNT_WIDTH : PERCENT_WIDTH);
	column->width = column->member_width * (int)layout->table->member_count;
}

double layout_print_measure(const struct layout *layout, enum measure measure, uint32_t row, unsigned member, int width,
			    struct outbuf *out)
{
	uint64_t amount = hist_measure(&hist_sums(layout->hist, row)[member], measure);
	if (measure == MEASURE_SAMPLE_COUNT || measure == MEASURE_TOTAL_PERIOD) {
		outbuf_char(out, ' ');
		outbuf_unsigned(out, amount, MAX(width - 1, 0));
		return 0;
	}
	double percent = percent_of(amount, layout->table->members[member].period);
	outbuf_char(out, ' ');
	print_percent(out, percent, width - 1);
	return percent;
}

void print_percent(struct outbuf *out, double percent, int width)
{
	/* The product is exact in a long double, so ties round as they do in printf. */
	uint64_t hundredths = percent < 0.004 ? 0 : llrintl((long double)percent * 100);
	outbuf_unsigned(out, hundredths / 100, MAX(width - 4, 0));
	outbuf_bytes(out, (const char[]){ '.', (char)('0' + hundredths / 10 % 10), (char)('0' + hundredths % 10), '%' },
		     4);
}

void print_short_count(struct outbuf *out, uint64_t count)
{
	const char *unit = " KMG";
	for (; count > 1000 && unit[1]; unit++)
		count /= 1000;
	outbuf_unsigned(out, count, 0);
	outbuf_char(out, *unit);
}

void hide_separator(struct outbuf *out, size_t start, const char *separator)
{
	for (size_t i = start; separator && i < out->size; i++)
		if (out->data[i] == *separator)
			out->data[i] = '.';
}
