/* perf stat: counts events. `stat record` also stores the counts, and `stat report` prints stored ones. */
#include <errno.h>
#include <fcntl.h>
#include <time.h>

#include "builtin.h"
#include "util/base/file.h"
#include "util/base/place.h"
#include "util/cli/options.h"
#include "util/live/cgroup.h"
#include "util/live/signals.h"
#include "util/stat/counting.h"
#include "util/stat/stored.h"

#define USAGE "[OPTIONS] COMMAND...\n[OPTIONS] -p PID | -a [COMMAND...]"

struct stat_command {
	struct counting_options counting;
	struct stat_printer printer;
	bool chosen[AGGREGATE_BY_NODE + 1]; /* by aggregation */
	const char *output;
	bool append;
	int log_fd;
	argument_vector words; /* as typed */
};

static void stat_command_deinit(struct stat_command *command)
{
	counting_options_deinit(&command->counting);
	vector_deinit(&command->words);
	if (command->output)
		close_on_exit(&command->printer.fd);
}

static struct error *option_milliseconds(void *target, const char *value, bool negated)
{
	uint64_t *time = target;
	bool valid = text_to_duration(value, NSEC_PER_MSEC, time) && (!*time || *time >= NSEC_PER_MSEC);
	return valid ? NULL : error_new("'%s' is not a time of at least a millisecond", value);
}

static struct error *option_separator(void *target, const char *value, bool negated)
{
	*(const char **)target = text_equal(value, "\\t") ? "\t" : value;
	return NULL;
}

static const struct option_spec refused_options[] = {
	OPT_UNSUPPORTED('M', "metrics", "name the metric's events with -e"),
	OPT_UNSUPPORTED('T', "transaction", "name the events with -e"),
	OPT_UNSUPPORTED('b', "bpf-prog", NULL),
	OPT_UNSUPPORTED(0, "bpf-counters", NULL),
	OPT_UNSUPPORTED(0, "cputype", "name the PMU, as in -e cpu_core/cycles/"),
	OPT_UNSUPPORTED(0, "for-each-cgroup", "give -e and -G once for each"),
	OPT_UNSUPPORTED(0, "hybrid-merge", NULL),
	OPT_UNSUPPORTED(0, "iostat", NULL),
	OPT_UNSUPPORTED(0, "metric-no-group", NULL),
	OPT_UNSUPPORTED(0, "metric-no-merge", NULL),
	OPT_UNSUPPORTED(0, "metric-no-threshold", NULL),
	OPT_UNSUPPORTED(0, "metric-only", NULL),
	OPT_UNSUPPORTED(0, "no-merge", "name one PMU, as in -e uncore_imc_0/cas_count_read/"),
	OPT_UNSUPPORTED(0, "per-cache", NULL),
	OPT_UNSUPPORTED(0, "per-cluster", NULL),
	OPT_UNSUPPORTED(0, "percore-show-thread", NULL),
	OPT_UNSUPPORTED(0, "pmu-filter", "name the PMU, as in -e cpu_core/cycles/"),
	OPT_UNSUPPORTED(0, "record-tpebs", NULL),
	OPT_UNSUPPORTED(0, "smi-cost", NULL),
	OPT_UNSUPPORTED(0, "td-level", NULL),
	OPT_UNSUPPORTED(0, "topdown", NULL),
	OPT_UNSUPPORTED(0, "tpebs-mode", NULL),
	OPT_END,
};

/* Parses the words with a table of the command's own, and the options that say how counts are shown. */
static void parse_with(struct stat_command *command, struct command_line line, int *argc, char **argv)
{
	struct stat_printer *printer = &command->printer;
	bool *chosen = command->chosen;
	const struct option_spec options[] = {
		OPT_INCLUDE(line.options),
		OPT_HEADING("Adding up"),
		OPT_BOOL('A', "no-aggr", &chosen[AGGREGATE_BY_CPU], "show each CPU"),
		OPT_BOOL(0, "per-core", &chosen[AGGREGATE_BY_CORE], "show each core"),
		OPT_BOOL(0, "per-die", &chosen[AGGREGATE_BY_DIE], "show each die"),
		OPT_BOOL(0, "per-socket", &chosen[AGGREGATE_BY_SOCKET], "show each socket"),
		OPT_BOOL(0, "per-node", &chosen[AGGREGATE_BY_NODE], "show each NUMA node"),
		OPT_BOOL(0, "per-thread", &chosen[AGGREGATE_BY_THREAD], "show each thread"),
		OPT_HEADING("Output"),
		OPT_CALLBACK('x', "field-separator", option_separator, &printer->separator, "TEXT",
			     "print fields with this between them"),
		OPT_BOOL('j', "json-output", &printer->json, "print a JSON object for each count"),
		OPT_BOOL('B', "big-num", &printer->big_numbers, "group digits as the locale does (the default)"),
		OPT_STRING('o', "output", &command->output, "FILE", "print to FILE, not to stderr"),
		OPT_BOOL(0, "append", &command->append, "add to that file"),
		OPT_INT(0, "log-fd", &command->log_fd, "N", "print to this descriptor"),
		OPT_BOOL(0, "quiet", &printer->quiet, "print no counts"),
		OPT_VERBOSE,
		OPT_INCLUDE(refused_options),
		OPT_END,
	};
	line.options = options;
	options_parse(&line, argc, argv);
}

static void parse_counting(struct stat_command *command, bool recording, int *argc, char **argv)
{
	struct counting_options *counting = &command->counting;
	struct target_options *target = &counting->target;
	const struct option_spec options[] = {
		OPT_HEADING("What to count"),
		OPT_CALLBACK('e', "event", option_event, &counting->selection, "EVENTS",
			     "count these; see 'perf list'"),
		OPT_CALLBACK(0, "filter", option_event_filter, &counting->selection, "EXPRESSION",
			     "count the hits of the last -e for which this holds"),
		OPT_COUNT('d', "detailed", &counting->detail, "add cache events; twice or three times for more"),
		OPT_BOOL('n', "null", &counting->no_events, "count nothing, and only take the time"),
		OPT_BOOL(0, "all-user", &counting->all_user, "count only in user space"),
		OPT_BOOL(0, "all-kernel", &counting->all_kernel, "count only in the kernel"),
		OPT_BOOL(0, "scale", &counting->scale,
			 "make up for the time that an event waited for a counter (the default)"),
		OPT_STRING('p', "pid", &target->pids, "PIDS", "attach to these processes"),
		OPT_STRING('t', "tid", &target->tids, "TIDS", "attach to these threads"),
		OPT_BOOL('a', "all-cpus", &target->all_cpus, "count everything that runs"),
		OPT_STRING('C', "cpu", &target->cpus, "CPUS", "count what runs on these CPUs"),
		OPT_CALLBACK('G', "cgroup", option_cgroups, &counting->selection, "NAMES",
			     "with -a, keep the events before it to these cgroups"),
		OPT_BOOL('i', "no-inherit", &target->no_inherit, "leave out new threads and processes"),
		OPT_IGNORED(0, "affinity", NULL, "no effect: counters are read from any CPU"),
		OPT_HEADING("When"),
		OPT_INT('r', "repeat", &counting->runs, "N",
			"run N times and give the mean and its spread; 0 never ends"),
		OPT_BOOL(0, "table", &command->printer.run_table, "list the time of each run"),
		OPT_STRING(0, "pre", &counting->before, "COMMAND", "run this shell command before each run"),
		OPT_STRING(0, "post", &counting->after, "COMMAND", "and this one after it"),
		OPT_BOOL('S', "sync", &counting->sync, "write dirty pages out before each run"),
		OPT_CALLBACK('I', "interval-print", option_milliseconds, &counting->interval, "MS",
			     "print what was counted in each interval"),
		OPT_INT(0, "interval-count", &counting->interval_count, "N", "stop after N intervals"),
		OPT_BOOL(0, "interval-clear", &command->printer.clear_screen, "clear the screen before each"),
		OPT_BOOL(0, "summary", &counting->summary, "print the totals after the last"),
		OPT_BOOL(0, "no-csv-summary", &command->printer.no_summary_label, "without the word 'summary' in CSV"),
		OPT_CALLBACK(0, "timeout", option_milliseconds, &counting->timeout, "MS", "stop after this long"),
		OPT_CALLBACK('D', "delay", option_delay, &counting->control, "MS",
			     "start after MS, or with -1 on command"),
		OPT_CALLBACK(0, "control", option_control, &counting->control, "CHANNEL",
			     "take commands from fifo:CTL[,ACK] or fd:N[,M]"),
		OPT_END,
	};
	const struct option_spec record_options[] = {
		OPT_STRING('o', "output", &counting->data_path, "FILE", "store the counts in FILE, not perf.data"),
		OPT_INCLUDE(options),
		OPT_END,
	};
	struct command_line line = { "stat",
				     USAGE "\nrecord [-o FILE] [OPTIONS] COMMAND...\nreport [-i FILE] [OPTIONS]",
				     options };
	if (recording)
		line = (struct command_line){ "stat record", USAGE, record_options };
	line.stop_at_argument = true;
	parse_with(command, line, argc, argv);
}

static struct error *choose_aggregation(struct stat_command *command)
{
	enum aggregation *aggregation = &command->counting.aggregation;
	*aggregation = AGGREGATE_UNSET;
	for (size_t i = 0; i < ARRAY_SIZE(command->chosen); i++) {
		if (command->chosen[i] && *aggregation != AGGREGATE_UNSET)
			return error_new("-A and the --per-... options exclude each other");
		if (command->chosen[i])
			*aggregation = i;
	}
	return NULL;
}

static struct error *settle_target(struct counting_options *counting)
{
	struct target_options *target = &counting->target;
	bool tasks = target->pids || target->tids;
	bool cpus = !tasks && (target->all_cpus || target->cpus || !counting->command);
	target->any_cpu = true;
	if (counting->aggregation == AGGREGATE_UNSET)
		counting->aggregation = AGGREGATE_ALL;
	if (counting->aggregation == AGGREGATE_BY_THREAD && !tasks && (!cpus || target->cpus))
		return error_new("--per-thread needs -p, -t or -a");
	if (counting->aggregation != AGGREGATE_BY_THREAD && counting->aggregation != AGGREGATE_ALL && !cpus)
		return error_new("counts by CPU, core, die, socket or node need -a or -C");
	/* The time on other CPUs would look like multiplexing, and inflate the counts. */
	if (tasks && target->cpus)
		return error_new("-C cannot be combined with -p or -t");
	if (counting->selection.placed && counting->data_path)
		return error_new("stat record cannot store cgroups");
	target->every_thread = counting->aggregation == AGGREGATE_BY_THREAD && !tasks;
	return NULL;
}

static struct error *check_timing(const struct stat_command *command)
{
	const struct counting_options *counting = &command->counting;
	if (counting->runs < 0 || counting->interval_count < 0)
		return error_new("-r and --interval-count take no negative numbers");
	if (counting->runs != 1 && (counting->interval || counting->data_path))
		return error_new("-r cannot be combined with %s", counting->interval ? "-I" : "stat record");
	if (counting->runs != 1 && !counting->command && !counting->timeout)
		return error_new("-r needs a command to repeat, or --timeout");
	if (command->printer.run_table && counting->runs < 2)
		return error_new("--table needs -r with two runs or more");
	if (counting->interval_count && !counting->interval)
		return error_new("--interval-count needs -I");
	if (counting->all_user && counting->all_kernel)
		return error_new("--all-user and --all-kernel exclude each other");
	return NULL;
}

static struct error *open_output(struct stat_command *command)
{
	struct stat_printer *printer = &command->printer;
	if (command->output && text_equal(command->output, "-"))
		command->output = NULL;
	printer->fd = command->output ? -1 : command->log_fd ?: STDERR_FILENO;
	if (printer->json && printer->separator)
		return error_new("-x and -j exclude each other");
	if (!command->output)
		return fcntl(printer->fd, F_GETFD) < 0 ? error_errno(errno, "--log-fd %d", printer->fd) : NULL;
	if (command->log_fd)
		return error_new("-o and --log-fd exclude each other");
	TRY((command->append ? file_append : file_create)(command->output, 0666, &printer->fd));
	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	char date[32];
	if (!printer->json && !printer->quiet)
		outbuf_printf(&out, "# started on %s\n", ctime_r(&(time_t){ time(NULL) }, date));
	return outbuf_flush(&out, printer->fd, command->output);
}

static struct error *report(struct stat_command *command, int argc, char **argv)
{
	const char *input = is_pipe(STDIN_FILENO) ? "-" : "perf.data";
	const struct option_spec options[] = {
		OPT_STRING('i', "input", &input, "FILE", "read FILE, not perf.data"),
		OPT_END,
	};
	const struct command_line line = { "stat report", "[OPTIONS]", options };
	parse_with(command, line, &argc, argv);
	options_refuse_arguments(&line, argc, argv);
	TRY(choose_aggregation(command));
	TRY(refuse_overwriting(input, command->output));
	TRY(open_output(command));
	return stored_report(input, command->counting.aggregation, &command->printer);
}

static struct error *count(struct stat_command *command, struct workload *workload)
{
	struct counting_options *counting = &command->counting;
	struct stat_printer *printer = &command->printer;
	TRY(choose_aggregation(command));
	TRY(settle_target(counting));
	TRY(check_timing(command));
	TRY(open_output(command));
	printer->spread = counting->runs > 1;
	printer->cgroups = counting->selection.placed;
	printer->hide_zeroes = counting->target.every_thread;
	printer->quiet |= counting->data_path && text_equal(counting->data_path, "-");
	return counting_run(counting, printer, workload);
}

/* "rec" and "rep" are enough. */
static bool is_subcommand(int argc, char **argv, const char *name)
{
	return argc && strlen(argv[0]) > 2 && text_after(name, argv[0]);
}

static int run(int argc, char **argv)
{
	CLEANUP(stat_command_deinit)
	struct stat_command command = { { .runs = 1, .scale = true }, { .fd = -1, .big_numbers = true } };
	CLEANUP(workload_deinit) struct workload workload = { 0 };
	struct counting_options *counting = &command.counting;
	vector_append(&command.words, argv, argc + 1);
	counting->command_line = command.words.items;
	parse_counting(&command, false, &argc, argv);
	if (is_subcommand(argc, argv, "report"))
		return error_report(report(&command, argc, argv));
	if (is_subcommand(argc, argv, "record")) {
		counting->data_path = is_pipe(STDOUT_FILENO) ? "-" : "perf.data";
		parse_counting(&command, true, &argc, argv);
	}
	counting->command = argc ? argv : NULL;
	auto_close int signals = counting->stop_fd = stop_signals_open();
	return measurement_outcome(count(&command, &workload), signals, &workload);
}

int cmd_stat(int argc, char **argv)
{
	return exit_status_of(run(argc, argv));
}
