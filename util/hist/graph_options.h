/* How call graphs are to be shown. */
#pragma once

#include "util/hist/key.h"

enum graph_style {
	GRAPH_NONE,
	GRAPH_ABSOLUTE, /* a tree, with shares of all samples */
	GRAPH_FRACTAL,	/* a tree, with shares of the parent */
	GRAPH_FLAT,
	GRAPH_FOLDED,
};

enum graph_value {
	GRAPH_PERCENT,
	GRAPH_PERIOD,
	GRAPH_COUNT,
};

enum graph_order {
	GRAPH_ORDER_UNSET,
	GRAPH_CALLER, /* from the root */
	GRAPH_CALLEE,
};

/* What -g says. */
struct graph_options {
	enum graph_style style;
	enum graph_value value;
	enum graph_order order;
	const struct sort_key *label; /* key_symbol, key_call_address or key_call_line */
	double threshold;	      /* percent */
	bool threshold_given;
	unsigned limit; /* of branches at each node, or 0 */
};

#define GRAPH_DEFAULTS                                                                                                 \
	{                                                                                                              \
		.style = GRAPH_ABSOLUTE, .label = &key_symbol, .threshold = 0.5                                        \
	}

/* Reads words such as "fractal,0.5,caller" over the options. */
struct error *graph_options_parse(struct graph_options *options, const char *text) MUST_CHECK;
