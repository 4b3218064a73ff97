/* A comparison of recordings as text. */
#pragma once

#include "util/hist/diff.h"

struct diff_text_options {
	const char *const *paths; /* by recording */
	const char *separator;	  /* between columns, or NULL for aligned ones */
	bool periods, formulas, marks, color, quiet;
	double least_percent; /* hide the rows whose share is below this in every recording */
};

/* Prints each table on standard output. */
void diff_print(const struct diff *diff, const struct diff_text_options *options);
/* Warns if so few rows were matched that the programs must have been renamed. */
void diff_advise(const struct diff *diff);
/* Names, on stderr, what grew by more than the limit and by more than noise. Says whether anything did. */
bool diff_report_growth(const struct diff *diff, const char *const *paths, double limit);
