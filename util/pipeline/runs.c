#include "util/pipeline/runs.h"

#include "util/machine/machine.h"

/* Nearly all of the pipeline's serial time is in this loop, so it stores nothing. */
struct run_growth run_queue_extend(struct run_queue *queue, struct window *window, size_t time_offset)
{
	struct run *run = vector_last(&queue->runs);
	struct window rest = *window;
	struct run_growth growth = { .last_moment = run->last_moment };
	size_t room = rest.next == queue->next_in_run ? LONGEST_RUN - run->count : 0;
	for (; growth.count < room; growth.count++) {
		const struct record_header *record = window_sample(rest, time_offset + sizeof(uint64_t));
		uint64_t moment = record ? *(const unaligned_u64 *)(rest.next + time_offset) : 0;
		if (!moment || moment < growth.last_moment || moment >= MOMENT_LAST)
			break;
		record_prefetch_ahead(record);
		growth.last_moment = moment;
		growth.has_kernel_sample |= record_cpumode(record) == PERF_RECORD_MISC_KERNEL;
		rest.next += record->size;
	}
	growth.bytes = rest.next - window->next;
	run->count += growth.count;
	run->last_moment = growth.last_moment;
	queue->next_in_run = (const uint8_t *)queue->next_in_run + growth.bytes;
	*window = rest;
	return growth;
}

void run_queue_take_front(struct run_queue *queue, size_t count, const size_t *size, slice_taker *take, void *context)
{
	queue->next_in_run = NULL;
	if (!count)
		return;
	struct run *runs = queue->runs.items;
	for (size_t start = 0, end = 0; start < count; start = end) {
		for (size_t records = 0; end < count && records < *size; end++)
			records += runs[end].count;
		take(context, (struct run_slice){ runs + start, end - start, UINT64_MAX });
	}
	queue->runs.count -= count;
	memmove(runs, runs + count, queue->runs.count * sizeof(*runs));
}

/* Gives out the open runs, keyed by their place in the queue, up to `last`. Those that go on stay open. */
static size_t take_slice(struct run_queue *queue, record_vector *open, uint64_t last, slice_taker *take, void *context)
{
	auto_vector run_vector slice = { 0 };
	size_t kept = 0, kept_records = 0;
	sort_by_key(open->items, open->count);
	vector_for_each(item, open) {
		struct run *run = &queue->runs.items[item->key];
		vector_push(&slice, *run);
		run->from = last + 1;
		if (run->last_moment > last) {
			open->items[kept++] = *item;
			kept_records += run->count;
		}
	}
	open->count = kept;
	take(context, (struct run_slice){ slice.items, slice.count, last });
	return kept_records;
}

void run_queue_take_until(struct run_queue *queue, uint64_t limit, const size_t *size, slice_taker *take, void *context)
{
	auto_vector record_vector due = { 0 }, open = { 0 };
	for (size_t i = 0; i < queue->runs.count; i++)
		if (queue->runs.items[i].from <= limit)
			vector_push(&due, (struct sort_item){ queue->runs.items[i].from, .number = i });
	sort_by_key(due.items, due.count);
	for (size_t next = 0, carried = 0; next < due.count;) {
		/* A run that spans slices is walked for each, so with many CPUs the slices grow to outweigh that. */
		for (size_t fresh = 0; next < due.count &&
				       (fresh < MAX(*size, carried) || due.items[next].key == due.items[next - 1].key);
		     next++) {
			vector_push(&open, (struct sort_item){ .key = due.items[next].number });
			fresh += queue->runs.items[due.items[next].number].count;
		}
		carried = take_slice(queue, &open, next < due.count ? due.items[next].key - 1 : limit, take, context);
	}
	size_t kept = 0;
	vector_for_each(run, &queue->runs)
		if (run->from <= run->last_moment)
			queue->runs.items[kept++] = *run;
	queue->runs.count = kept;
	queue->next_in_run = NULL;
}

struct record_clock record_clock_of(const struct recording *recording)
{
	struct record_clock clock = { recording, .position = recording->events.items[0]->time_position };
	vector_for_each(event, &recording->events)
		clock.varies_by_event |= (*event)->time_position.in_sample != clock.position.in_sample ||
					 (*event)->time_position.before_end != clock.position.before_end;
	return clock;
}

void run_slice_list(struct run_slice slice, const struct record_clock *clock, record_vector *records)
{
	const bool timed = clock->recording->timed;
	size_t count = 0;
	array_for_each(run, slice.runs, slice.count) {
		vector_reserve(records, count + run->count);
		const struct record_header *record = run->first;
		uint64_t moment = run->first_moment;
		for (size_t left = run->count; moment <= slice.last;) {
			records->items[count] = (struct sort_item){ moment, .pointer = record };
			count += moment >= run->from;
			if (!--left)
				break;
			record_prefetch_ahead(record);
			record = (const void *)((const uint8_t *)record + record->size);
			moment = timed ? record_clock_read(clock, record) : moment + 1;
		}
	}
	records->count = count;
}

void record_vector_sort(record_vector *records, record_vector *scratch)
{
	vector_reserve(scratch, records->count);
	if (sort_merge_runs(records->items, scratch->items, records->count) == records->items)
		return;
	record_vector sorted = *scratch;
	sorted.count = records->count;
	*scratch = *records;
	*records = sorted;
}
