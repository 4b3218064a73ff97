/* Reports as text on standard output. */
#pragma once

#include "util/hist/view.h"

struct stdio_options {
	const char *separator; /* between columns, or NULL for aligned ones */
	int_vector widths;     /* of the first columns; 0 leaves one as it is */
	bool color;
	bool quiet;	  /* no comment lines */
	bool keep_empty;  /* show the tables without samples too */
	size_t most_rows; /* or 0 */
};

/* An option callback that reads a list of widths into an int_vector. */
struct error *stdio_option_widths(void *target, const char *value, bool negated);

/* The comment lines that open a report: the filters that replace columns, and the lost samples. */
void stdio_print_preamble(const struct session *session, const struct hist *hist);
/* Appends the comment lines that name a table. */
void stdio_print_title(const struct hist_table *table, const struct stdio_options *options, struct outbuf *out);
/* Each table, under a title. */
void stdio_print_tables(const struct hist *hist, const struct view *view, const struct stdio_options *options);
/* The column headers and rows of one table. */
void stdio_print_rows(const struct hist *hist, const struct hist_table *table, const struct view *view,
		      const struct stdio_options *options);
