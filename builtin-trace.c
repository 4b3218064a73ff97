/* perf trace: system calls with their arguments, tracepoints and page faults, live or from a recording. */
#include <limits.h>

#include "builtin.h"
#include "util/live/ring.h"
#include "util/trace/trace.h"

struct trace_arguments {
	struct trace_options options;
	size_t latest_events; /* where those of the last -e start */
	bool summary_only, with_summary, syscalls_given;
	bool summary_mode_given, max_summary_given;
};

static struct error *option_events(void *target, const char *value, bool negated)
{
	struct trace_arguments *arguments = target;
	struct trace_options *options = &arguments->options;
	CLEANUP(string_vector_deinit) string_vector words = { 0 };
	TRY(event_text_split(value, &words));
	arguments->latest_events = options->events.count;
	vector_for_each(word, &words) {
		if (strpbrk(*word, ":/"))
			vector_push(&options->events, (struct trace_event){ take_pointer(*word) });
		else
			vector_push(&options->syscall_words, take_pointer(*word));
	}
	return NULL;
}

static struct error *option_filter(void *target, const char *value, bool negated)
{
	struct trace_arguments *arguments = target;
	if (arguments->latest_events == arguments->options.events.count)
		return error_new("it must follow an -e that names a tracepoint");
	for (size_t i = arguments->latest_events; i < arguments->options.events.count; i++) {
		if (arguments->options.events.items[i].filter)
			return error_new("give one filter for each -e, and join conditions with &&");
		arguments->options.events.items[i].filter = value;
	}
	return NULL;
}

static struct error *option_faults(void *target, const char *value, bool negated)
{
	static const char *const kinds[] = { [FAULTS_MAJOR] = "maj", [FAULTS_MINOR] = "min", [3] = "all" };
	for (unsigned faults = 1; faults < ARRAY_SIZE(kinds); faults++) {
		if (strcasecmp(value, kinds[faults]) == 0) {
			*(unsigned *)target |= faults;
			return NULL;
		}
	}
	return error_new("'%s' is none of maj, min and all", value);
}

static struct error *option_duration(void *target, const char *value, bool negated)
{
	return text_to_duration(value, NSEC_PER_MSEC, target) ? NULL : error_new("'%s' is not a duration", value);
}

static struct error *option_pids(void *target, const char *value, bool negated)
{
	return text_to_int_list(value, INT_MAX, target);
}

static struct error *option_summary_mode(void *target, const char *value, bool negated)
{
	*(bool *)target = strcasecmp(value, "total") == 0;
	return *(bool *)target || strcasecmp(value, "thread") == 0
		       ? NULL
		       : error_new("'%s' is neither thread nor total", value);
}

static struct error *check_replay(struct trace_options *options)
{
	if (options->command || options->probes.count || options->call_graph || options->string_limit)
		return error_new(
			"-i reads a recording, so it takes no command, --probe, --call-graph or --string-limit");
	if (options->target.user || options->target.no_inherit)
		return error_new("-u and --no-inherit choose what is captured, so they do not go with -i");
	vector_for_each(event, &options->events)
		if (event->filter)
			return error_new("--filter is applied by the kernel, so it does not go with -i");
	options->session.filter.pids = options->target.pids;
	options->session.filter.tids = options->target.tids;
	options->session.filter.cpus = options->target.cpus;
	return NULL;
}

/* Fills in what the options imply. */
static struct error *settle(struct trace_arguments *arguments)
{
	struct trace_options *options = &arguments->options;
	struct listing_options *listing = &options->listing;
	bool events = options->events.count || options->probes.count;
	if (!arguments->syscalls_given)
		options->syscalls = options->syscall_words.count || !events;
	if (!options->syscalls && !events && !options->faults)
		return error_new("--no-syscalls leaves nothing to trace: add -e SYSTEM:NAME, -F or --probe");
	if (options->string_limit < 0 || options->string_limit > WIRE_PIECE_MAX)
		return error_new("--string-limit must be between 0 and %d", WIRE_PIECE_MAX);
	if (options->string_limit && !options->bpf)
		return error_new("--string-limit needs BPF, so it does not go with --no-bpf");
	if (options->max_stack < 0 || listing->min_stack < 0 || listing->summary_options.max_rows < 0)
		return error_new("--max-stack, --min-stack and --max-summary cannot be negative");
	bool shapes_summary =
		listing->summary_options.errors || arguments->summary_mode_given || arguments->max_summary_given;
	arguments->summary_only |= shapes_summary && !arguments->with_summary;
	listing->lines = !arguments->summary_only;
	listing->summary = arguments->summary_only || arguments->with_summary;
	listing->duration_column = options->syscalls || options->faults;
	if (options->session.input)
		return check_replay(options);
	if (!options->call_graph && (options->max_stack || listing->min_stack || options->kernel_frames))
		options->call_graph = "dwarf";
	return NULL;
}

static void parse(struct trace_arguments *arguments, int argc, char **argv)
{
	struct trace_options *options = &arguments->options;
	struct listing_options *listing = &options->listing;
	struct target_options *target = &options->target;
	const struct option_spec table[] = {
		OPT_HEADING("What to trace"),
		OPT_CALLBACK('e', "event", option_events, arguments, "LIST",
			     "system calls (names, globs, ! to exclude) and tracepoints (SYSTEM:NAME)"),
		OPT_CALLBACK(0, "expr", option_events, arguments, "LIST", NULL, .flags = OPTION_HIDDEN),
		OPT_CALLBACK(0, "filter", option_filter, arguments, "EXPRESSION",
			     "have the kernel filter the tracepoints of the last -e"),
		OPT_STRINGS(0, "probe", &options->probes, "DEFINITION",
			    "place a probe in the program, for this run only"),
		OPT_CALLBACK('F', "pf", option_faults, &options->faults, "maj|min|all", "page faults",
			     .flags = OPTION_VALUE_IF_WORD, .preset = "maj"),
		OPT_BOOL(0, "syscalls", &options->syscalls, "system calls; on unless only other events are named",
			 .given = &arguments->syscalls_given),
		OPT_HEADING("Whom to trace"),
		OPT_STRING('p', "pid", &target->pids, "PIDS", "these running processes"),
		OPT_STRING('t', "tid", &target->tids, "TIDS", "these running threads"),
		OPT_STRING('u', "uid", &target->user, "USER", "the processes that this user is running now"),
		OPT_BOOL('a', "all-cpus", &target->all_cpus, "every process"),
		OPT_STRING('C', "cpu", &target->cpus, "CPUS", "whatever runs on these CPUs"),
		OPT_BOOL(0, "no-inherit", &target->no_inherit, "leave out the threads and children that they start"),
		OPT_CALLBACK(0, "filter-pids", option_pids, &options->excluded_pids, "PIDS",
			     "leave out these processes"),
		OPT_STRING('i', "input", &options->session.input, "FILE", "read a recording from 'perf trace record'"),
		OPT_BOOL('f', "force", &options->session.search.force, "use JIT maps that belong to other users"),
		OPT_HEADING("Which calls to show"),
		OPT_BOOL(0, "failure", &listing->only_failures, "those that fail"),
		OPT_CALLBACK(0, "duration", option_duration, &listing->min_duration, "MS",
			     "those that take at least this long"),
		OPT_STRINGS(0, "path", &listing->paths, "GLOB", "those that touch a matching file"),
		OPT_INT(0, "min-stack", &listing->min_stack, "N", "those with at least N frames"),
		OPT_U64(0, "max-events", &listing->max_events, "N", "the first N, and then stop"),
		OPT_HEADING("How to show them"),
		OPT_STRING('o', "output", &options->output, "FILE", "write to FILE"),
		OPT_BOOL(0, "json", &listing->json, "one JSON object a line"),
		OPT_INT(0, "string-limit", &options->string_limit, "BYTES",
			"show this much of what is read and written"),
		OPT_BOOL('T', "time", &listing->absolute_time, "clock time, not the time since the first line"),
		OPT_BOOL(0, "show-cpu", &listing->show_cpu, "the CPU of each line"),
		OPT_BOOL(0, "comm", &listing->show_comm, "the thread's name before its id; on by default"),
		OPT_BOOL(0, "libtraceevent_print", &options->print_format,
			 "tracepoints as their own format prints them"),
		OPT_STRING(0, "call-graph", &options->call_graph, "MODE",
			   "a stack under each line: fp or dwarf[,SIZE]"),
		OPT_INT(0, "max-stack", &options->max_stack, "N", "keep the innermost N frames"),
		OPT_BOOL(0, "kernel-syscall-graph", &options->kernel_frames, "kernel frames under system calls too"),
		OPT_HEADING("Summaries"),
		OPT_BOOL('s', "summary", &arguments->summary_only, "only counts and times, for each thread and call"),
		OPT_BOOL('S', "with-summary", &arguments->with_summary, "the lines, and then the summary"),
		OPT_BOOL(0, "errno-summary", &listing->summary_options.errors, "count each error in the summary"),
		OPT_CALLBACK(0, "summary-mode", option_summary_mode, &listing->summary_options.one_table,
			     "thread|total", "a table for each thread, or one for all",
			     .given = &arguments->summary_mode_given),
		OPT_INT(0, "max-summary", &listing->summary_options.max_rows, "N", "the N slowest calls of each table",
			.given = &arguments->max_summary_given),
		OPT_HEADING("Capture"),
		OPT_BOOL(0, "bpf", &options->bpf, "capture with BPF; --no-bpf uses tracepoints"),
		OPT_CALLBACK('m', "mmap-pages", option_ring_size, &options->ring_size, "PAGES",
			     "buffer for each CPU, in pages or with B, K, M or G"),
		OPT_IGNORED(0, "bpf-summary", NULL, "summaries are always counted in the kernel where they can be"),
		OPT_IGNORED(0, "sort-events", NULL, "lines are always in time order"),
		OPT_VERBOSE,
		OPT_UNSUPPORTED('D', "delay", "attach later with -p"),
		OPT_UNSUPPORTED('G', "cgroup", NULL),
		OPT_UNSUPPORTED(0, "force-btf", NULL),
		OPT_UNSUPPORTED(0, "map-dump", NULL),
		OPT_UNSUPPORTED(0, "print-sample", "use --json"),
		OPT_UNSUPPORTED(0, "proc-map-timeout", NULL),
		OPT_UNSUPPORTED(0, "sched", "use 'perf stat -e task-clock'"),
		OPT_UNSUPPORTED(0, "show-on-off-events", NULL),
		OPT_UNSUPPORTED(0, "switch-off", NULL),
		OPT_UNSUPPORTED(0, "switch-on", NULL),
		OPT_UNSUPPORTED(0, "tool_stats", NULL),
		OPT_END,
	};
	const struct command_line line = {
		"trace",
		"[OPTIONS] [--] COMMAND\n[OPTIONS] -p PIDS | -t TIDS | -a | -i FILE\nrecord [RECORD OPTIONS] COMMAND",
		table, .stop_at_argument = true
	};
	options_parse(&line, &argc, argv);
	options->command = argc ? argv : NULL;
	struct error *mistake = settle(arguments);
	if (mistake)
		options_fail(&line, mistake);
}

int cmd_trace(int argc, char **argv)
{
	if (argc > 1 && text_equal(argv[1], "record"))
		return trace_record(cmd_record, argc - 2, argv + 2);
	struct trace_arguments arguments = {
		.options = { .listing.show_comm = true, .bpf = true, .session = SESSION_DEFAULTS },
	};
	parse(&arguments, argc, argv);
	int status = trace_run(&arguments.options);
	trace_options_deinit(&arguments.options);
	return status;
}
