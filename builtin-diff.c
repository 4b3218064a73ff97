/* perf diff: how recordings differ from a baseline. */
#include "builtin.h"
#include "util/export/export.h"
#include "util/ui/diff_stdio.h"

enum {
	EXIT_GREW = 2,
	MOST_RECORDINGS = 64,
};

struct settings {
	struct session_options session;
	struct view view;
	struct diff_options diff;
	struct diff_text_options text;
	argument_vector paths;
	string_vector times; /* one for each recording, or one for all */
	enum color_mode color;
	const char *flamegraph;
	double limit;
	bool has_limit;
};

struct input {
	struct session *session;
	struct view view;
	struct profile *profile;
	struct catalog *catalog;
};

struct inputs {
	struct input items[MOST_RECORDINGS];
	struct hist *hists[MOST_RECORDINGS];
};

static struct error *check_settings(const struct settings *settings)
{
	size_t count = settings->paths.count;
	const char *separator = settings->text.separator;
	if (count > MOST_RECORDINGS)
		return error_new("at most %d recordings can be compared", MOST_RECORDINGS);
	if (settings->diff.order < 0 || (size_t)settings->diff.order >= count)
		return error_new("--order must be from 0 to %zu", count - 1);
	if (settings->times.count > 1 && settings->times.count != count)
		return error_new("--time needs one range, or one for each recording with colons between");
	if (settings->flamegraph && count != 2)
		return error_new("--flamegraph compares two recordings");
	if (settings->has_limit && settings->diff.only_shared)
		return error_new("--baseline-only would hide new functions from --fail-above");
	if (separator && (!*separator || *separator == '.'))
		return error_new("--field-separator cannot be empty or a dot, which replaces it in names");
	return NULL;
}

static void parse_arguments(struct settings *settings, int argc, char **argv)
{
	struct filter_options *filter = &settings->session.filter;
	const struct session_option_table shared = session_option_table(&settings->session);
	const struct option_spec options[] = {
		OPT_HEADING("Comparison"),
		OPT_CALLBACK('c', "compute", diff_option_method, &settings->diff, "METHOD",
			     "delta-abs (the default), delta, ratio or wdiff:WEIGHT,WEIGHT"),
		OPT_STRING('s', "sort", &settings->view.columns.sort, "KEYS",
			   "match rows by these keys of report (dso,symbol)"),
		OPT_INT('o', "order", &settings->diff.order, "N",
			"sort by the change in recording N (1); 0 is the baseline"),
		OPT_BOOL('b', "baseline-only", &settings->diff.only_shared, "leave out the rows that are new or gone"),
		OPT_CALLBACK(0, "percentage", view_option_percentage, &settings->view.hist.relative,
			     "relative|absolute", "whether shares are of the filtered samples or of all"),
		OPT_CALLBACK(0, "fail-above", view_option_percent, &settings->limit, "PERCENT",
			     "exit with 2 if anything grew by more than this, and by more than noise",
			     .given = &settings->has_limit),
		OPT_HEADING("Output"),
		OPT_BOOL('p', "period", &settings->text.periods, "add the periods"),
		OPT_BOOL('F', "formula", &settings->text.formulas, "add how each change was computed"),
		OPT_BOOL(0, "marks", &settings->text.marks,
			 "put * after changes that are more than noise (the default)"),
		OPT_CALLBACK(0, "percent-limit", view_option_percent, &settings->text.least_percent, "PERCENT",
			     "hide the rows that are below this in every recording"),
		OPT_STRING('t', "field-separator", &settings->text.separator, "TEXT", "put TEXT between columns"),
		OPT_CALLBACK(0, "stdio-color", option_color_mode, &settings->color, "always|never|auto",
			     "whether text has colour"),
		OPT_STRING(0, "flamegraph", &settings->flamegraph, "FILE",
			   "also write a flame graph, coloured by change"),
		OPT_QUIET("print rows only: no comment lines and no advice"),
		OPT_STRING('C', "comms", &filter->comms, "LIST", "only threads with these names"),
		OPT_IGNORED('m', "modules", NULL, "no effect: modules always have their symbols"),
		OPT_UNSUPPORTED('i', "input", "name the recordings as arguments"),
		OPT_UNSUPPORTED('D', "dump-raw-trace", "use perf report -D"),
		OPT_UNSUPPORTED(0, "cycles-hist", NULL),
		OPT_UNSUPPORTED(0, "stream", NULL),
		OPT_INCLUDE(shared.specs),
		OPT_END,
	};
	const struct command_line line = { "diff", "[OPTIONS] [[BASELINE] RECORDING...]", options };
	options_parse(&line, &argc, argv);
	if (argc < 2)
		vector_push(&settings->paths, "perf.data.old");
	if (!argc)
		vector_push(&settings->paths, "perf.data");
	vector_append(&settings->paths, argv, argc);
	auto_free char *times = xstrdup(filter->time ?: "");
	for (char *rest = times; rest;)
		vector_push(&settings->times, xstrdup(strsep(&rest, ":")));
	struct error *mistake = check_settings(settings);
	if (mistake)
		options_fail(&line, mistake);

	settings->text.paths = settings->paths.items;
	settings->text.quiet = log_level() == LOG_QUIET;
	settings->text.color = color_wanted(settings->color) && !settings->text.separator;
	if (settings->flamegraph)
		settings->session.itrace.chain_depth = ITRACE_MOST_ENTRIES;
}

static struct error *read_input(const struct settings *settings, size_t index, struct inputs *inputs)
{
	struct input *input = &inputs->items[index];
	struct session_options options = settings->session;
	const char *time = settings->times.items[settings->times.count > 1 ? index : 0];
	options.input = settings->paths.items[index];
	options.filter.time = *time ? time : NULL;
	options.search.elder = index ? inputs->items[0].session->binaries : NULL;
	TRY(session_open(&options, &input->session));

	struct view *view = &input->view;
	*view = settings->view;
	view->profile.merges_threads = true;
	TRY(view_prepare(view, input->session));
	view->profile.stacks |= settings->flamegraph != NULL;
	view->catalog.inlines = false;
	return profile_read(input->session, &view->profile, &input->profile);
}

static void inputs_deinit(struct inputs *inputs)
{
	for (size_t i = MOST_RECORDINGS; i--;) {
		hist_free_on_exit(&inputs->hists[i]);
		catalog_free_on_exit(&inputs->items[i].catalog);
		profile_free_on_exit(&inputs->items[i].profile);
		session_close_on_exit(&inputs->items[i].session);
	}
}

static struct error *run(const struct settings *settings, bool *grew)
{
	CLEANUP(inputs_deinit) struct inputs inputs = { 0 };
	size_t count = settings->paths.count;
	for (size_t i = 0; i < count; i++)
		TRY(read_input(settings, i, &inputs));
	/* Names come last, so that the kernel lists its own while every recording is read. */
	for (size_t i = 0; i < count; i++) {
		struct input *input = &inputs.items[i];
		input->catalog = catalog_new(input->profile, &input->view.catalog);
		inputs.hists[i] = hist_new(input->catalog, &input->view.hist);
	}
	CLEANUP(diff_deinit) struct diff diff = { 0 };
	TRY(diff_init(&diff, inputs.hists, count, &settings->diff));
	if (settings->flamegraph)
		TRY(export_differential_flamegraph(inputs.items[0].profile, inputs.items[1].profile,
						   &(struct export_options){ 0 }, settings->flamegraph));
	pager_start();
	diff_print(&diff, &settings->text);
	diff_advise(&diff);
	for (size_t i = 0; i < count; i++)
		pipeline_advise(inputs.items[i].session);
	*grew = settings->has_limit && diff_report_growth(&diff, settings->paths.items, settings->limit);
	return NULL;
}

int cmd_diff(int argc, char **argv)
{
	struct settings settings = {
		.session = SESSION_DEFAULTS, .view = VIEW_DEFAULTS, .diff.order = 1, .text.marks = true
	};
	settings.view.columns.sort = settings.view.columns.default_sort = "dso,symbol";
	settings.view.columns.children = false;
	settings.view.graph.style = GRAPH_NONE;
	settings.view.group_given = true;
	parse_arguments(&settings, argc, argv);
	bool grew = false;
	int status = error_report(run(&settings, &grew));
	vector_deinit(&settings.paths);
	string_vector_deinit(&settings.times);
	return status ?: grew ? EXIT_GREW : 0;
}
