/* A row's call tree as text, in each style of -g. */
#pragma once

#include "util/hist/calltree.h"

struct graph_printer {
	const struct graph_options *options;
	const struct call_forest *forest;
	struct call_grower *grower;
	uint64_t total_period; /* of the table */
	bool skip_first_frame; /* the row starts with the same name */
	bool color;
	struct outbuf *out;
};

void graph_print(const struct graph_printer *printer, struct call_node *root);

/* The escape sequence that colours a percentage, or "". */
const char *percent_color(double percent);
