#include "util/ui/stdio_graph.h"

#include "util/cli/terminal.h"
#include "util/ui/layout.h"

enum {
	MARGIN = 12,
	STEP = 11, /* the width of one level of branches */
};

const char *percent_color(double percent)
{
	static const char *const colors[] = { [HEAT_COLD] = "", [HEAT_WARM] = COLOR_GREEN, [HEAT_HOT] = COLOR_RED };
	return colors[heat_of(percent)];
}

static void print_value(const struct graph_printer *printer, uint64_t period, uint64_t samples, uint64_t whole)
{
	struct outbuf *out = printer->out;
	if (printer->options->value != GRAPH_PERCENT) {
		outbuf_unsigned(out, printer->options->value == GRAPH_COUNT ? samples : period, 0);
		return;
	}
	double percent = percent_of(period, whole);
	const char *color = printer->color ? percent_color(percent) : "";
	outbuf_string(out, color);
	print_percent(out, percent, 0);
	outbuf_string(out, *color ? COLOR_RESET : "");
}

/* --- graph and fractal --- */

static bool is_fractal(const struct graph_printer *printer)
{
	return printer->options->style == GRAPH_FRACTAL;
}

static void expand(const struct graph_printer *printer, struct call_node *node)
{
	uint64_t least = graph_least_period(printer->options, node, printer->total_period);
	call_node_expand(node, printer->forest, least, printer->grower);
}

static void print_frames(const struct graph_printer *printer, const struct call_node *node, uint32_t from, uint32_t to,
			 const struct outbuf *indent)
{
	for (uint32_t frame = from; frame < to; frame++) {
		outbuf_bytes(printer->out, indent->data, indent->size);
		call_forest_print_label(printer->forest, call_node_label(node, frame), printer->out);
		outbuf_char(printer->out, '\n');
	}
}

static void print_fork(const struct graph_printer *printer, const struct outbuf *indent, bool last, uint64_t period,
		       uint64_t samples, uint64_t whole)
{
	outbuf_bytes(printer->out, indent->data, indent->size);
	outbuf_string(printer->out, last ? " --" : "|--");
	print_value(printer, period, samples, whole);
	outbuf_string(printer->out, "--");
}

/* `whole` is what the children's percentages are of. */
static void print_branches(const struct graph_printer *printer, const struct call_node *node, uint64_t whole,
			   struct outbuf *indent)
{
	struct outbuf *out = printer->out;
	uint64_t rest_period = whole, rest_samples = node->samples - node->self_samples;
	uint32_t count = printer->options->limit ? MIN(node->child_count, printer->options->limit) : node->child_count;
	for (uint32_t i = 0; i < count; i++) {
		struct call_node *child = &node->children[i];
		rest_period -= child->period;
		rest_samples -= child->samples;
		bool last = i + 1 == node->child_count && !(is_fractal(printer) && rest_period);
		outbuf_bytes(out, indent->data, indent->size);
		outbuf_string(out, "|          \n");
		print_fork(printer, indent, last, child->period, child->samples, whole);
		print_frames(printer, child, child->start, child->start + 1, &(struct outbuf){ 0 });

		outbuf_char(indent, last ? ' ' : '|');
		outbuf_repeat(indent, ' ', STEP - 1);
		print_frames(printer, child, child->start + 1, child->end, indent);
		expand(printer, child);
		print_branches(printer, child, is_fractal(printer) ? child->period - child->self_period : whole,
			       indent);
		indent->size -= STEP;
	}
	if (is_fractal(printer) && count && rest_period) {
		print_fork(printer, indent, true, rest_period, rest_samples, whole);
		outbuf_string(out, "[...]\n");
	}
}

/* A trunk that holds all of the row's samples needs no percentage. */
static void print_trunk(const struct graph_printer *printer, const struct call_node *trunk, struct outbuf *indent)
{
	uint32_t first = printer->skip_first_frame, limit = printer->options->limit;
	if (first == trunk->end)
		return;
	outbuf_bytes(printer->out, indent->data, indent->size);
	outbuf_string(printer->out, "|\n");
	outbuf_string(indent, "---");
	print_frames(printer, trunk, first, first + 1, indent);
	memset(indent->data + MARGIN, ' ', indent->size - MARGIN);
	print_frames(printer, trunk, first + 1, limit && limit < trunk->end - first ? first + limit : trunk->end,
		     indent);
}

static void print_tree(const struct graph_printer *printer, struct call_node *root)
{
	size_t start = printer->out->size;
	CLEANUP(outbuf_deinit) struct outbuf indent = { 0 };
	outbuf_repeat(&indent, ' ', MARGIN);
	struct call_node *top = root;
	expand(printer, root);
	if (root->child_count == 1 && root->children[0].period == root->period) {
		top = &root->children[0];
		print_trunk(printer, top, &indent);
		expand(printer, top);
	}
	print_branches(printer, top, is_fractal(printer) ? root->period : printer->total_period, &indent);
	if (printer->out->size != start)
		outbuf_char(printer->out, '\n');
}

/* --- flat and folded --- */

typedef VECTOR(const struct call_node *) node_vector;

static void find_chain_ends(const struct graph_printer *printer, struct call_node *node, node_vector *ends)
{
	expand(printer, node);
	if (node->end && node->self_period &&
	    node->self_period >= graph_least_period(printer->options, node, printer->total_period))
		vector_push(ends, node);
	for (uint32_t i = 0; i < node->child_count; i++)
		find_chain_ends(printer, &node->children[i], ends);
}

static int compare_chain_ends(const void *a, const void *b, void *forest)
{
	const struct call_node *left = *(const struct call_node *const *)a,
			       *right = *(const struct call_node *const *)b;
	if (left->self_period != right->self_period)
		return COMPARE(right->self_period, left->self_period);
	for (uint32_t frame = 0; frame < MIN(left->end, right->end); frame++)
		if (call_node_label(left, frame) != call_node_label(right, frame))
			return call_forest_compare_labels(forest, call_node_label(left, frame),
							  call_node_label(right, frame));
	return COMPARE(right->end, left->end);
}

static void print_chains(const struct graph_printer *printer, struct call_node *root)
{
	auto_vector node_vector ends = { 0 };
	find_chain_ends(printer, root, &ends);
	if (!ends.count)
		return;
	qsort_r(ends.items, ends.count, sizeof(*ends.items), compare_chain_ends, (void *)printer->forest);
	if (printer->options->limit)
		ends.count = MIN(ends.count, printer->options->limit);
	bool flat = printer->options->style == GRAPH_FLAT;
	struct outbuf *out = printer->out;
	vector_for_each(end, &ends) {
		outbuf_repeat(out, ' ', flat ? STEP : 0);
		/* As upstream, a flat chain's value includes the longer chains that start with it. */
		print_value(printer, flat ? (*end)->period : (*end)->self_period,
			    flat ? (*end)->samples : (*end)->self_samples, printer->total_period);
		for (uint32_t frame = 0; frame < (*end)->end; frame++) {
			outbuf_string(out, flat ? "\n                " : frame ? ";" : " ");
			call_forest_print_label(printer->forest, call_node_label(*end, frame), out);
		}
		outbuf_string(out, flat ? "\n\n" : "\n");
	}
}

void graph_print(const struct graph_printer *printer, struct call_node *root)
{
	if (printer->options->style == GRAPH_FLAT || printer->options->style == GRAPH_FOLDED)
		print_chains(printer, root);
	else
		print_tree(printer, root);
	arena_reset(&printer->grower->nodes);
}
