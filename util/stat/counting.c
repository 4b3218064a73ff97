#include "util/stat/counting.h"

#include <poll.h>
#include <sys/wait.h>

#include "util/base/parallel.h"
#include "util/live/event_terms.h"
#include "util/live/host.h"
#include "util/stat/stored.h"

enum {
	/* Nothing announces the end of a thread that is only counted. */
	LIVENESS_MILLISECONDS = 50,
	/* After Ctrl-C, which it gets too, a workload has this long to end so that its times can be shown. */
	GRACE_MILLISECONDS = 100,
};

struct counting {
	struct counting_options *options;
	struct stat_printer *printer;
	struct workload *workload;
	event_list *events;
	struct target target;
	struct tally tally;
	struct data_writer *writer; /* or NULL */
	uint64_t time_counted;	    /* in this run, up to its last round */
	bool stopped;		    /* no further run is wanted */
};

void counting_options_deinit(struct counting_options *options)
{
	event_list_deinit(&options->selection.events);
	control_deinit(&options->control);
}

static void counting_deinit(struct counting *counting)
{
	target_deinit(&counting->target);
	tally_deinit(&counting->tally);
	if (counting->writer)
		data_writer_free(counting->writer);
}

/* --- Events --- */

static struct error *choose_events(struct counting *counting)
{
	static const char *const details[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};
	const struct counting_options *options = counting->options;
	event_list *events = counting->events;
	if (options->no_events) {
		event_list_truncate(events, 0);
		return NULL;
	}
	if (!events->count) {
		TRY(event_list_parse(events, counting->target.kind == TARGET_SYSTEM ? "cpu-clock" : "task-clock"));
		TRY(event_list_parse(events, "context-switches,cpu-migrations,page-faults,"
					     "cycles,instructions,branches,branch-misses"));
	}
	for (int level = 0; level < MIN(options->detail, (int)ARRAY_SIZE(details)); level++)
		TRY(event_list_parse(events, details[level]));

	vector_for_each(item, events) {
		struct live_event *event = *item;
		event->attr.freq = event->attr.sample_period = 0;
		event->attr.sample_type = PERF_SAMPLE_IDENTIFIER;
		event->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		if (!event->has_privileges && options->all_user != options->all_kernel)
			TRY(event_apply_modifiers(event, options->all_user ? "u" : "k"));
	}
	return NULL;
}

static struct error *open_events(struct counting *counting, bool first)
{
	struct target *target = &counting->target;
	unsigned flags = OPEN_OPTIONAL | (counting->options->control.starts_disabled ? OPEN_DISABLED : 0);
	event_list_close(counting->events);
	/* Once the tally has its slots, threads must keep their positions. */
	TRY(first ? event_list_attach(counting->events, target, flags)
		  : event_list_open(counting->events, target, flags));
	/* A time that we measure ourselves gets a counter with no descriptor, and an id that the kernel never gives. */
	for (size_t i = 0; i < counting->events->count; i++) {
		struct live_event *event = counting->events->items[i];
		if (event->tool)
			vector_push(&event->counters,
				    (struct counter){ -1, target->cpus.items[0], .id = INT64_MAX - i });
	}
	return NULL;
}

static void prepare_tally(struct counting *counting)
{
	const struct target *target = &counting->target;
	struct tally *tally = &counting->tally;
	*tally = (struct tally){ counting->events, counting->options->aggregation, counting->options->scale };
	bool by_thread = tally->aggregation == AGGREGATE_BY_THREAD;
	for (uint32_t i = 0; by_thread && i < target->threads.count; i++) {
		pid_t tid = target->threads.items[i].tid;
		auto_free char *comm = proc_comm(tid);
		vector_push(&tally->threads, xasprintf("%s-%d", comm ?: "unknown", tid));
		tally_slot(tally, -1, i);
	}
	vector_for_each(cpu, &target->cpus) {
		if (*cpu >= 0 && tally->aggregation != AGGREGATE_ALL) {
			vector_extend_to(&tally->places, *cpu + 1);
			tally->places.items[*cpu] = sysfs_cpu_place(*cpu);
		}
		tally_slot(tally, *cpu, 0);
	}
}

/* --- Rounds --- */

static uint64_t run_time(const struct counting *counting)
{
	return monotonic_nanoseconds() - counting->options->control.start;
}

static struct counter_reading read_tool(const struct counting *counting, enum tool_event tool, uint64_t counted)
{
	const struct workload *workload = counting->workload;
	if (tool == TOOL_DURATION)
		return (struct counter_reading){ counted, counted, counted };
	if (!workload->ended)
		return (struct counter_reading){ 0 };
	uint64_t time =
		timeval_nanoseconds(tool == TOOL_USER_TIME ? workload->usage.ru_utime : workload->usage.ru_stime);
	return (struct counter_reading){ time, counted, counted };
}

/* `now` counts from the start of the run. */
static void take_round(struct counting *counting, uint64_t now)
{
	const struct counting_options *options = counting->options;
	uint64_t counted = MAX(control_time_on(&options->control, now), counting->time_counted);
	for (size_t i = 0; i < counting->events->count; i++) {
		const struct live_event *event = counting->events->items[i];
		vector_for_each(counter, &event->counters) {
			struct counter_reading reading;
			/* A pinned event that lost its counter cannot be read, and is then shown as not counted. */
			if (event->tool)
				reading = read_tool(counting, event->tool, counted);
			else
				counter_read(counter, &event->attr, &reading);
			tally_add(&counting->tally, i, counter->cpu, counter->thread_index, &reading);
			if (counting->writer)
				stored_add_reading(counting->writer, counter, &reading);
		}
	}
	tally_end_round(&counting->tally, counted - counting->time_counted);
	counting->time_counted = counted;
	if (counting->writer)
		stored_end_round(counting->writer, options->interval ? now : counted, !options->interval);
}

static struct error *print_interval(struct counting *counting, uint64_t now)
{
	tally_forget_rounds(&counting->tally);
	take_round(counting, now);
	return stat_print_interval(counting->printer, &counting->tally, now);
}

static bool is_readable(int fd, int milliseconds)
{
	return poll(&(struct pollfd){ fd, POLLIN }, 1, milliseconds) > 0;
}

/* Sleeps until the deadline, which counts from the start, or until something else may have happened. */
static void wait_until(const struct counting *counting, uint64_t deadline)
{
	const struct counting_options *options = counting->options;
	const struct workload *workload = counting->workload;
	int limit = control_timeout(&options->control,
				    counting->target.kind == TARGET_TASKS ? LIVENESS_MILLISECONDS : 60000);
	uint64_t now = run_time(counting);
	uint64_t wait = MIN(deadline - MIN(now, deadline), limit * NSEC_PER_MSEC);
	struct pollfd fds[] = {
		{ options->stop_fd, POLLIN },
		{ workload->pid ? workload->exit_fd : -1, POLLIN },
		{ control_fd(&options->control), POLLIN },
	};
	ppoll(fds, ARRAY_SIZE(fds), &(struct timespec){ (time_t)(wait / NSEC_PER_SEC), (long)(wait % NSEC_PER_SEC) },
	      NULL);
}

static bool has_ended(struct counting *counting)
{
	struct counting_options *options = counting->options;
	counting->stopped = is_readable(options->stop_fd, 0) || !control_apply(&options->control, counting->events);
	if (counting->stopped || workload_has_ended(counting->workload))
		return true;
	return !counting->workload->pid && counting->target.kind == TARGET_TASKS && !target_is_alive(&counting->target);
}

static struct error *count_to_the_end(struct counting *counting)
{
	const struct counting_options *options = counting->options;
	uint64_t end = options->timeout ?: UINT64_MAX, next_interval = options->interval ?: UINT64_MAX, now;
	for (int intervals = 0;;) {
		wait_until(counting, MIN(end, next_interval));
		now = run_time(counting);
		if (has_ended(counting) || now >= end)
			break;
		if (now < next_interval)
			continue;
		TRY(print_interval(counting, now));
		if (++intervals == options->interval_count)
			return NULL;
		next_interval = (now / options->interval + 1) * options->interval;
	}
	if (!counting->workload->ended || counting->target.kind != TARGET_WORKLOAD) {
		event_list_disable(counting->events);
		now = run_time(counting);
	}
	if (counting->stopped && counting->workload->pid &&
	    is_readable(counting->workload->exit_fd, GRACE_MILLISECONDS))
		workload_has_ended(counting->workload);
	if (options->interval)
		return print_interval(counting, now);
	/* A run that was cut short would spoil the mean of the whole ones. */
	if (!counting->stopped || !counting->tally.run_times.count)
		take_round(counting, now);
	return NULL;
}

/* --- Runs --- */

static struct error *run_shell(const char *option, const char *command)
{
	if (!command)
		return NULL;
	CLEANUP(workload_deinit) struct workload shell = { 0 };
	TRY(workload_prepare(&shell, (char *[]){ "/bin/sh", "-c", (char *)command, NULL }, false));
	TRY(workload_start(&shell));
	workload_wait(&shell);
	int status = workload_exit_status(&shell);
	return status ? error_new("the command of %s ended with status %d", option, status) : NULL;
}

static struct error *start_run(struct counting *counting, bool first)
{
	struct counting_options *options = counting->options;
	struct workload *workload = counting->workload;
	workload_deinit(workload);
	if (options->command)
		TRY(workload_prepare(workload, options->command,
				     counting->writer && text_equal(options->data_path, "-")));
	if (first || counting->target.kind == TARGET_WORKLOAD) {
		target_deinit(&counting->target);
		TRY(target_init(&counting->target, &options->target, workload->pid));
	}
	if (first)
		TRY(choose_events(counting));
	TRY(open_events(counting, first));
	if (first)
		prepare_tally(counting);
	if (counting->writer) {
		describe_host(counting->writer, options->command_line);
		TRY(stored_begin(counting->writer, counting->events, &counting->target,
				 &(struct stored_config){ options->aggregation, options->interval, options->scale }));
	}

	tally_forget_readings(&counting->tally);
	counting->time_counted = 0;
	control_start(&options->control);
	if (counting->target.kind != TARGET_WORKLOAD && !options->control.starts_disabled)
		event_list_enable(counting->events);
	TRY(workload_start(workload));
	return counting->writer ? data_writer_publish(counting->writer) : NULL;
}

static struct error *run_once(struct counting *counting, bool first)
{
	const struct counting_options *options = counting->options;
	TRY(run_shell("--pre", options->before));
	if (options->sync)
		sync();
	TRY(start_run(counting, first));
	TRY(count_to_the_end(counting));
	return run_shell("--post", options->after);
}

static char *describe_subject(const struct counting_options *options, const struct target *target)
{
	const struct target_options *chosen = &options->target;
	if (chosen->pids)
		return xasprintf("process id '%s'", chosen->pids);
	if (chosen->tids)
		return xasprintf("thread id '%s'", chosen->tids);
	if (chosen->cpus)
		return xasprintf("'CPU(s) %s'", chosen->cpus);
	if (target->kind != TARGET_WORKLOAD)
		return xstrdup("'system wide'");
	struct outbuf text = { 0 };
	for (char *const *word = options->command; *word; word++)
		outbuf_printf(&text, "%s%s", text.size ? " " : "'", *word);
	outbuf_char(&text, '\'');
	return outbuf_take(&text);
}

static struct error *print_totals(struct counting *counting)
{
	const struct counting_options *options = counting->options;
	const struct workload *workload = counting->workload;
	if (options->interval && !options->summary)
		return NULL;
	if (options->interval)
		tally_sum_up(&counting->tally, counting->time_counted);
	if (workload->ended && WIFSIGNALED(workload->wait_status))
		log_note("%s: %s", workload->name, strsignal(WTERMSIG(workload->wait_status)));
	auto_free char *subject = describe_subject(options, &counting->target);
	bool has_usage = workload->ended && counting->target.kind == TARGET_WORKLOAD;
	return stat_print_totals(counting->printer, &counting->tally, subject, has_usage ? &workload->usage : NULL);
}

struct error *counting_run(struct counting_options *options, struct stat_printer *printer, struct workload *workload)
{
	CLEANUP(counting_deinit) struct counting counting = { options, printer, workload, &options->selection.events };
	if (options->data_path)
		TRY(data_writer_create(options->data_path, &counting.writer));
	for (int run = 0; !counting.stopped && (run < options->runs || !options->runs); run++) {
		TRY(run_once(&counting, !run));
		if (!options->runs) {
			TRY(print_totals(&counting));
			tally_forget_rounds(&counting.tally);
		}
	}
	if (options->runs)
		TRY(print_totals(&counting));
	target_warn_of_missed_cpus(&counting.target);
	return counting.writer ? data_writer_finish(counting.writer) : NULL;
}
