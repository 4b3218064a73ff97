#include "util/ui/butterfly_stdio.h"

#include "util/hist/butterfly.h"
#include "util/ui/layout.h"

struct butterfly_printer {
	const struct hist *hist;
	const struct view *view;
	const struct butterfly *butterfly;
	uint64_t total_period;
	struct outbuf *out;
};

static void print_wing(const struct butterfly_printer *printer, const char *role, uint32_t function, uint64_t period)
{
	struct catalog *catalog = printer->hist->catalog;
	const struct key_value *value = &catalog_ranking(catalog, &key_symbol)->values[function];
	struct outbuf *out = printer->out;
	print_percent(out, percent_of(period, printer->total_period), 10);
	print_percent(out, percent_of(period, printer->butterfly->period), 10);
	outbuf_printf(out, "  %-8s  ", role);
	key_print_function(value, &catalog->options.keys, out);
	outbuf_string(out, "  [");
	outbuf_text(out, value->detail + (*value->detail == '['));
	outbuf_string(out, *value->detail == '[' ? "\n" : "]\n");
}

static void print_wings(const struct butterfly_printer *printer, const char *role, const wing_vector *wings)
{
	vector_for_each(wing, wings)
		if (percent_of(wing->period, printer->total_period) >= printer->view->filter.least_percent)
			print_wing(printer, role, wing->function, wing->period);
}

static void print_butterfly(const struct butterfly_printer *printer)
{
	const struct butterfly *butterfly = printer->butterfly;
	print_wings(printer, "caller", &butterfly->callers);
	print_wing(printer, "==>", butterfly->function, butterfly->period);
	if (butterfly->self_period)
		print_wing(printer, "self", butterfly->function, butterfly->self_period);
	print_wings(printer, "callee", &butterfly->callees);
	outbuf_char(printer->out, '\n');
}

struct error *butterflies_print(const struct hist *hist, const struct view *view, const char *name,
				const struct stdio_options *options)
{
	auto_vector id_vector functions = { 0 };
	TRY(butterfly_find(hist->catalog, name, &functions));
	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	bool found = false;
	vector_for_each(table, &hist->tables) {
		bool titled = false;
		vector_for_each(function, &functions) {
			CLEANUP(butterfly_deinit) struct butterfly butterfly;
			butterfly_init(&butterfly, hist, table, *function);
			if (!butterfly.period)
				continue;
			if (!titled && !options->quiet) {
				stdio_print_title(table, options, &out);
				outbuf_string(&out, "#    Total     Share  Role      Symbol\n"
						    "# ........  ........  ........  ......\n#\n");
			}
			found = titled = true;
			print_butterfly(
				&(struct butterfly_printer){ hist, view, &butterfly, table->members[0].period, &out });
		}
	}
	outbuf_print(&out);
	return found ? NULL : error_new("no sample that passes the filters has '%s' on its stack", name);
}
