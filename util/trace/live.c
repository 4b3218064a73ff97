#include "util/trace/live.h"

#include <poll.h>
#include <signal.h>

#include "util/base/parallel.h"
#include "util/live/limits.h"
#include "util/live/signals.h"
#include "util/probe/probe.h"

enum {
	DEFAULT_RING_SIZE = 16 << 20, /* a tenth of a second of the busiest thread */
	MOST_CPUS_IN_RING = 8,	      /* -m is for each CPU, but the BPF program has one ring */
};

/* Whatever carries our output to the screen would make calls about each line, without end. */
static void exclude_ourselves(struct trace_options *options, bool on_terminal)
{
	vector_push(&options->excluded_pids, getpid());
	if (!on_terminal)
		return;
	for (int64_t pid = getppid(); pid > 1; pid = proc_status_number(pid, "PPid")) {
		auto_free char *comm = proc_comm(pid);
		if (comm &&
		    name_fits_any("sshd* tmux* screen* SCREEN mosh* script sudo *term* konsole kitty alacritty foot",
				  comm))
			vector_push(&options->excluded_pids, pid);
	}
}

/* The command, or else the program of the first process given; NULL for the kernel. */
static char *program_to_probe(const struct trace_options *options)
{
	const char *ids = options->target.pids ?: options->target.tids;
	if (!ids)
		return options->command ? xstrdup(options->command[0]) : NULL;
	auto_free char *link = xasprintf("/proc/%ld/exe", strtol(ids, NULL, 10));
	return realpath(link, NULL) ?: take_pointer(link);
}

static struct error *place_probes(struct probe_set *probes, struct trace_options *options)
{
	if (!options->probes.count)
		return NULL;
	auto_free char *program = program_to_probe(options);
	vector_for_each(text, &options->probes)
		TRY(probe_set_define(probes, &(struct probe_options){ .executable = program }, *text));
	TRY(probe_set_install(probes, PROBE_RENAME | PROBE_TEMPORARY));
	vector_for_each(event, &probes->events)
		vector_push(&options->events, (struct trace_event){ xasprintf("%s:%s", event->group, event->name) });
	return NULL;
}

static struct error *want_targets(struct live_trace *trace)
{
	const struct target *target = &trace->target;
	if (target->kind == TARGET_WORKLOAD)
		TRY(collector_want(trace->collector, trace->workload.pid, WANT_COMMAND));
	if (target->kind == TARGET_TASKS)
		vector_for_each(thread, &target->threads)
			TRY(trace->options->target.tids ? collector_want(trace->collector, thread->tid, WANT_THREAD)
							: collector_want(trace->collector, thread->pid, WANT_PROCESS));
	vector_for_each(pid, &trace->options->excluded_pids)
		TRY(collector_want(trace->collector, *pid, WANT_EXCLUDED));
	return NULL;
}

static struct error *open_collector(struct live_trace *trace)
{
	const struct trace_options *options = trace->options;
	const struct target *target = &trace->target;
	bool tally = listing_counts_every_call(&options->listing);
	size_t cpus = MIN(target->cpus.count, MOST_CPUS_IN_RING);
	struct collector_options collector = {
		.plan = { options->string_limit, .working_directory = options->listing.paths.count > 0 },
		.ring_size = options->ring_size ? options->ring_size * cpus : DEFAULT_RING_SIZE,
		.everyone = target->kind == TARGET_SYSTEM,
		.one_command = target->kind == TARGET_WORKLOAD,
		.inherit = !options->target.no_inherit,
		.emit = options->listing.lines || !tally,
		.tally = tally,
		.cpus = options->target.cpus ? &target->cpus : &(int_vector){ 0 },
		.most_wants = target->threads.count + options->excluded_pids.count,
	};
	struct error *error = collector_open(trace->listing->catalog, &collector, &trace->collector);
	if (error) {
		log_note("perf: %s: using tracepoints instead", error->message);
		error_free(error);
		return NULL;
	}
	trace->listing->source_tallies = tally;
	return want_targets(trace);
}

static void take_record(void *listing, struct span record)
{
	listing_add_record(listing, record);
}

static bool has_ended(struct live_trace *trace)
{
	if (stop_signals_take(trace->signal_fd) || listing_is_done(trace->listing))
		return true;
	return trace->workload.pid ? workload_has_ended(&trace->workload) : !target_is_alive(&trace->target);
}

static struct error *trace_calls(struct live_trace *trace)
{
	struct listing *listing = trace->listing;
	struct pollfd waits[] = {
		{ collector_fd(trace->collector), POLLIN },
		{ trace->signal_fd, POLLIN },
		{ trace->workload.pid ? trace->workload.exit_fd : -1, POLLIN },
	};
	ask_for_prompt_turns();
	collector_set_running(trace->collector, true);
	TRY(workload_start(&trace->workload));
	for (bool ended = false; !ended;) {
		ended = has_ended(trace);
		if (ended)
			collector_set_running(trace->collector, false);
		uint64_t read_at = monotonic_nanoseconds();
		bool busy = collector_read(trace->collector, take_record, listing);
		listing_report_lost(listing, collector_take_lost(trace->collector));
		listing_catch_up(listing, read_at);
		if (!busy && !ended)
			poll(waits, ARRAY_SIZE(waits), POLL_MILLISECONDS);
	}
	return NULL;
}

static struct error *run(struct live_trace *trace)
{
	struct trace_options *options = trace->options;
	if (options->command)
		TRY(workload_prepare(&trace->workload, options->command, false));
	TRY(target_init(&trace->target, &options->target, trace->workload.pid));
	/* The BPF program would accept such a target, and report nothing. */
	if (trace->target.kind == TARGET_TASKS && !target_is_alive(&trace->target))
		return error_new("task %d has ended", trace->target.threads.items[0].tid);
	if (trace->target.kind == TARGET_SYSTEM)
		exclude_ourselves(options, trace->listing->is_terminal);
	if (options->syscalls && options->bpf)
		TRY(open_collector(trace));
	bool needs_samples = !trace->collector || options->events.count || options->faults || options->call_graph;
	TRY(needs_samples ? live_trace_samples(trace) : trace_calls(trace));
	if (trace->collector)
		listing_report_lost(trace->listing, collector_missed(trace->collector));
	if (trace->listing->source_tallies)
		TRY(collector_add_tallies(trace->collector, trace->listing->catalog, &trace->listing->summary));
	return listing_finish(trace->listing);
}

struct error *trace_live(struct trace_options *options, struct sample_source *source, int *status)
{
	struct live_trace trace = { options, source->listing, source, .signal_fd = stop_signals_open() };
	CLEANUP(probe_set_deinit) struct probe_set probes = { 0 };
	struct error *error = place_probes(&probes, options) ?: run(&trace);
	if (trace.collector)
		collector_close(trace.collector);
	stop_signals_unblock(trace.signal_fd);
	workload_end(&trace.workload);
	*status = workload_exit_status(&trace.workload);
	workload_deinit(&trace.workload);
	target_deinit(&trace.target);
	close(trace.signal_fd);
	return error;
}
