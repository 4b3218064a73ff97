/* perf report: where a recording's samples fell. */
#include "builtin.h"
#include "util/data/describe.h"
#include "util/hist/branch.h"
#include "util/pipeline/inspect.h"
#include "util/ui/browser.h"
#include "util/ui/butterfly_stdio.h"

struct report {
	struct session_options session;
	struct view view;
	struct branch_options branches;
	struct stdio_options text;
	enum color_mode color;
	const char *butterfly;
	bool stdio, tui;
	bool header, header_only, full_header;
	bool stats, tasks, maps, dump;
	bool skip_empty;
};

static const struct option_spec unsupported_options[] = {
	OPT_UNSUPPORTED(0, "stitch-lbr", NULL),
	OPT_UNSUPPORTED('H', "hierarchy", "sort by several keys, or zoom in the browser"),
	OPT_UNSUPPORTED('T', "threads", "use --sort pid"),
	OPT_UNSUPPORTED(0, "show-cpu-utilization", "use --sort dso"),
	OPT_UNSUPPORTED(0, "gtk", "use perf export --format flamegraph"),
	OPT_UNSUPPORTED(0, "latency", NULL),
	OPT_UNSUPPORTED(0, "parallelism", NULL),
	OPT_UNSUPPORTED(0, "mem-mode", NULL),
	OPT_UNSUPPORTED(0, "pretty", NULL),
	OPT_UNSUPPORTED(0, "raw-trace", NULL),
	OPT_UNSUPPORTED(0, "samples", NULL),
	OPT_UNSUPPORTED(0, "show-ref-call-graph", NULL),
	OPT_UNSUPPORTED(0, "show-on-off-events", NULL),
	OPT_UNSUPPORTED(0, "switch-on", NULL),
	OPT_UNSUPPORTED(0, "switch-off", NULL),
	OPT_UNSUPPORTED(0, "socket-filter", "use --cpu"),
	OPT_UNSUPPORTED(0, "total-cycles", NULL),
	OPT_UNSUPPORTED(0, "percent-type", NULL),
	OPT_UNSUPPORTED(0, "disable-order", NULL),
	OPT_UNSUPPORTED('M', "disassembler-style", "use perf annotate"),
	OPT_UNSUPPORTED(0, "asm-raw", "use perf annotate"),
	OPT_UNSUPPORTED(0, "source", "use perf annotate"),
	OPT_UNSUPPORTED(0, "prefix", "use perf annotate"),
	OPT_UNSUPPORTED(0, "prefix-strip", "use perf annotate"),
	OPT_UNSUPPORTED(0, "objdump", "code is disassembled in process"),
	OPT_END,
};

static bool shapes_text(const struct report *report)
{
	return report->stdio || report->butterfly || report->header || report->text.separator ||
	       report->text.widths.count;
}

static void parse_options(struct report *report, int argc, char **argv)
{
	const struct view_option_table view_options = view_option_table(&report->view);
	const struct session_option_table session_options = session_option_table(&report->session);
	const struct option_spec options[] = {
		OPT_HEADING("Output"),
		OPT_BOOL(0, "stdio", &report->stdio, "print text, even on a terminal"),
		OPT_BOOL(0, "tui", &report->tui, "open the browser (the default on a terminal)"),
		OPT_CALLBACK(0, "stdio-color", option_color_mode, &report->color, "always|never|auto",
			     "whether text has colour", .flags = OPTION_VALUE_IF_WORD | OPTION_NEGATABLE),
		OPT_STRING('t', "field-separator", &report->text.separator, "TEXT", "put TEXT between columns"),
		OPT_CALLBACK('w', "column-widths", stdio_option_widths, &report->text.widths, "N,...",
			     "set the columns' widths"),
		OPT_BOOL(0, "skip-empty", &report->skip_empty, "leave out events without samples (the default)"),
		OPT_QUIET("print rows only: no comment lines and no advice"),
		OPT_HEADING("Call graphs"),
		OPT_CALLBACK('g', "call-graph", view_option_graph, &report->view, "SETTINGS",
			     "any of graph|fractal|flat|folded|none, THRESHOLD, LIMIT, caller|callee, "
			     "function|address|srcline, percent|period|count",
			     .flags = OPTION_VALUE_IF_WORD | OPTION_NEGATABLE),
		OPT_BOOL('G', "inverted", &report->view.inverted, "read stacks from the root down, as -g caller"),
		OPT_STRING(0, "butterfly", &report->butterfly, "SYMBOL", "show one function's callers and callees"),
		OPT_HEADING("Branches"),
		OPT_BOOL(
			'b', "branch-stack", &report->branches.rows,
			"count branches, by the keys symbol_, dso_, addr_ and srcline_ from and to, mispredict, cycles, abort, in_tx",
			.given = &report->branches.rows_given),
		OPT_BOOL(0, "branch-history", &report->branches.history,
			 "draw the branches that led to each sample as its call graph"),
		OPT_INCLUDE(view_options.specs),
		OPT_HEADING("The recording itself"),
		OPT_BOOL(0, "header", &report->header, "start with where and how it was recorded"),
		OPT_BOOL(0, "header-only", &report->header_only, "print only that"),
		OPT_BOOL('I', "show-info", &report->full_header, "add the topology and caches to the header"),
		OPT_BOOL(0, "stats", &report->stats, "count the records of each type"),
		OPT_BOOL(0, "tasks", &report->tasks, "list the threads"),
		OPT_BOOL(0, "mmaps", &report->maps, "list the threads with their mappings"),
		OPT_BOOL('D', "dump-raw-trace", &report->dump, "print every record"),
		OPT_INCLUDE(session_options.specs),
		OPT_INCLUDE(unsupported_options),
		OPT_END,
	};
	const struct command_line line = { "report", "[OPTIONS] [PART-OF-SYMBOL]", options };
	options_parse(&line, &argc, argv);
	if (argc) {
		report->view.filter.function = argv[0];
		options_refuse_arguments(&line, argc - 1, argv + 1);
	}
	const char *separator = report->text.separator;
	if (separator && (!*separator || *separator == '.'))
		options_fail(&line,
			     error_new("--field-separator cannot be empty or a dot, which replaces it in names"));
	report->text.quiet = log_level() == LOG_QUIET;
	report->text.keep_empty = !report->skip_empty;
	report->text.color = color_wanted(report->color) && !separator;
}

static void print_header(const struct report *report, const struct session *session)
{
	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	if (report->header || report->header_only)
		describe_header(session->recording, report->full_header, &out);
	else if (!report->text.quiet)
		outbuf_string(
			&out,
			"# To display the perf.data header info, please use --header/--header-only options.\n#\n");
	outbuf_print(&out);
}

static struct error *inspect(const struct report *report, struct session *session)
{
	pager_start();
	if (report->header || report->header_only)
		print_header(report, session);
	if (report->header_only)
		return NULL;
	if (report->dump)
		return inspect_dump(session);
	return report->stats ? inspect_stats(session) : inspect_tasks(session, report->maps);
}

static bool has_samples(const struct profile *profile)
{
	bool any = profile->entries.count;
	for (size_t i = 0; i < profile->session->recording->events.count; i++)
		any |= profile->totals[i].excluded_samples > 0;
	return any;
}

static struct error *print_report(const struct report *report, const struct profile *profile)
{
	AUTO(catalog_free) struct catalog *catalog = catalog_new(profile, &report->view.catalog);
	AUTO(hist_free) struct hist *hist = hist_new(catalog, &report->view.hist);
	pager_start();
	if (report->butterfly)
		return butterflies_print(hist, &report->view, report->butterfly, &report->text);
	print_header(report, profile->session);
	if (!report->text.quiet)
		stdio_print_preamble(profile->session, hist);
	stdio_print_tables(hist, &report->view, &report->text);
	return NULL;
}

static bool opens_browser(const struct report *report)
{
	return report->tui || (!shapes_text(report) && terminal_is_output());
}

static struct error *show_report(const struct report *report, const struct profile *profile)
{
	if (!opens_browser(report))
		return print_report(report, profile);
	struct error *error = browser_run(&report->view, profile, NULL);
	if (report->tui)
		return error;
	return error_discard(error) ? print_report(report, profile) : NULL;
}

static struct error *run_report(struct report *report)
{
	AUTO(session_close) struct session *session = NULL;
	branch_view_ask_of_trace(&report->branches, &report->view, report->butterfly, &report->session.itrace);
	TRY(session_open(&report->session, &session));
	if (report->header_only || report->stats || report->tasks || report->maps || report->dump)
		return inspect(report, session);

	if (report->tui && shapes_text(report))
		return error_new("--tui cannot go with the options that shape text, such as --stdio");
	report->view.profile.stacks = report->butterfly;
	report->view.profile.merges_threads = !opens_browser(report);
	TRY(branch_view_prepare(&report->branches, &report->view, session));
	TRY(view_prepare(&report->view, session));
	AUTO(profile_free) struct profile *profile = NULL;
	TRY(profile_read(session, &report->view.profile, &profile));
	if (has_samples(profile))
		TRY(show_report(report, profile));
	else
		log_warning("%s has no samples%s", session->recording->path,
			    session->filter.by_scope ? " on those CPUs or in that time" : "");
	pipeline_advise(session);
	return NULL;
}

int cmd_report(int argc, char **argv)
{
	struct report report = { .session = SESSION_DEFAULTS, .view = VIEW_DEFAULTS, .skip_empty = true };
	parse_options(&report, argc, argv);
	struct error *error = run_report(&report);
	vector_deinit(&report.text.widths);
	return error_report(error);
}
