/* perf record: samples a command, running tasks or the system into perf.data. */
#include <errno.h>
#include <inttypes.h>
#include <sched.h>

#include "builtin.h"
#include "util/base/file.h"
#include "util/cli/options.h"
#include "util/live/aux_stage.h"
#include "util/live/cgroup.h"
#include "util/live/signals.h"
#include "util/pipeline/health.h"
#include "util/unwind/stage.h"

struct record_command {
	struct recorder_options recorder;
	struct event_selection selection;
	size_t aux_size; /* the second half of -m, or 0 */
	int priority;
	bool dry_run;
	argument_vector words; /* as typed */
};

static void record_command_deinit(struct record_command *command)
{
	event_list_deinit(&command->selection.events);
	control_deinit(&command->recorder.control);
	vector_deinit(&command->words);
}

static struct error *option_ring_sizes(void *target, const char *value, bool negated)
{
	struct record_command *command = target;
	auto_free char *data = xstrdup(value);
	char *aux = data;
	strsep(&aux, ",");
	if (*data || !aux)
		TRY(ring_parse_size(data, &command->recorder.ring_size));
	return aux ? ring_parse_size(aux, &command->aux_size) : NULL;
}

static struct error *option_compression(void *target, const char *value, bool negated)
{
	enum {
		HIGHEST_LEVEL = 22
	};
	uint64_t level = 0;
	/* cargo flamegraph writes -z=N. */
	if (!negated && (!text_to_u64(value + (*value == '='), &level) || level > HIGHEST_LEVEL))
		return error_new("'%s' is not a level from 0 to %d", value, HIGHEST_LEVEL);
	*(int *)target = (int)level;
	return NULL;
}

static struct error *option_size(void *target, const char *value, bool negated)
{
	return text_to_size(value, target) ? NULL : error_new("'%s' is not a size such as 100M", value);
}

static struct error *option_period(void *target, const char *value, bool negated)
{
	uint64_t *period = target;
	bool valid = text_to_u64(value, period) && *period && *period <= INT64_MAX;
	return valid ? NULL : error_new("'%s' is not a number of events above 0", value);
}

static struct error *option_synthesis(void *target, const char *value, bool negated)
{
	struct recorder_options *options = target;
	bool all = text_equal(value, "all") || text_equal(value, "mmap");
	if (!all && !text_equal(value, "task") && !text_equal(value, "no"))
		return error_new("'%s' is none of all, mmap, task and no", value);
	options->no_earlier_mappings = !all;
	options->no_earlier_threads = text_equal(value, "no");
	return NULL;
}

static const struct option_spec other_options[] = {
	OPT_HEADING("Accepted for compatibility"),
	OPT_IGNORED(0, "aio", "N", "no effect: the same records are written either way",
		    .flags = OPTION_OPTIONAL_VALUE),
	OPT_IGNORED(0, "affinity", "MODE", "no effect: the kernel places the recorder"),
	OPT_IGNORED(0, "mmap-flush", "SIZE", "no effect: writes are always batched"),
	OPT_IGNORED(0, "num-thread-synthesize", "N", "no effect: one thread reads /proc"),
	OPT_IGNORED(0, "proc-map-timeout", "MS", "no effect: mappings are always read in full"),
	OPT_IGNORED(0, "timestamp-boundary", NULL, "no effect: the first and last times are always stored"),
	OPT_UNSUPPORTED('S', "snapshot", NULL),
	OPT_UNSUPPORTED(0, "all-cgroups", NULL),
	OPT_UNSUPPORTED(0, "aux-sample", NULL),
	OPT_UNSUPPORTED(0, "debuginfod", "set DEBUGINFOD_URLS when reading the recording"),
	OPT_UNSUPPORTED(0, "kcore", NULL),
	OPT_UNSUPPORTED(0, "latency", "--switch-events records the same data"),
	OPT_UNSUPPORTED(0, "namespaces", NULL),
	OPT_UNSUPPORTED(0, "off-cpu", "record -e sched:sched_switch -g"),
	OPT_UNSUPPORTED(0, "off-cpu-thresh", NULL),
	OPT_UNSUPPORTED(0, "overwrite", NULL),
	OPT_UNSUPPORTED(0, "setup-filter", NULL),
	OPT_UNSUPPORTED(0, "switch-max-files", NULL),
	OPT_UNSUPPORTED(0, "switch-output", NULL),
	OPT_UNSUPPORTED(0, "switch-output-event", NULL),
	OPT_UNSUPPORTED(0, "tail-synthesize", NULL),
	OPT_UNSUPPORTED(0, "threads", NULL),
	OPT_UNSUPPORTED(0, "timestamp-filename", "give -o a name"),
	OPT_UNSUPPORTED(0, "vmlinux", "give it to the command that reads the recording"),
	OPT_END,
};

static void parse_with(struct record_command *command, const struct option_spec *sample_options, int *argc, char **argv)
{
	struct recorder_options *recorder = &command->recorder;
	struct target_options *target = &recorder->target;
	bool inherit_given = false;
	const struct option_spec options[] = {
		OPT_HEADING("What to record"),
		OPT_CALLBACK('e', "event", option_event, &command->selection, "EVENTS",
			     "sample these; see 'perf list'"),
		OPT_CALLBACK(0, "filter", option_event_filter, &command->selection, "EXPRESSION",
			     "keep the hits of the last -e for which this holds"),
		OPT_CALLBACK(0, "exclude-perf", option_exclude_perf, &command->selection, NULL,
			     "drop the hits of the last -e that the recorder causes"),
		OPT_STRING('p', "pid", &target->pids, "PIDS", "attach to these processes"),
		OPT_STRING('t', "tid", &target->tids, "TIDS", "attach to these threads"),
		OPT_STRING('u', "uid", &target->user, "USER", "attach to this user's processes"),
		OPT_BOOL('a', "all-cpus", &target->all_cpus, "record everything that runs"),
		OPT_STRING('C', "cpu", &target->cpus, "CPUS", "record what runs on these CPUs"),
		OPT_CALLBACK('G', "cgroup", option_cgroups, &command->selection, "NAMES",
			     "with -a, keep the events before it to these cgroups"),
		OPT_BOOL('i', "no-inherit", &target->no_inherit, "leave out new threads and processes",
			 .given = &inherit_given),
		OPT_BOOL(0, "per-thread", &target->any_cpu, "use a buffer per thread, which implies -i"),
		OPT_CALLBACK('D', "delay", option_delay, &recorder->control, "MS",
			     "start after MS, in ranges such as 10-20,50-60, or with -1 on command"),
		OPT_CALLBACK(0, "control", option_control, &recorder->control, "CHANNEL",
			     "take commands from fifo:CTL[,ACK] or fd:N[,M]"),
		OPT_INCLUDE(sample_options),
		OPT_HEADING("Output"),
		OPT_STRING('o', "output", &recorder->output, "FILE", "write FILE, not perf.data; - is standard output"),
		OPT_CALLBACK('z', "compression-level", option_compression, &recorder->compression, "N",
			     "compress with zstd, at level 1 unless N says up to 22",
			     .flags = OPTION_OPTIONAL_VALUE | OPTION_NEGATABLE, .preset = "1"),
		OPT_CALLBACK('m', "mmap-pages", option_ring_sizes, command, "SIZE[,AUX]",
			     "the size of each buffer, in pages or as in 16M"),
		OPT_CALLBACK(0, "max-size", option_size, &recorder->size_limit, "SIZE",
			     "stop once this much is written"),
		OPT_BOOL(0, "no-buffering", &recorder->sampling.no_buffering, "write each sample at once"),
		OPT_BOOL('N', "no-buildid-cache", &recorder->no_cache, "save no copies of binaries"),
		OPT_BOOL('B', "no-buildid", &recorder->no_build_ids, "do not even look at binaries"),
		OPT_BOOL(0, "buildid-all", &recorder->all_build_ids,
			 "with -a, save the binaries of idle processes too"),
		OPT_BOOL(0, "no-buildid-mmap", &recorder->sampling.no_build_ids,
			 "give mappings an inode in place of a build id"),
		OPT_CALLBACK(0, "synth", option_synthesis, recorder, "WHAT",
			     "what to note of tasks that already run: all, mmap, task or no"),
		OPT_INT('r', "realtime", &command->priority, "N", "run the recorder at this SCHED_FIFO priority"),
		OPT_BOOL(0, "dry-run", &command->dry_run, "check the options and stop"),
		OPT_QUIET("print errors only"),
		OPT_VERBOSE,
		OPT_INCLUDE(other_options),
		OPT_END,
	};
	const struct command_line line = { "record", "[OPTIONS] COMMAND...\n[OPTIONS] -p PID | -a [COMMAND...]",
					   options, .stop_at_argument = true };
	options_parse(&line, argc, argv);
	if (target->tids && !target->pids && !inherit_given)
		target->no_inherit = true;
}

static void parse_command_line(struct record_command *command, int *argc, char **argv)
{
	struct sampling_options *sampling = &command->recorder.sampling;
	bool timestamps = true;
	const struct option_spec options[] = {
		OPT_HEADING("How often"),
		OPT_CALLBACK('F', "freq", option_frequency, &sampling->frequency, "HZ",
			     "samples a second, or max (default: 4000)"),
		OPT_CALLBACK('c', "count", option_period, &sampling->period, "N", "one sample for every N events"),
		OPT_BOOL(0, "strict-freq", &sampling->strict_frequency, "fail if the kernel allows fewer"),
		OPT_BOOL('n', "no-samples", &sampling->no_samples, "take none"),
		OPT_BOOL(0, "all-user", &sampling->all_user, "sample only in user space"),
		OPT_BOOL(0, "all-kernel", &sampling->all_kernel, "sample only in the kernel"),
		OPT_HEADING("What a sample holds"),
		OPT_CALLBACK('g', NULL, option_call_graph_default, &sampling->call_graph, NULL, "its call stack"),
		OPT_CALLBACK(0, "call-graph", option_call_graph, &sampling->call_graph, "MODE",
			     "its call stack: whole[,BYTES] as -g gives, fp[,FRAMES], dwarf[,BYTES] or lbr",
			     .flags = OPTION_NEGATABLE),
		OPT_BOOL(0, "user-callchains", &sampling->only_user_chains, "only the user part of the stack"),
		OPT_BOOL(0, "kernel-callchains", &sampling->only_kernel_chains, "only the kernel part of the stack"),
		OPT_CALLBACK('b', "branch-any", option_branch_types, &sampling->branch_types, NULL,
			     "the latest branches"),
		OPT_CALLBACK('j', "branch-filter", option_branch_types, &sampling->branch_types, "KINDS",
			     "the latest branches of these kinds, such as any_call,u"),
		OPT_BOOL('d', "data", &sampling->addresses, "the address of the data"),
		OPT_BOOL(0, "phys-data", &sampling->physical_addresses, "its physical address"),
		OPT_BOOL(0, "sample-mem-info", &sampling->data_source, "where in memory it came from"),
		OPT_BOOL(0, "data-page-size", &sampling->data_page_size, "the size of its page"),
		OPT_BOOL(0, "code-page-size", &sampling->code_page_size, "the size of the code's page"),
		OPT_BOOL('R', "raw-samples", &sampling->raw, "the event's raw data, as tracepoints always have"),
		OPT_BOOL('T', "timestamp", &timestamps, "its time (the default)"),
		OPT_CALLBACK('k', "clockid", option_clock, sampling, "CLOCK",
			     "its time by this clock, such as monotonic"),
		OPT_BOOL('P', "period", &sampling->with_period, "its period", .given = &sampling->period_given),
		OPT_BOOL(0, "sample-cpu", &sampling->cpu, "its CPU"),
		OPT_BOOL(0, "sample-identifier", &sampling->identifier, "the id of its event"),
		OPT_BOOL('W', "weight", &sampling->weight, "its cost, where the hardware gives one"),
		OPT_BOOL(0, "transaction", &sampling->transaction, "the state of a memory transaction"),
		OPT_BOOL(0, "running-time", &sampling->running_time, "for how long an event with :S has run"),
		OPT_CALLBACK('I', "intr-regs", option_registers, &sampling->interrupt_registers, "NAMES",
			     "the registers at the interrupt", .flags = OPTION_OPTIONAL_VALUE),
		OPT_CALLBACK(0, "user-regs", option_registers, &sampling->user_registers, "NAMES",
			     "the registers of user space", .flags = OPTION_OPTIONAL_VALUE),
		OPT_HEADING("Other records"),
		OPT_BOOL(0, "switch-events", &sampling->switch_events, "each context switch"),
		OPT_BOOL(0, "data-mmap", &sampling->data_mappings, "mappings that hold no code"),
		OPT_BOOL('s', "stat", &sampling->thread_counts, "each thread's counts when it ends"),
		OPT_BOOL(0, "no-bpf-event", &sampling->no_kernel_symbols, "not the names of new BPF programs"),
		OPT_END,
	};
	vector_append(&command->words, argv, *argc + 1);
	command->recorder.command_line = command->words.items;
	parse_with(command, options, argc, argv);
	sampling->no_time = !timestamps;
	sampling->no_build_ids |= command->recorder.no_build_ids;
	command->recorder.round_milliseconds = sampling->no_buffering;
}

static bool is_standard_output(const char *path)
{
	struct stat named, ours;
	return text_equal(path, "-") ||
	       (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &ours) == 0 && !S_ISCHR(named.st_mode) &&
		named.st_dev == ours.st_dev && named.st_ino == ours.st_ino);
}

static void print_summary(const struct recorder *recorder, const char *output)
{
	const struct recorder_totals *totals = recorder_totals(recorder);
	const struct writer_totals *written = &totals->written;
	const double megabyte = 1 << 20;
	auto_free char *compression = written->compressed
					      ? xasprintf(", compressed (original %.3f MB, ratio is %.3f)",
							  (double)written->uncompressed / megabyte,
							  (double)written->uncompressed / (double)written->compressed)
					      : NULL;
	if (totals->reached_size_limit)
		log_note("[ perf record: stopped at the size limit ]");
	log_note("[ perf record: Captured and wrote %.3f MB %s (%" PRIu64 " samples)%s ]",
		 (double)written->bytes / megabyte, output, totals->samples, compression ?: "");
	if (data_writer_is_pipe(recorder_parts(recorder)->writer) || !health_check_file(output, totals->samples))
		health_report_loss(totals->lost, totals->samples);
}

static struct error *record(struct record_command *command, struct workload *workload)
{
	struct recorder_options *options = &command->recorder;
	struct sched_param priority = { .sched_priority = command->priority };
	if (command->priority && sched_setscheduler(0, SCHED_FIFO, &priority))
		return error_errno(errno, "cannot take the real-time priority %d", command->priority);
	options->workload = workload;
	options->events = command->selection.events;
	TRY(aux_stage_new(options, command->aux_size, &options->stages[1]));
	options->stages[0] = unwind_stage_new(0);
	command->selection.events = (event_list){ 0 };

	AUTO(recorder_free) struct recorder *recorder = NULL;
	TRY(recorder_open(options, &recorder));
	TRY(recorder_run(recorder));
	print_summary(recorder, options->output);
	return NULL;
}

/* Gives the exit status, or minus the signal to end by. */
static int run(int argc, char **argv)
{
	CLEANUP(record_command_deinit) struct record_command command = { 0 };
	CLEANUP(workload_deinit) struct workload workload = { 0 };
	struct recorder_options *options = &command.recorder;
	parse_command_line(&command, &argc, argv);
	if (command.dry_run)
		return error_report(sampling_configure(&command.selection.events, &options->sampling));
	options->output = options->output ?: (is_pipe(STDOUT_FILENO) ? "-" : "perf.data");

	auto_close int signals = options->stop_fd = stop_signals_open();
	struct error *error = argc ? workload_prepare(&workload, argv, is_standard_output(options->output)) : NULL;
	return measurement_outcome(error ?: record(&command, &workload), signals, &workload);
}

int cmd_record(int argc, char **argv)
{
	return exit_status_of(run(argc, argv));
}
