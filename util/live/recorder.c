#include "util/live/recorder.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "util/abi/sample.h"
#include "util/base/file.h"
#include "util/live/host.h"
#include "util/live/inventory.h"
#include "util/live/limits.h"
#include "util/live/synthesis.h"
#include "util/live/sysfs.h"

enum {
	PLAIN_RING = 512 << 10,
	LARGE_RING = 8 << 20, /* for stack copies and tracepoints, which come at many MB a second */
	ALL_LARGE_RINGS = 256 << 20,
	/* A mapping wakes nobody, and its file may vanish with the process, so the rings are looked at often. */
	IDLE_MILLISECONDS = 25,
	BUSY_MILLISECONDS = 3,
	BUSY_PASSES = 30,
};

struct recorder {
	struct recorder_options options;
	struct recorder_parts parts;
	struct record_stage *writing_stage; /* or NULL */
	struct inventory *inventory;	    /* or NULL */
	int stop_event;

	struct outbuf records;
	struct word_position time_position;
	size_t pid_offset; /* in a sample */
	uint64_t first_time, last_time;
	unsigned busy_passes;
	struct recorder_totals totals;
};

#define for_each_stage(stage, recorder, call)                                                                          \
	for (struct record_stage **next_ = (recorder)->options.stages, *stage;                                         \
	     next_ < (recorder)->options.stages + MOST_STAGES; next_++)                                                \
		if ((stage = *next_) && stage->call)

/* --- Opening --- */

/* Tasks move between CPUs, so what they map must be followed on all, however few are sampled. */
static void widen_to_all_cpus(struct recorder_parts *parts)
{
	int_vector *chosen = &parts->target.cpus;
	vector_for_each(item, &parts->events) {
		struct live_event *event = *item;
		if (event->always_on || event->uncore)
			continue;
		int_vector both = { 0 };
		vector_for_each(cpu, chosen)
			if (!event->cpus.count || cpus_contain(&event->cpus, *cpu))
				vector_push(&both, *cpu);
		if (!both.count)
			vector_push(&both, LARGEST_CPU + 1);
		vector_deinit(&event->cpus);
		event->cpus = both;
	}
	chosen->count = 0;
	sysfs_online_cpus(chosen);
}

/* The default event is one per kind of core, and -C may leave some kinds out. */
static void drop_idle_defaults(event_list *events)
{
	for (size_t i = events->count; i-- && events->count > 2;) {
		struct live_event *event = events->items[i];
		if (!event->is_default || !event->cpus.count || event->cpus.items[0] <= LARGEST_CPU)
			continue;
		memmove(&events->items[i], &events->items[i + 1], (events->count - i - 1) * sizeof(event));
		*vector_last(events) = event;
		event_list_truncate(events, events->count - 1);
	}
}

static struct error *configure(struct recorder *recorder)
{
	struct recorder_options *options = &recorder->options;
	struct recorder_parts *parts = &recorder->parts;
	options->target.no_inherit |= options->target.any_cpu;
	TRY(target_init(&parts->target, &options->target, options->workload ? options->workload->pid : 0));

	bool by_cpu = parts->target.kind == TARGET_SYSTEM || options->target.cpus;
	struct sampling_options *sampling = &options->sampling;
	sampling->cpu |= by_cpu;
	sampling->separate_tracking |= by_cpu || options->control.starts_disabled || options->control.has_commands;
	TRY(sampling_configure(&parts->events, sampling));
	if (options->target.cpus) {
		widen_to_all_cpus(parts);
		drop_idle_defaults(&parts->events);
	}
	for_each_stage(stage, recorder, configure) {
		TRY(stage->configure(stage, parts));
	}
	return NULL;
}

static size_t default_ring_size(const struct recorder_parts *parts)
{
	size_t size = PLAIN_RING, rings = target_ring_count(&parts->target);
	vector_for_each(event, &parts->events)
		if ((*event)->attr.sample_type & (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_RAW))
			size = LARGE_RING;
	while (size > PLAIN_RING && size * rings > ALL_LARGE_RINGS)
		size /= 2;
	return size;
}

static struct error *open_rings(struct recorder *recorder)
{
	const struct recorder_options *options = &recorder->options;
	struct recorder_parts *parts = &recorder->parts;
	parts->ring_size = parts->ring_size ?: default_ring_size(parts);
	TRY(event_list_attach(&parts->events, &parts->target, options->control.starts_disabled ? OPEN_DISABLED : 0));
	TRY(ring_set_init(&parts->rings, &parts->events, parts->ring_size));
	size_t size = parts->rings.rings.items[0].size;
	if (size < options->ring_size)
		log_warning("the buffers have %zu KiB, not %zu: no more memory may be locked\n"
			    "To allow it: sudo sysctl kernel.perf_event_mlock_kb=%zu",
			    size >> 10, options->ring_size >> 10, (options->ring_size >> 10) + 64);

	const int wakers[] = { recorder->stop_event, options->stop_fd ?: -1, control_fd(&options->control),
			       options->workload && options->workload->pid ? options->workload->exit_fd : -1 };
	for (size_t i = 0; i < ARRAY_SIZE(wakers); i++)
		if (wakers[i] >= 0)
			ring_set_watch(&parts->rings, wakers[i]);
	return NULL;
}

/* Every event has the same words up to its time, unless one has no time. */
static void locate_sample_words(struct recorder *recorder)
{
	const event_list *events = &recorder->parts.events;
	const struct event_attr *first = &events->items[0]->attr;
	recorder->pid_offset =
		sizeof(struct record_header) +
		sizeof(uint64_t) * __builtin_popcountll(first->sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP));
	recorder->time_position = sample_time_position(first);
	vector_for_each(event, events)
		if (!((*event)->attr.sample_type & PERF_SAMPLE_TIME))
			recorder->time_position = (struct word_position){ 0 };
}

static struct error *describe(struct recorder *recorder)
{
	const struct recorder_options *options = &recorder->options;
	struct recorder_parts *parts = &recorder->parts;
	describe_host(parts->writer, options->command_line);
	if (options->sampling.has_clock)
		describe_clock(parts->writer, options->sampling.clock);
	if (options->sampling.branch_types)
		data_writer_feature(parts->writer, FEATURE_BRANCH_STACK);
	vector_for_each(event, &parts->events) {
		struct event_attr attr = (*event)->attr;
		for_each_stage(stage, recorder, describe) {
			stage->describe(stage, *event, &attr);
		}
		describe_event(parts->writer, &parts->events, *event, &attr);
	}
	return describe_tracepoints(parts->writer, &parts->events);
}

static struct error *prepare(struct recorder *recorder)
{
	const struct recorder_options *options = &recorder->options;
	struct recorder_parts *parts = &recorder->parts;
	if (options->output_fd > 0)
		parts->writer = data_writer_to_pipe(options->output_fd, options->output ?: "the pipe");
	else
		TRY(data_writer_create(options->output, &parts->writer));
	if (recorder->stop_event < 0)
		return error_errno(errno, "cannot make an eventfd");
	if (options->compression)
		data_writer_compress(parts->writer, options->compression);
	if (options->round_milliseconds)
		data_writer_set_round_interval(parts->writer, options->round_milliseconds * NSEC_PER_MSEC);

	TRY(configure(recorder));
	TRY(open_rings(recorder));
	locate_sample_words(recorder);
	for_each_stage(stage, recorder, opened) {
		TRY(stage->opened(stage, parts));
	}
	for_each_stage(stage, recorder, records) {
		recorder->writing_stage = stage;
	}
	return describe(recorder);
}

struct error *recorder_open(struct recorder_options *options, struct recorder **recorder)
{
	AUTO(recorder_free) struct recorder *opened = xnew(struct recorder);
	opened->options = *options;
	opened->parts = (struct recorder_parts){ .events = options->events, .ring_size = options->ring_size };
	opened->stop_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	opened->options.events = options->events = (event_list){ 0 };
	options->control = (struct control){ 0 };
	memset(options->stages, 0, sizeof(options->stages));
	/* A workload may overwrite a binary that we are still reading. */
	mapped_file_survive_shrinking();
	TRY(prepare(opened));
	*recorder = take_pointer(opened);
	return NULL;
}

void recorder_free(struct recorder *recorder)
{
	for_each_stage(stage, recorder, destroy) {
		stage->destroy(stage);
	}
	if (recorder->parts.writer)
		data_writer_free(recorder->parts.writer);
	ring_set_deinit(&recorder->parts.rings);
	event_list_deinit(&recorder->parts.events);
	target_deinit(&recorder->parts.target);
	control_deinit(&recorder->options.control);
	outbuf_deinit(&recorder->records);
	close_on_exit(&recorder->stop_event);
	free(recorder);
}

const struct recorder_parts *recorder_parts(const struct recorder *recorder)
{
	return &recorder->parts;
}

const struct recorder_totals *recorder_totals(const struct recorder *recorder)
{
	return &recorder->totals;
}

void recorder_stop(struct recorder *recorder)
{
	eventfd_write(recorder->stop_event, 1);
}

/* --- Running --- */

static void note_sample(struct recorder *recorder, const struct record_header *record)
{
	uint64_t time = record_word(record, recorder->time_position);
	recorder->first_time = recorder->totals.samples++ ? MIN(recorder->first_time, time) : time;
	recorder->last_time = MAX(recorder->last_time, time);
	if (recorder->inventory && recorder->parts.target.kind == TARGET_SYSTEM) {
		const unaligned_u32 *pid = (const void *)((const char *)record + recorder->pid_offset);
		inventory_note_activity(recorder->inventory, (int32_t)*pid);
	}
}

static void note_record(struct recorder *recorder, struct record_header *record, bool earlier)
{
	if (likely(record->type == PERF_RECORD_SAMPLE)) {
		note_sample(recorder, record);
	} else if (record->type == PERF_RECORD_LOST) {
		recorder->totals.lost += ((const struct record_lost *)record)->lost;
	} else if (record->type == PERF_RECORD_MMAP2 && recorder->inventory) {
		inventory_add_mapping(recorder->inventory, (struct record_mmap2 *)record, earlier);
		recorder->busy_passes = BUSY_PASSES;
	} else if (record->type == PERF_RECORD_FORK && recorder->inventory && !earlier) {
		inventory_note_activity(recorder->inventory, ((const struct record_task *)record)->ppid);
	}
}

/* Sends `records` on, and empties it. */
static void pass_on(struct recorder *recorder, bool earlier)
{
	struct outbuf *records = &recorder->records;
	if (!records->size)
		return;
	for (size_t offset = 0; offset < records->size;) {
		struct record_header *record = (struct record_header *)(records->data + offset);
		offset += record->size;
		note_record(recorder, record, earlier);
	}
	struct record_stage *stage = recorder->writing_stage;
	if (stage)
		stage->records(stage, &recorder->parts, (struct span){ (const uint8_t *)records->data, records->size });
	else
		data_writer_append(recorder->parts.writer, records->data, records->size);
	records->size = 0;
}

static void end_round(struct recorder *recorder, bool last)
{
	for_each_stage(stage, recorder, end_round) {
		stage->end_round(stage, &recorder->parts, last);
	}
	if (!recorder->writing_stage)
		data_writer_end_round(recorder->parts.writer);
}

static void pass_to_stage(void *context, const struct record_header *sample)
{
	struct recorder *recorder = context;
	struct record_stage *stage = recorder->writing_stage;
	pass_on(recorder, false);
	if (sample) {
		note_sample(recorder, sample);
		stage->records(stage, &recorder->parts, (struct span){ (const uint8_t *)sample, sample->size });
	}
}

static void drain_rings(struct recorder *recorder)
{
	vector_for_each(ring, &recorder->parts.rings.rings) {
		if (recorder->writing_stage)
			ring_visit(ring, &recorder->records, pass_to_stage, recorder);
		else
			ring_take(ring, &recorder->records);
		pass_on(recorder, false);
	}
}

static bool samples_the_kernel(const event_list *events)
{
	vector_for_each(event, events)
		if (!(*event)->attr.exclude_kernel)
			return true;
	return false;
}

static void synthesize_tasks(struct recorder *recorder, const struct synthesis *synthesis)
{
	const struct recorder_options *options = &recorder->options;
	const struct target *target = &recorder->parts.target;
	if (target->kind == TARGET_WORKLOAD) {
		synthesize_comm(synthesis, options->workload->pid, options->workload->pid, "perf-exec");
		return;
	}
	auto_vector int_vector pids = { 0 };
	if (target->kind == TARGET_SYSTEM)
		proc_list_tasks(0, &pids);
	vector_for_each(thread, &target->threads)
		if (thread->pid > 0 && (!pids.count || *vector_last(&pids) != thread->pid))
			vector_push(&pids, thread->pid);
	vector_for_each(pid, &pids) {
		synthesize_process(synthesis, *pid, !options->no_earlier_threads, !options->no_earlier_mappings);
		pass_on(recorder, true);
	}
}

static void synthesize(struct recorder *recorder)
{
	const event_list *events = &recorder->parts.events;
	struct synthesis synthesis = { &recorder->records, &events->items[0]->attr };
	vector_for_each(event, events)
		synthesis.data_mappings |= (*event)->attr.mmap_data;
	if (!synthesize_kernel(&synthesis) && samples_the_kernel(events))
		log_warning("the kernel hides its addresses from this user, so its samples will have no names\n"
			    "Run as root, or: sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1");
	synthesize_tasks(recorder, &synthesis);
	record_close(&recorder->records, record_open(&recorder->records, RECORD_FINISHED_INIT, 0));
	pass_on(recorder, true);
}

static struct error *begin_output(struct recorder *recorder)
{
	const struct recorder_options *options = &recorder->options;
	struct recorder_parts *parts = &recorder->parts;
	struct inventory_options inventory = {
		.save = !options->no_cache,
		.kernel = samples_the_kernel(&parts->events),
		.fill_records = !options->sampling.no_build_ids,
		.wait_for_samples = parts->target.kind == TARGET_SYSTEM && !options->all_build_ids,
	};
	if (!options->no_build_ids)
		recorder->inventory = inventory_new(&inventory, parts->writer);
	TRY(data_writer_begin(parts->writer));
	for_each_stage(stage, recorder, begun) {
		stage->begun(stage, parts);
	}
	CLEANUP(outbuf_deinit) struct outbuf index = { 0 };
	synthesize_id_index(&index, &parts->events);
	data_writer_append_plain(parts->writer, index.data, index.size);
	return NULL;
}

static struct error *start(struct recorder *recorder)
{
	struct recorder_options *options = &recorder->options;
	struct recorder_parts *parts = &recorder->parts;
	TRY(begin_output(recorder));
	ask_for_prompt_turns();

	/* Tracking starts before /proc is read, so that no change falls between the two. */
	bool attached = parts->target.kind != TARGET_WORKLOAD;
	vector_for_each(event, &parts->events)
		if (attached && (*event)->attr.task)
			live_event_switch(*event, true);
	synthesize(recorder);
	if (attached && !options->control.starts_disabled)
		event_list_enable(&parts->events);
	control_start(&options->control);
	if (options->workload)
		TRY(workload_start(options->workload));
	return data_writer_publish(parts->writer);
}

static bool should_stop(struct recorder *recorder)
{
	struct recorder_options *options = &recorder->options;
	struct pollfd stoppers[] = { { recorder->stop_event, POLLIN }, { options->stop_fd ?: -1, POLLIN } };
	struct writer_totals written = data_writer_totals(recorder->parts.writer);
	recorder->totals.reached_size_limit = options->size_limit && written.bytes >= options->size_limit;
	if (written.error_number || recorder->totals.reached_size_limit || poll(stoppers, ARRAY_SIZE(stoppers), 0) > 0)
		return true;
	if (options->workload && workload_has_ended(options->workload))
		return true;
	/* A workload's events hang up a moment before it can be waited for. */
	if (recorder->parts.target.kind == TARGET_TASKS && ring_set_has_ended(&recorder->parts.rings))
		return true;
	return !control_apply(&options->control, &recorder->parts.events);
}

static int next_wait(struct recorder *recorder)
{
	const struct recorder_options *options = &recorder->options;
	int wait = options->round_milliseconds ?: 100;
	if (recorder->inventory)
		wait = MIN(wait, recorder->busy_passes ? BUSY_MILLISECONDS : IDLE_MILLISECONDS);
	recorder->busy_passes -= recorder->busy_passes > 0;
	return control_timeout(&options->control, wait);
}

/* The kernel reports a loss only along with the next record that fits, so the last ones must be asked for. */
static void report_last_losses(struct recorder *recorder)
{
	uint64_t total = 0, most = 0;
	const struct live_event *worst_event = NULL;
	const struct counter *worst = NULL;
	vector_for_each(event, &recorder->parts.events) {
		vector_for_each(counter, &(*event)->counters) {
			struct counter_reading reading;
			if (!((*event)->attr.read_format & READ_FORMAT_LOST) ||
			    !counter_read(counter, &(*event)->attr, &reading))
				continue;
			total += reading.lost;
			if (reading.lost > most) {
				most = reading.lost;
				worst_event = *event;
				worst = counter;
			}
		}
	}
	if (total > recorder->totals.lost)
		synthesize_lost(&(struct synthesis){ &recorder->records, &worst_event->attr }, worst,
				total - recorder->totals.lost, recorder->last_time);
	pass_on(recorder, false);
}

static void record_until_stopped(struct recorder *recorder)
{
	struct recorder_parts *parts = &recorder->parts;
	while (!should_stop(recorder)) {
		ring_set_wait(&parts->rings, next_wait(recorder));
		drain_rings(recorder);
		end_round(recorder, false);
	}
	vector_for_each(event, &parts->events)
		live_event_switch(*event, false);
	drain_rings(recorder);
	report_last_losses(recorder);
	end_round(recorder, true);
	target_warn_of_missed_cpus(&parts->target);
	if (recorder->last_time) {
		struct outbuf *times = data_writer_feature(parts->writer, FEATURE_SAMPLE_TIME);
		outbuf_u64(times, recorder->first_time);
		outbuf_u64(times, recorder->last_time);
	}
}

struct error *recorder_run(struct recorder *recorder)
{
	struct data_writer *writer = recorder->parts.writer;
	struct error *failed_start = start(recorder);
	if (!failed_start)
		record_until_stopped(recorder);
	if (recorder->inventory)
		inventory_finish(take_pointer(recorder->inventory));
	struct error *error = data_writer_finish(writer);
	recorder->totals.written = data_writer_totals(writer);
	if (failed_start) {
		error_free(error);
		error = failed_start;
	}
	if (error && error->number == EPIPE && data_writer_is_pipe(writer))
		error_free(take_pointer(error));
	return error;
}
