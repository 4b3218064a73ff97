/*
 * A sample may be read from its ring before the mapping that it needs is read from another. So a round's samples wait
 * until the next round has ended: every change up to their time has been seen by then.
 */
#include "util/unwind/stage.h"

#include "util/base/hash.h"
#include "util/base/sort.h"
#include "util/unwind/queue.h"
#include "util/unwind/rewrite.h"
#include "util/unwind/sizing.h"

enum {
	BATCH_BYTES = 256 << 10,
	/* With more batches than this behind, the rings are left to fill, and the kernel counts what is lost. */
	LONGEST_BACKLOG = 1024,
};

struct staged_event {
	const struct live_event *live;
	struct word_position time_position;
	uint64_t kept_registers; /* those that the user asked for */
};

struct unwind_stage {
	struct record_stage stage;
	VECTOR(struct staged_event) events;
	struct intmap events_by_id;
	struct word_position id_position;

	struct binaries *binaries;
	struct machine *machine;
	VECTOR(struct sort_item) changes; /* copies of the records that the machine is yet to see, by their times */
	uint64_t latest, settled;	  /* the greatest time so far, and what it was when this round began */
	uint64_t applied;
	uint64_t memory_span, forgot_at; /* see unwind_stage_new() */

	struct batch_queue *queue;
	struct batch *filling;	      /* or NULL */
	struct batch *previous_round; /* its last batch, or NULL if it had none */
};

struct unwinding_thread {
	const struct unwind_stage *stage;
	struct unwinder *unwinder;
	uint64_t forgot_at;
};

static struct unwind_stage *self_of(struct record_stage *stage)
{
	return container_of(stage, struct unwind_stage, stage);
}

static const struct staged_event *event_of(const struct unwind_stage *self, const struct record_header *record)
{
	uint64_t id = self->events.count > 1 ? record_word(record, self->id_position) : 0;
	return intmap_get(&self->events_by_id, id) ?: self->events.items;
}

/* False for any record but a sample that is to be unwound. */
static bool decode_ours(const struct staged_event *event, const struct record_header *record, struct sample *sample)
{
	if (record->type != PERF_RECORD_SAMPLE || !event->live->whole_stacks)
		return false;
	sample_init(sample, &event->live->attr);
	return sample_decode(sample, &event->live->attr, record);
}

/* --- In the unwinding threads --- */

static void *start_thread(void *stage)
{
	return xmemdup(&(struct unwinding_thread){ stage, unwinder_new(UNWIND_LIBDW) },
		       sizeof(struct unwinding_thread));
}

static void finish_thread(void *state)
{
	unwinder_free(((struct unwinding_thread *)state)->unwinder);
	free(state);
}

static void unwind_batch(void *state, struct batch *batch)
{
	struct unwinding_thread *self = state;
	if (self->forgot_at != self->stage->forgot_at) {
		unwinder_free(self->unwinder);
		*self = (struct unwinding_thread){ self->stage, unwinder_new(UNWIND_LIBDW), self->stage->forgot_at };
	}
	struct thread thread = { .tid = -1 };
	for (size_t at = 0; at < batch->input.size;) {
		const struct record_header *record = (const void *)(batch->input.data + at);
		const struct staged_event *event = event_of(self->stage, record);
		at += record->size;
		struct sample sample;
		if (!decode_ours(event, record, &sample)) {
			outbuf_bytes(&batch->output, record, record->size);
			continue;
		}
		if (thread.tid != sample.tid || sample.time < thread.from || sample.time >= thread.until)
			thread = machine_thread(self->stage->machine, sample.pid, sample.tid, sample.time);
		struct unwind_input input;
		uint32_t kernel_length = unwind_input_init(&input, &sample, arch_host(), &thread);
		/* An exiting thread still has registers when its memory is gone. */
		struct unwound_stack stack = { 0 };
		if (input.stack.size || input.chain_count)
			stack = unwind(self->unwinder, &input);
		sample_write_unwound(record, &sample, stack.count ? kernel_length : sample.chain_count, stack,
				     event->kept_registers, &batch->output);
	}
}

/* --- In the recorder's thread --- */

static void ask_for_stacks(struct live_event *event, struct unwind_sizes sizes)
{
	struct event_attr *attr = &event->attr;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user |= arch_host()->sample_registers;
	attr->sample_stack_user = event->stack_size ? ALIGN_UP(event->stack_size, 8) : sizes.copy;
}

static struct error *configure(struct record_stage *stage, struct recorder_parts *parts)
{
	struct unwind_stage *self = self_of(stage);
	size_t rings = target_ring_count(&parts->target);
	struct unwind_load load = { .rings = rings,
				    .cpus = MIN(rings, (size_t)sysconf(_SC_NPROCESSORS_ONLN)),
				    .lockable = unwind_lockable_bytes(),
				    .chosen_ring = parts->ring_size };
	vector_for_each(event, &parts->events) {
		if (!(*event)->whole_stacks || (*event)->is_twin)
			continue;
		load.rate += unwind_expected_rate(&(*event)->attr);
		load.chosen_copy = MAX(load.chosen_copy, (*event)->stack_size);
	}
	if (!load.rate) {
		*stage = (struct record_stage){ .destroy = stage->destroy };
		return NULL;
	}

	struct unwind_sizes sizes = unwind_choose_sizes(&load);
	parts->ring_size = sizes.ring;
	vector_for_each(item, &parts->events) {
		struct live_event *event = *item;
		vector_push(&self->events,
			    (struct staged_event){ event, .kept_registers = event->attr.sample_regs_user });
		/* Only their times tell which mappings the samples saw. */
		event->attr.sample_type |= PERF_SAMPLE_TIME;
		if (event->whole_stacks)
			ask_for_stacks(event, sizes);
		/* An early call leaves most of the ring for the wait until the recorder gets a CPU. */
		if (!event->attr.wakeup_events) {
			event->attr.watermark = true;
			event->attr.wakeup_watermark = sizes.ring / 4;
		}
	}
	log_verbose("unwinding while recording: %u bytes of stack a sample, in buffers of %zu KiB", sizes.copy,
		    sizes.ring >> 10);
	return NULL;
}

static struct error *opened(struct record_stage *stage, struct recorder_parts *parts)
{
	struct unwind_stage *self = self_of(stage);
	vector_for_each(event, &self->events) {
		event->time_position = sample_time_position(&event->live->attr);
		vector_for_each(counter, &event->live->counters)
			intmap_put(&self->events_by_id, counter->id)->pointer = event;
	}
	self->id_position = sample_id_position(&self->events.items->live->attr);
	self->binaries = binaries_new(&(struct binary_search_options){ .offline = true });
	self->machine = machine_new(self->binaries);
	self->queue = batch_queue_new(&(struct batch_work){ self, start_thread, unwind_batch, finish_thread });
	return NULL;
}

static void describe(struct record_stage *stage, const struct live_event *live, struct event_attr *attr)
{
	vector_for_each(event, &self_of(stage)->events) {
		if (event->live != live || !live->whole_stacks)
			continue;
		/* The size of the copy stays: see attr_has_unwound_chains(). */
		attr->sample_type &=
			~(uint64_t)(PERF_SAMPLE_STACK_USER | (event->kept_registers ? 0 : PERF_SAMPLE_REGS_USER));
		attr->sample_regs_user = event->kept_registers;
	}
}

static void take_record(struct unwind_stage *self, const struct record_header *record)
{
	const struct staged_event *event = event_of(self, record);
	uint64_t time = record->type < RECORD_FIRST_TOOL_TYPE ? record_word(record, event->time_position) : 0;
	self->latest = MAX(self->latest, time);
	if (machine_wants(record->type) && record_cpumode(record) != PERF_RECORD_MISC_KERNEL)
		vector_push(&self->changes, (struct sort_item){ time, .pointer = xmemdup(record, record->size) });

	if (!self->filling || self->filling->input.size + record->size >= BATCH_BYTES) {
		self->filling = batch_queue_add(self->queue);
		outbuf_reserve(&self->filling->input, BATCH_BYTES - 1);
	}
	struct sample sample;
	if (decode_ours(event, record, &sample))
		sample_write_compact(record, &sample, &self->filling->input);
	else
		outbuf_bytes(&self->filling->input, record, record->size);
}

static void take_records(struct record_stage *stage, struct recorder_parts *parts, struct span records)
{
	for (size_t at = 0; at < records.size;) {
		const struct record_header *record = (const void *)(records.data + at);
		take_record(self_of(stage), record);
		at += record->size;
	}
}

static void apply_changes(struct unwind_stage *self, uint64_t limit)
{
	struct sort_item *changes = self->changes.items;
	sort_by_key(changes, self->changes.count);
	size_t count = count_at_most(changes, self->changes.count, key, limit);
	for (size_t i = 0; i < count; i++)
		changes[i].key = self->applied = MAX(self->applied, changes[i].key);
	machine_apply(self->machine, changes, count, MAPPINGS_OF_CODE);
	for (size_t i = 0; i < count; i++)
		free((void *)changes[i].pointer);
	self->changes.count -= count;
	if (count)
		memmove(changes, changes + count, self->changes.count * sizeof(*changes));
}

static void write_finished(struct unwind_stage *self, struct data_writer *writer, size_t allowed_backlog)
{
	for (const struct batch *batch;
	     (batch = batch_queue_take(self->queue, batch_queue_backlog(self->queue) > allowed_backlog));) {
		data_writer_append(writer, batch->output.data, batch->output.size);
		if (batch->ends_round)
			data_writer_end_round(writer);
	}
}

static void forget_the_past(struct unwind_stage *self, struct data_writer *writer)
{
	write_finished(self, writer, 0);
	struct machine *old = self->machine;
	self->machine = machine_successor(old, self->forgot_at);
	machine_free(old);
	binaries_sweep(self->binaries);
	self->forgot_at = self->applied;
}

static void end_round(struct record_stage *stage, struct recorder_parts *parts, bool last)
{
	struct unwind_stage *self = self_of(stage);
	struct batch *this_round = take_pointer(self->filling);
	if (this_round)
		this_round->ends_round = true;
	if (self->memory_span && self->applied - self->forgot_at > self->memory_span)
		forget_the_past(self, parts->writer);
	apply_changes(self, last ? UINT64_MAX : self->settled);
	struct batch *ready = last && this_round ? this_round : self->previous_round;
	if (ready)
		batch_queue_release(self->queue, ready);
	self->previous_round = this_round;
	self->settled = self->latest;
	write_finished(self, parts->writer, last ? 0 : LONGEST_BACKLOG);
	/* While nothing happens, a reader still needs rounds to let go of what it holds. */
	if (!this_round && !batch_queue_backlog(self->queue))
		data_writer_end_round(parts->writer);
}

static void destroy(struct record_stage *stage)
{
	struct unwind_stage *self = self_of(stage);
	if (self->queue) {
		batch_queue_free(self->queue);
		machine_free(self->machine);
		binaries_free(self->binaries);
	}
	vector_for_each(change, &self->changes)
		free((void *)change->pointer);
	vector_deinit(&self->changes);
	intmap_deinit(&self->events_by_id);
	vector_deinit(&self->events);
	free(self);
}

struct record_stage *unwind_stage_new(uint64_t memory_span)
{
	struct unwind_stage *self = xnew(struct unwind_stage);
	self->memory_span = memory_span;
	self->stage = (struct record_stage){ .configure = configure,
					     .opened = opened,
					     .describe = describe,
					     .records = take_records,
					     .end_round = end_round,
					     .destroy = destroy };
	return &self->stage;
}
