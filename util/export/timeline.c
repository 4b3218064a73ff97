#include "util/export/timeline.h"

struct collector {
	VECTOR(struct timed_sample) samples;
	struct interner stacks;
	VECTOR(uint32_t) sites;
};

static void *start_collector(void *context, struct worker *worker)
{
	return xnew(struct collector);
}

static void collect(void *state, struct worker *worker, const struct sample *sample)
{
	struct collector *collector = state;
	struct stack stack = worker_stack(worker, sample);
	collector->sites.count = 0;
	for (uint32_t i = 0; i < stack.count; i++)
		vector_push(&collector->sites, stack.frames[i].site->id);
	if (!stack.count)
		vector_push(&collector->sites, worker_sample_site(worker, sample)->id);
	uint32_t id =
		interner_add(&collector->stacks, collector->sites.items, collector->sites.count * sizeof(uint32_t));
	vector_push(&collector->samples, (struct timed_sample){ worker->moment, sample->period, worker->thread->comm,
								id, worker->event->index, sample->pid, sample->tid });
}

static void finish_collector(void *context, void *state)
{
	struct timeline *timeline = context;
	struct collector *collector = state;
	vector_for_each(sample, &collector->samples)
		sample->stack += timeline->stacks.count;
	vector_append(&timeline->samples, collector->samples.items, collector->samples.count);
	vector_for_each(key, &collector->stacks.keys)
		vector_push(&timeline->stacks,
			    (struct site_stack){ (const void *)key->data, key->size / sizeof(uint32_t) });
	arena_adopt(&timeline->arena, &collector->stacks.arena);
	interner_deinit(&collector->stacks);
	vector_deinit(&collector->samples);
	vector_deinit(&collector->sites);
	free(collector);
}

static uint64_t moment_of(const void *sample)
{
	return ((const struct timed_sample *)sample)->moment;
}

static void keep_in_order(struct timeline *timeline)
{
	auto_vector VECTOR(struct sort_item) order = { 0 };
	vector_for_each(sample, &timeline->samples)
		if (sample->event == timeline->event->index)
			vector_push(&order, (struct sort_item){ (uint32_t)sample->tid, .pointer = sample });
	sort_by_moment(order.items, order.count, moment_of);

	__typeof__(timeline->samples) kept = { 0 };
	vector_reserve(&kept, order.count);
	vector_for_each(item, &order)
		vector_push(&kept, *(const struct timed_sample *)item->pointer);
	vector_deinit(&timeline->samples);
	timeline->samples = kept;
}

struct error *timeline_read(struct timeline *timeline, struct session *session, const struct export_options *options)
{
	const struct sink sink = { .context = timeline,
				   .start = start_collector,
				   .sample = collect,
				   .finish = finish_collector,
				   .needs_symbols = true,
				   .show_progress = true };
	TRY(pipeline_run(session, &sink));

	auto_free uint64_t *first_moments = first_moments_new(session->recording);
	vector_for_each(sample, &timeline->samples)
		first_moments[sample->event] = MIN(first_moments[sample->event], sample->moment);
	TRY(choose_event(session->recording, options, first_moments, &timeline->event));
	keep_in_order(timeline);

	auto_free uint8_t *wanted = xcalloc(sites_count(session->sites), 1);
	vector_for_each(stack, &timeline->stacks)
		for (uint32_t i = 0; i < stack->depth; i++)
			wanted[stack->sites[i]] = true;
	look_up_sites(session, wanted, SOURCE_LINES);
	return NULL;
}

void timeline_deinit(struct timeline *timeline)
{
	vector_deinit(&timeline->samples);
	vector_deinit(&timeline->stacks);
	arena_deinit(&timeline->arena);
}
