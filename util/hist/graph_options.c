#include "util/hist/graph_options.h"

#include <strings.h>

static bool parse_graph_word(struct graph_options *options, struct suggestion *suggestion)
{
	static const struct {
		const char *name;
		enum {
			STYLE,
			VALUE,
			ORDER,
			LABEL
		} part;
		int number;
		const struct sort_key *label;
	} words[] = {
		{ "graph", STYLE, GRAPH_ABSOLUTE },
		{ "fractal", STYLE, GRAPH_FRACTAL },
		{ "flat", STYLE, GRAPH_FLAT },
		{ "folded", STYLE, GRAPH_FOLDED },
		{ "none", STYLE, GRAPH_NONE },
		{ "caller", ORDER, GRAPH_CALLER },
		{ "callee", ORDER, GRAPH_CALLEE },
		{ "function", LABEL, .label = &key_symbol },
		{ "address", LABEL, .label = &key_call_address },
		{ "srcline", LABEL, .label = &key_call_line },
		{ "percent", VALUE, GRAPH_PERCENT },
		{ "period", VALUE, GRAPH_PERIOD },
		{ "count", VALUE, GRAPH_COUNT },
	};
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		suggestion_consider(suggestion, words[i].name);
		if (strncasecmp(words[i].name, suggestion->typed, strlen(suggestion->typed)) != 0)
			continue;
		if (words[i].part == STYLE)
			options->style = words[i].number;
		else if (words[i].part == VALUE)
			options->value = words[i].number;
		else if (words[i].part == ORDER)
			options->order = words[i].number;
		else
			options->label = words[i].label;
		return true;
	}
	return false;
}

struct error *graph_options_parse(struct graph_options *options, const char *text)
{
	CLEANUP(string_vector_deinit) string_vector words = { 0 };
	text_split(text, ",", &words);
	unsigned numbers = 0;
	vector_for_each(word, &words) {
		struct suggestion suggestion = { .typed = *word };
		double number;
		if (parse_graph_word(options, &suggestion))
			continue;
		if (strcasecmp(*word, "branch") == 0)
			return error_new("'branch' is not supported here: use --branch-history");
		if (!text_to_double(*word, &number))
			return suggestion_error(&suggestion, "call graph setting");
		if (numbers == 0 && number >= 0 && number <= 100) {
			options->threshold = number;
			options->threshold_given = true;
		} else if (numbers == 1 && number >= 0 && number <= UINT32_MAX && number == (unsigned)number) {
			options->limit = number;
		} else {
			return error_new("'%s': the numbers are a threshold from 0 to 100, then a whole limit", *word);
		}
		numbers++;
	}
	return NULL;
}
