/* perf top: the report of what is running now. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "builtin.h"
#include "util/hist/live.h"
#include "util/live/signals.h"
#include "util/ui/browser.h"
#include "util/ui/stdio.h"

enum {
	DEFAULT_ENTRIES = 15,
	TITLE_LINES = 5,
	RULE_WIDTH = 79,
};

struct top {
	struct recorder_options recorder;
	struct event_selection selection;
	struct session_options session;
	struct live_options live;
	struct view view;
	struct stdio_options text;
	uint64_t interval, entries, iterations;
	bool stdio, tui;
};

static void top_deinit(struct top *top)
{
	event_list_deinit(&top->selection.events);
	event_list_deinit(&top->recorder.events);
	vector_deinit(&top->text.widths);
}

static struct error *option_interval(void *target, const char *value, bool negated)
{
	uint64_t *interval = target;
	if (!text_to_duration(value, NSEC_PER_SEC, interval) || *interval < NSEC_PER_SEC / 10 ||
	    *interval > 86400 * NSEC_PER_SEC)
		return error_new("'%s' is not a time from 0.1 seconds to a day", value);
	return NULL;
}

/* How to record, with its size if it has one, may come before report's settings: dwarf,4096,graph,0.5. */
static struct error *option_top_call_graph(void *target, const char *value, bool negated)
{
	struct top *top = target;
	struct call_graph_options *recording = &top->recorder.sampling.call_graph;
	size_t length = strcspn(value, ",");
	auto_free char *mode = xstrndup(value, length);
	if (error_discard(option_call_graph(recording, mode, false))) {
		TRY(option_call_graph_default(recording, NULL, false));
		return view_option_graph(&top->view, value, false);
	}
	size_t digits = value[length] ? strspn(value + length + 1, "0123456789") : 0;
	if (digits && (!value[length + 1 + digits] || value[length + 1 + digits] == ','))
		length += 1 + digits;
	auto_free char *sized_mode = xstrndup(value, length);
	TRY(option_call_graph(recording, sized_mode, false));
	return value[length] ? view_option_graph(&top->view, value + length, false) : NULL;
}

static const struct option_spec unsupported_options[] = {
	OPT_UNSUPPORTED('b', "branch-any", "use perf record -b"),
	OPT_UNSUPPORTED('j', "branch-filter", "use perf record -j"),
	OPT_UNSUPPORTED(0, "branch-history", "use perf record -b"),
	OPT_UNSUPPORTED('f', "count-filter", "use --percent-limit"),
	OPT_UNSUPPORTED('G', "cgroup", "use -p or --comms"),
	OPT_UNSUPPORTED('H', "hierarchy", "sort by several keys, or zoom in the browser"),
	OPT_UNSUPPORTED('M', "disassembler-style", "press M in an annotation"),
	OPT_UNSUPPORTED(0, "sym-annotate", "press a in the browser"),
	OPT_UNSUPPORTED('D', "dump-symtab", NULL),
	OPT_UNSUPPORTED('r', "realtime", "run it under chrt"),
	OPT_UNSUPPORTED(0, "all-cgroups", NULL),
	OPT_UNSUPPORTED(0, "namespaces", NULL),
	OPT_UNSUPPORTED(0, "overwrite", NULL),
	OPT_UNSUPPORTED(0, "raw-trace", NULL),
	OPT_UNSUPPORTED(0, "switch-on", NULL),
	OPT_UNSUPPORTED(0, "switch-off", NULL),
	OPT_UNSUPPORTED(0, "input", "use perf report"),
	OPT_UNSUPPORTED(0, "itrace", "use perf record and perf report"),
	OPT_UNSUPPORTED(0, "time", "use perf record and perf report"),
	OPT_END,
};

static void parse_options(struct top *top, int argc, char **argv)
{
	struct target_options *target = &top->recorder.target;
	struct sampling_options *sampling = &top->recorder.sampling;
	const struct view_option_table view_options = view_option_table(&top->view);
	const struct session_option_table session_options = session_option_table(&top->session);
	const struct option_spec options[] = {
		OPT_HEADING("What to watch"),
		OPT_BOOL('a', "all-cpus", &target->all_cpus, "everything that runs (the default)"),
		OPT_STRING('C', "cpu", &target->cpus, "CPUS", "what runs on these CPUs"),
		OPT_STRING('p', "pid", &target->pids, "PIDS", "these processes"),
		OPT_STRING('t', "tid", &target->tids, "TIDS", "these threads"),
		OPT_STRING('u', "uid", &target->user, "USER", "this user's processes"),
		OPT_BOOL('i', "no-inherit", &target->no_inherit, "leave out new threads and processes"),
		OPT_CALLBACK('e', "event", option_event, &top->selection, "EVENTS", "sample these; see 'perf list'"),
		OPT_CALLBACK(0, "filter", option_event_filter, &top->selection, "EXPRESSION",
			     "keep the hits of the last -e for which this holds"),
		OPT_CALLBACK('F', "freq", option_frequency, &sampling->frequency, "HZ",
			     "samples a second, or max (default: 4000)"),
		OPT_U64('c', "count", &sampling->period, "N", "one sample for every N events"),
		OPT_CALLBACK('m', "mmap-pages", option_ring_size, &top->recorder.ring_size, "SIZE",
			     "the size of each buffer"),
		OPT_CALLBACK('g', NULL, option_call_graph_default, &sampling->call_graph, NULL,
			     "take and show call graphs"),
		OPT_CALLBACK(0, "call-graph", option_top_call_graph, top, "SETTINGS",
			     "the same: whole, fp, dwarf[,BYTES] or lbr, then any of report's -g settings"),
		OPT_BOOL('K', "hide_kernel_symbols", &top->live.hide_kernel, "drop samples in the kernel"),
		OPT_BOOL('U', "hide_user_symbols", &top->live.hide_user, "drop samples in user space"),
		OPT_HEADING("Display"),
		OPT_CALLBACK('d', "delay", option_interval, &top->interval, "SECONDS", "the time between updates (2)"),
		OPT_BOOL('z', "zero", &top->live.zero, "show only the samples since the last update"),
		OPT_BOOL(0, "stdio", &top->stdio, "print text, even on a terminal"),
		OPT_BOOL(0, "tui", &top->tui, "open the browser (the default on a terminal)"),
		OPT_U64('E', "entries", &top->entries, "N", "print at most N rows"),
		OPT_U64(0, "iterations", &top->iterations, "N", "print N updates and stop"),
		OPT_CALLBACK('w', "column-widths", stdio_option_widths, &top->text.widths, "N,...",
			     "set the widths of printed columns"),
		OPT_QUIET("give no warnings"),
		OPT_INCLUDE(unsupported_options),
		OPT_INCLUDE(view_options.specs),
		OPT_INCLUDE(session_options.specs),
		OPT_END,
	};
	const struct command_line line = { "top", "[OPTIONS]", options };
	options_parse(&line, &argc, argv);
	options_refuse_arguments(&line, argc, argv);
	top->stdio |= top->iterations || top->text.widths.count;
	if (top->tui && top->stdio)
		options_fail(&line, error_new("--tui cannot go with --stdio, --iterations or --column-widths"));
}

/* --- In the browser --- */

static bool update_feed(void *live)
{
	return live_update(live);
}

static void zero_feed(void *live)
{
	live_zero(live);
}

static void describe_feed(void *live, struct outbuf *out)
{
	struct live_rates rates = live_rates(live);
	outbuf_printf(out, ", %" PRIu64 "/s, kernel %.0f%%", rates.samples_per_second, rates.kernel_percent);
	if (rates.lost)
		outbuf_printf(out, ", lost %" PRIu64, rates.lost);
}

/* --- As text --- */

static void print_title(const struct live *live, const struct hist_table *table)
{
	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	struct live_rates rates = live_rates(live);
	outbuf_printf(&out, "\n   PerfTop:%8" PRIu64 " irqs/sec  kernel:%4.1f%%  lost: %" PRIu64 " [",
		      rates.samples_per_second, rates.kernel_percent, rates.lost);
	const struct event_attr *attr = &table->members[0].event->attr;
	outbuf_printf(&out, "%" PRIu64 "%s ", attr->sample_period, attr->freq ? "Hz" : "");
	hist_table_name(table, &out);
	outbuf_string(&out, "]\n");
	outbuf_repeat(&out, '-', RULE_WIDTH);
	outbuf_string(&out, "\n\n");
	outbuf_print(&out);
}

static size_t rows_that_fit(void)
{
	struct winsize size;
	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > TITLE_LINES ? size.ws_row - TITLE_LINES
											 : DEFAULT_ENTRIES;
}

static void print_update(struct top *top, const struct live *live, const struct profile *profile)
{
	AUTO(catalog_free) struct catalog *catalog = catalog_new(profile, &top->view.catalog);
	AUTO(hist_free) struct hist *hist = hist_new(catalog, &top->view.hist);
	CLEANUP(outbuf_deinit) struct outbuf clear = { 0 };
	outbuf_string(&clear, terminal_is_output() && !top->iterations ? "\033[H\033[2J" : "");
	outbuf_print(&clear);
	top->text.most_rows = top->entries ? top->entries : rows_that_fit();
	vector_for_each(table, &hist->tables) {
		if (table != hist->tables.items && !hist_table_samples(table))
			continue;
		print_title(live, table);
		stdio_print_rows(hist, table, &top->view, &top->text);
	}
}

static void print_updates(struct top *top, struct live *live, const struct profile *profile)
{
	top->text.quiet = true;
	top->text.color = color_wanted(COLOR_AUTO);
	auto_close int signals = stop_signals_open();
	bool more = true;
	for (uint64_t done = 0; more && (!top->iterations || done < top->iterations); done++) {
		struct pollfd ends[] = { { signals, POLLIN }, { live_end_fd(live), POLLIN } };
		while (poll(ends, ARRAY_SIZE(ends), (int)(top->interval / NSEC_PER_MSEC)) < 0 && errno == EINTR)
			continue;
		if (stop_signals_take(signals))
			break;
		more = live_update(live);
		print_update(top, live, profile);
	}
	stop_signals_unblock(signals);
}

static struct error *watch(struct top *top, struct live *live)
{
	TRY(view_prepare(&top->view, live_session(live)));
	top->live.profile = top->view.profile;
	const struct profile *profile = live_start(live, &top->live);
	if (top->tui || (!top->stdio && terminal_is_output())) {
		const struct browser_feed feed = { update_feed, zero_feed, describe_feed, live, top->interval };
		struct error *error = browser_run(&top->view, profile, &feed);
		if (top->tui)
			return error;
		if (!error_discard(error))
			return NULL;
	}
	print_updates(top, live, profile);
	return NULL;
}

static struct error *run_top(struct top *top)
{
	top->recorder.events = top->selection.events;
	top->selection.events = (event_list){ 0 };
	struct profile_options needs = { 0 };
	struct columns columns;
	TRY(columns_parse(&top->view.columns, &columns));
	columns_require(&columns, &top->view.catalog.keys, &needs);
	top->recorder.sampling.cpu = needs.by_cpu;

	struct live *live = NULL;
	TRY(live_open(&top->recorder, &top->session, top->interval, &live));
	struct error *error = watch(top, live), *ending = live_close(live);
	error_free(error ? ending : NULL);
	return error ? error : ending;
}

int cmd_top(int argc, char **argv)
{
	CLEANUP(top_deinit)
	struct top top = { .session = SESSION_DEFAULTS, .view = VIEW_DEFAULTS, .interval = 2 * NSEC_PER_SEC };
	top.view.columns.default_sort = "dso,symbol";
	parse_options(&top, argc, argv);
	return error_report(run_top(&top));
}
