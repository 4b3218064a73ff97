/* The columns of one table with their widths, and the text of their cells. */
#pragma once

#include "util/hist/hist.h"

struct layout_column {
	struct column column;
	const char *header;
	const struct ranking *ranking; /* of a key */
	int width;
	int member_width; /* of each event's part of a measure */
	bool cut;	  /* a cell may be wider than the column */
};

struct layout {
	const struct hist *hist;
	const struct hist_table *table;
	struct layout_column columns[MOST_COLUMNS];
	unsigned count;
};

/* Makes each column wide enough for each of the rows. */
void layout_init(struct layout *layout, const struct hist *hist, const struct hist_table *table, const uint32_t *rows,
		 size_t row_count);
void layout_set_width(struct layout *layout, unsigned index, int width);

/* A key's cell, without padding. */
static inline void layout_print_key(const struct layout *layout, const struct layout_column *column, uint32_t row,
				    struct outbuf *out)
{
	const struct sort_key *key = column->column.key;
	uint32_t rank = hist_rank(&layout->hist->rows[row], key, column->ranking);
	key->print(&column->ranking->values[rank], &layout->hist->catalog->options.keys, out);
}

/* The last column usually has the most values, which rows visit in no order. */
static inline void layout_prefetch(const struct layout *layout, uint32_t row)
{
	const struct layout_column *column = &layout->columns[layout->count - 1];
	if (column->column.key)
		__builtin_prefetch(&column->ranking->values[hist_rank(&layout->hist->rows[row], column->column.key,
								      column->ranking)]);
}

/* One event's part of a measure's cell, padded on the left. Gives the percentage, or 0 if it is none. */
double layout_print_measure(const struct layout *layout, enum measure measure, uint32_t row, unsigned member, int width,
			    struct outbuf *out);

/* As printf's "%*.2f%%", where the width includes the sign. */
void print_percent(struct outbuf *out, double percent, int width);
/* A count in at most four digits and a letter: 462K. */
void print_short_count(struct outbuf *out, uint64_t count);

/* Turns the separator, if there is one, into dots in the text from `start`: a name must not pass for two fields. */
void hide_separator(struct outbuf *out, size_t start, const char *separator);

/* How much attention a share deserves. */
enum heat {
	HEAT_COLD,
	HEAT_WARM,
	HEAT_HOT,
};

static inline enum heat heat_of(double percent)
{
	return percent >= 5 ? HEAT_HOT : percent > 0.5 ? HEAT_WARM : HEAT_COLD;
}
