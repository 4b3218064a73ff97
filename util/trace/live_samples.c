/* A live trace that needs samples: a recorder in this thread, and the pipeline in another, joined by a pipe. */
#include <errno.h>
#include <fcntl.h>

#include "util/base/parallel.h"
#include "util/live/recorder.h"
#include "util/trace/live.h"

enum {
	PIPE_SIZE = 1 << 20,
	FILTER_LIMIT = 4000, /* the kernel takes less than a page */
};

/* --- events --- */

static bool must_be_seen(const struct live_trace *trace, uint32_t number)
{
	for (int compat = 0; compat < WIRE_ABIS; compat++) {
		const struct syscall *call = trace->listing->catalog->by_number[compat][number];
		if (call ? call->selected || (!trace->collector && descriptors_depend_on(call))
			 : trace->listing->catalog->unknown_selected)
			return true;
	}
	return false;
}

/* Has the kernel pass over the numbers that mean nothing to us in either ABI. */
static void filter_numbers(const struct live_trace *trace, struct live_event *event)
{
	CLEANUP(outbuf_deinit) struct outbuf filter = { 0 };
	outbuf_string(&filter, "id<0"); /* the exit of sigreturn */
	for (uint32_t number = 0; number < WIRE_NUMBERS; number++) {
		uint32_t first = number;
		while (number < WIRE_NUMBERS && must_be_seen(trace, number))
			number++;
		if (number == WIRE_NUMBERS && !first)
			return;
		if (number == WIRE_NUMBERS && number > first)
			outbuf_printf(&filter, "||id>=%u", first);
		else if (number > first)
			outbuf_printf(&filter, "||(id>=%u&&id<%u)", first, number);
	}
	if (filter.size < FILTER_LIMIT)
		live_event_add_filter(event, outbuf_cstring(&filter));
}

static struct error *add_without_stacks(event_list *events, const char *name)
{
	TRY(event_list_parse(events, name));
	(*vector_last(events))->call_graph = xstrdup("no");
	return NULL;
}

static struct error *add_syscall_events(struct live_trace *trace, event_list *events)
{
	if (trace->collector && !trace->options->call_graph)
		return NULL;
	TRY(event_list_parse(events, SYSCALL_ENTER_EVENT));
	filter_numbers(trace, *vector_last(events));
	if (trace->collector)
		return NULL;
	TRY(add_without_stacks(events, SYSCALL_EXIT_EVENT));
	filter_numbers(trace, *vector_last(events));
	getname_probes_find(&trace->source->probes);
	vector_for_each(name, &trace->source->probes.trusted)
		TRY(add_without_stacks(events, *name));
	return NULL;
}

static struct error *choose_events(struct live_trace *trace, event_list *events)
{
	const struct trace_options *options = trace->options;
	vector_for_each(wanted, &options->events) {
		size_t first = events->count;
		TRY(event_list_parse(events, wanted->text));
		for (size_t i = first; wanted->filter && i < events->count; i++)
			live_event_add_filter(events->items[i], wanted->filter);
	}
	trace->source->user_events = events->count;
	if (options->syscalls)
		TRY(add_syscall_events(trace, events));
	if (options->faults & FAULTS_MAJOR)
		TRY(event_list_parse(events, "major-faults/period=1/"));
	if (options->faults & FAULTS_MINOR)
		TRY(event_list_parse(events, "minor-faults/period=1/"));
	auto_free char *not_ours = xasprintf("common_pid != %d", getpid());
	vector_for_each(event, events)
		if (trace->target.kind == TARGET_SYSTEM && (*event)->tracepoint)
			live_event_add_filter(*event, not_ours);
	return NULL;
}

/* --- the stage that adds the collector's records, and ends a round on each pass --- */

struct trace_stage {
	struct record_stage stage;
	struct collector *collector; /* or NULL */
	struct recorder_parts *parts;
	struct outbuf records;
};

static void add_own_record(struct trace_stage *stage, uint32_t type, uint64_t word, struct span bytes, uint64_t time)
{
	struct outbuf *out = &stage->records;
	const struct event_attr *attr = &stage->parts->events.items[0]->attr;
	size_t start = record_open(out, type, 0);
	outbuf_u64(out, word);
	outbuf_bytes(out, bytes.data, bytes.size);
	outbuf_repeat(out, '\0', ALIGN_UP(bytes.size, 8) - bytes.size);
	char *id = outbuf_reserve(out, sample_id_size(attr));
	out->size += sample_encode_id(&(struct sample){ .time = time }, attr, id);
	record_close(out, start);
}

static void wrap_record(void *stage, struct span record)
{
	add_own_record(stage, RECORD_TRACE_WIRE, record.size, record, ((const struct wire_record *)record.data)->time);
}

static void stage_begun(struct record_stage *base, struct recorder_parts *parts)
{
	struct trace_stage *stage = container_of(base, struct trace_stage, stage);
	stage->parts = parts;
	if (!stage->collector)
		return;
	ring_set_watch(&parts->rings, collector_fd(stage->collector));
	collector_set_running(stage->collector, true);
}

static void stage_records(struct record_stage *base, struct recorder_parts *parts, struct span records)
{
	data_writer_append(parts->writer, records.data, records.size);
}

static void stage_end_round(struct record_stage *base, struct recorder_parts *parts, bool last)
{
	struct trace_stage *stage = container_of(base, struct trace_stage, stage);
	if (stage->collector) {
		if (last)
			collector_set_running(stage->collector, false);
		uint64_t read_at = monotonic_nanoseconds();
		collector_read(stage->collector, wrap_record, stage);
		uint64_t lost = collector_take_lost(stage->collector);
		if (lost)
			add_own_record(stage, RECORD_TRACE_LOST, lost, (struct span){ 0 }, read_at);
	}
	/* Even an empty one, since it is what lets the records of the round before come out. */
	record_close(&stage->records, record_open(&stage->records, RECORD_FINISHED_ROUND, 0));
	data_writer_append(parts->writer, stage->records.data, stage->records.size);
	data_writer_flush(parts->writer);
	stage->records.size = 0;
}

static void stage_destroy(struct record_stage *base)
{
	outbuf_deinit(&container_of(base, struct trace_stage, stage)->records);
}

/* --- the run --- */

static struct error *open_recorder(struct live_trace *trace, struct trace_stage *stage, int fd,
				   struct recorder **recorder)
{
	const struct trace_options *options = trace->options;
	bool needs_places = options->call_graph || options->faults;
	auto_close int output = fd;
	struct recorder_options wishes = {
		.stages = { &stage->stage },
		.sampling = {
			.has_clock = true,
			.clock = CLOCK_MONOTONIC, /* the collector's */
			.cpu = true,
			.only_user_chains = !options->kernel_frames && !options->events.count && !options->faults,
			.addresses = options->faults,
			/* Any register will do: what counts is the ABI that comes with it. */
			.user_registers = options->syscalls && (!trace->collector || options->call_graph),
		},
		.target = options->target,
		.workload = trace->workload.pid ? &trace->workload : NULL,
		.ring_size = options->ring_size,
		.round_milliseconds = POLL_MILLISECONDS / 2, /* a line takes some rounds to come out */
		.no_build_ids = true,
		.no_cache = true,
		.no_earlier_mappings = !needs_places,
		.stop_fd = trace->signal_fd,
	};
	if (options->call_graph)
		TRY(error_wrap(option_call_graph(&wishes.sampling.call_graph, options->call_graph, false),
			       "--call-graph"));
	/* Every stack that is taken is shown, so there is nothing to gain by unwinding before the pipeline. */
	if (wishes.sampling.call_graph.mode == CALL_GRAPH_WHOLE)
		wishes.sampling.call_graph.mode = CALL_GRAPH_DWARF;
	struct error *error = choose_events(trace, &wishes.events);
	if (error) {
		event_list_deinit(&wishes.events);
		return error;
	}
	wishes.output_fd = take_fd(&output);
	return recorder_open(&wishes, recorder);
}

/* Descriptors can be followed only while every thread that shares them is. */
static void prepare_descriptors(struct live_trace *trace)
{
	const struct target_options *target = &trace->options->target;
	struct sample_source *source = trace->source;
	source->descriptors.disabled = trace->collector || target->tids || target->cpus || target->no_inherit;
	source->must_confirm_descriptors = trace->target.kind == TARGET_TASKS;
	vector_for_each(thread, &trace->target.threads)
		if (!source->descriptors.disabled && thread->pid > 0 && thread->pid == thread->tid)
			descriptors_seed(&source->descriptors, thread->pid);
}

struct reader {
	struct sample_source *source;
	struct session_options options;
	struct error *error;
};

static void *read_pipe(void *argument)
{
	struct reader *reader = argument;
	AUTO(session_close) struct session *session = NULL;
	reader->error = session_open(&reader->options, &session) ?: sample_source_run(reader->source, session);
	return NULL;
}

static void stop_recorder(void *recorder)
{
	recorder_stop(recorder);
}

struct error *live_trace_samples(struct live_trace *trace)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC))
		return error_errno(errno, "cannot make a pipe");
	auto_close int read_end = ends[0];
	fcntl(read_end, F_SETPIPE_SZ, PIPE_SIZE);
	struct trace_stage stage = {
		{ .begun = stage_begun,
		  .records = stage_records,
		  .end_round = stage_end_round,
		  .destroy = stage_destroy },
		trace->collector,
	};
	AUTO(recorder_free) struct recorder *recorder = NULL;
	TRY(open_recorder(trace, &stage, ends[1], &recorder));
	prepare_descriptors(trace);
	trace->source->calls_from_bpf = trace->collector;
	trace->source->on_done = stop_recorder;
	trace->source->context = recorder;

	struct reader reader = { trace->source, trace->options->session };
	reader.options.input = "the live trace";
	reader.options.input_fd = take_fd(&read_end);
	pthread_t thread = thread_start(read_pipe, &reader);
	struct error *error = recorder_run(recorder);
	pthread_join(thread, NULL);
	if (error)
		error_free(take_pointer(reader.error));
	return error ?: reader.error;
}
