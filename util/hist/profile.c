#include "util/hist/profile.h"

#include "util/hist/branch_samples.h"

enum {
	GROUP_SIZE = 32,
	RECENT_CONTEXTS = 256,
};

struct profile_index {
	struct idtable entries, contexts;
	struct interner traces;
	struct arena stacks;
	uint32_t recent_contexts[RECENT_CONTEXTS]; /* by thread and event */
	VECTOR(uint32_t) stack_scratch;
	struct outbuf trace_scratch;

	/* While nobody can look, entries wait here, with their stacks end to end, to be added as a group. */
	bool defers;
	struct profile_entry waiting[GROUP_SIZE];
	size_t waiting_count;
	VECTOR(uint32_t) waiting_stacks;
};

struct profile *profile_new(struct session *session, const struct profile_options *options)
{
	struct profile *profile = xnew(struct profile);
	profile->session = session;
	profile->options = *options;
	profile->totals = xcalloc(session->recording->events.count, sizeof(*profile->totals));
	profile->index = xnew(struct profile_index);
	return profile;
}

void profile_free(struct profile *profile)
{
	struct profile_index *index = profile->index;
	idtable_deinit(&index->entries);
	idtable_deinit(&index->contexts);
	interner_deinit(&index->traces);
	arena_deinit(&index->stacks);
	vector_deinit(&index->stack_scratch);
	vector_deinit(&index->waiting_stacks);
	outbuf_deinit(&index->trace_scratch);
	free(index);
	vector_deinit(&profile->entries);
	vector_deinit(&profile->contexts);
	free(profile->totals);
	free(profile);
}

static inline bool same_context(const struct profile_context *a, const struct profile_context *b)
{
	return a->tid == b->tid && a->comm == b->comm && a->event == b->event && a->pid == b->pid && a->cpu == b->cpu &&
	       a->time == b->time && a->period == b->period && a->trace == b->trace &&
	       a->branch_flags == b->branch_flags;
}

static inline uint32_t intern_context(struct profile *profile, const struct profile_context *context)
{
	uint64_t thread = (uint32_t)context->tid | (uint64_t)(uint32_t)context->cpu << 32;
	uint64_t rest = (uintptr_t)context->comm + (uintptr_t)context->trace + ((uintptr_t)context->event << 20) +
			context->time + context->period * 31 + ((uint64_t)context->branch_flags << 40);
	struct idtable_search search = idtable_search(&profile->index->contexts, hash_pair(thread, rest));
	for (uint32_t id; (id = idtable_next(&search)) != NO_ID;)
		if (same_context(&profile->contexts.items[id], context))
			return id;
	idtable_add(&profile->index->contexts, &search, profile->contexts.count);
	vector_push(&profile->contexts, *context);
	return profile->contexts.count - 1;
}

/* It leaves out the context's index, which changes when profiles merge. */
static inline uint32_t hash_sites(uint32_t site, const uint32_t *stack, uint32_t depth)
{
	return depth ? hash_bytes(stack, depth * sizeof(*stack)) + site : site;
}

static inline uint64_t hash_entry(const struct profile_entry *entry)
{
	return hash_word((uint64_t)entry->context << 32 | entry->hash);
}

/* Adds the sums to the entry with the same key. If there is none, gives the new one, whose stack is still borrowed. */
static inline struct profile_entry *add_entry(struct profile *profile, const struct profile_entry *added)
{
	struct idtable_search search = idtable_search(&profile->index->entries, hash_entry(added));
	for (uint32_t id; (id = idtable_next(&search)) != NO_ID;) {
		struct profile_entry *entry = &profile->entries.items[id];
		if (entry->site == added->site && entry->context == added->context && entry->depth == added->depth &&
		    (!added->depth || memcmp(entry->stack, added->stack, added->depth * sizeof(*added->stack)) == 0)) {
			entry->samples += added->samples;
			entry->period += added->period;
			entry->first = MIN(entry->first, added->first);
			return NULL;
		}
	}
	idtable_add(&profile->index->entries, &search, profile->entries.count);
	vector_push(&profile->entries, *added);
	return vector_last(&profile->entries);
}

static void keep_stack(struct profile *profile, struct profile_entry *entry)
{
	size_t size = entry->depth * sizeof(*entry->stack);
	entry->stack = size ? arena_memdup(&profile->index->stacks, entry->stack, size) : NULL;
}

/* One look-up is three trips to memory in a row: slot, entry, stack. A group makes each of them side by side. */
static void prefetch_group(const struct profile *profile, const struct profile_entry *group, size_t count)
{
	uint32_t ids[GROUP_SIZE];
	for (size_t i = 0; i < count; i++)
		idtable_prefetch(&profile->index->entries, hash_entry(&group[i]));
	for (size_t i = 0; i < count; i++) {
		struct idtable_search search = idtable_search(&profile->index->entries, hash_entry(&group[i]));
		if ((ids[i] = idtable_next(&search)) != NO_ID) {
			__builtin_prefetch(&profile->entries.items[ids[i]]);
			__builtin_prefetch(&profile->entries.items[ids[i]].hash);
		}
	}
	for (size_t i = 0; i < count; i++)
		if (ids[i] != NO_ID && group[i].depth)
			__builtin_prefetch(profile->entries.items[ids[i]].stack);
}

static void add_waiting(struct profile *profile)
{
	struct profile_index *index = profile->index;
	prefetch_group(profile, index->waiting, index->waiting_count);
	for (size_t i = 0, used = 0; i < index->waiting_count; used += index->waiting[i++].depth) {
		index->waiting[i].stack = index->waiting[i].depth ? index->waiting_stacks.items + used : NULL;
		struct profile_entry *made = add_entry(profile, &index->waiting[i]);
		if (made)
			keep_stack(profile, made);
	}
	index->waiting_count = index->waiting_stacks.count = 0;
}

static const char *trace_text(struct profile *profile, const struct worker *worker, const struct sample *sample)
{
	struct outbuf *text = &profile->index->trace_scratch;
	if (!worker->event->tracepoint)
		return NULL;
	text->size = 0;
	tracepoint_print(worker->event->tracepoint, sample->raw, worker->thread->kernel, text);
	return interner_string(&profile->index->traces, text->data, text->size);
}

void profile_add_sites(struct profile *profile, struct worker *worker, const struct sample *sample, uint32_t site,
		       const uint32_t *stack, uint32_t depth, uint64_t period)
{
	const struct profile_options *options = &profile->options;
	const struct thread *thread = worker->thread;
	/* A thread without a name may get one later, which only its ids can find. */
	bool has_ids = !options->merges_threads || thread->comm[0] == ':';
	struct profile_context context = {
		.event = worker->event,
		.comm = thread->comm,
		.trace = options->by_trace ? trace_text(profile, worker, sample) : NULL,
		.time = options->time_quantum ? sample->time - sample->time % options->time_quantum : 0,
		.period = options->by_period ? sample->period : 0,
		.pid = has_ids ? thread->pid : 0,
		.tid = has_ids ? thread->tid : 0,
		.cpu = options->by_cpu ? sample->cpu : 0,
		.branch_flags = options->branches == BRANCHES_AS_ROWS ? sample->branches->flags & (BIT(20) - 1) : 0,
	};
	uint32_t *last =
		&profile->index->recent_contexts[((uint32_t)thread->tid * 7 + worker->event->index) % RECENT_CONTEXTS];
	if (*last >= profile->contexts.count || !same_context(&profile->contexts.items[*last], &context))
		*last = intern_context(profile, &context);
	struct profile_index *index = profile->index;
	index->waiting[index->waiting_count++] =
		(struct profile_entry){ 1,     period, worker->moment, NULL,
					depth, site,   *last,	       hash_sites(site, stack, depth) };
	vector_append(&index->waiting_stacks, stack, depth);
	if (!index->defers || index->waiting_count == GROUP_SIZE)
		add_waiting(profile);
	profile->totals[worker->event->index].samples++;
	profile->totals[worker->event->index].period += period;
}

/* The callers follow the branches, without the sampled frame that these start with. */
static void add_with_history(struct profile *profile, struct worker *worker, const struct sample *sample)
{
	struct stack stack = worker_stack(worker, sample);
	vector_reserve(&profile->index->stack_scratch, MOST_HISTORY_SITES + stack.count);
	uint32_t *sites = profile->index->stack_scratch.items, count = branch_history(worker, sample, sites);
	for (uint32_t i = 1; i < stack.count; i++)
		sites[count++] = stack.frames[i].site->id;
	profile_add_sites(profile, worker, sample, sites[0], sites, count, sample->period);
}

void profile_add(struct profile *profile, struct worker *worker, const struct sample *sample)
{
	if (unlikely(profile->options.branches)) {
		(profile->options.branches == BRANCHES_AS_ROWS ? profile_add_branches
							       : add_with_history)(profile, worker, sample);
		return;
	}
	struct profile_index *index = profile->index;
	struct stack stack = profile->options.stacks ? worker_stack(worker, sample) : (struct stack){ 0 };
	vector_reserve(&index->stack_scratch, stack.count);
	for (uint32_t i = 0; i < stack.count; i++)
		index->stack_scratch.items[i] = stack.frames[i].site->id;
	profile_add_sites(profile, worker, sample, worker_sample_site(worker, sample)->id, index->stack_scratch.items,
			  stack.count, sample->period);
}

void profile_merge(struct profile *profile, struct profile *other)
{
	if (other->entries.count > profile->entries.count) {
		struct profile larger = *other;
		*other = *profile;
		*profile = larger;
	}
	auto_free uint32_t *context_ids = xcalloc(other->contexts.count, sizeof(*context_ids));
	for (size_t i = 0; i < other->contexts.count; i++) {
		struct profile_context context = other->contexts.items[i];
		if (context.trace)
			context.trace = interner_string(&profile->index->traces, context.trace, strlen(context.trace));
		context_ids[i] = intern_context(profile, &context);
	}
	vector_reserve(&profile->entries, profile->entries.count + other->entries.count);
	vector_for_each(entry, &other->entries)
		entry->context = context_ids[entry->context];
	for (size_t i = 0; i < other->entries.count; i++) {
		if (i % GROUP_SIZE == 0)
			prefetch_group(profile, &other->entries.items[i], MIN(other->entries.count - i, GROUP_SIZE));
		add_entry(profile, &other->entries.items[i]);
	}
	arena_adopt(&profile->index->stacks, &other->index->stacks);
	for (size_t i = 0; i < profile->session->recording->events.count; i++) {
		profile->totals[i].samples += other->totals[i].samples;
		profile->totals[i].period += other->totals[i].period;
		profile->totals[i].excluded_samples += other->totals[i].excluded_samples;
		profile->totals[i].excluded_period += other->totals[i].excluded_period;
	}
	profile_free(other);
}

/* What rounding takes from one sum goes to the next, or else many small entries would fade before one large one. */
static uint64_t scaled(uint64_t sum, unsigned numerator, unsigned denominator, uint64_t *remainder)
{
	unsigned __int128 product = (unsigned __int128)sum * numerator + *remainder;
	*remainder = (uint64_t)(product % denominator);
	return (uint64_t)(product / denominator);
}

void profile_decay(struct profile *profile, unsigned numerator, unsigned denominator)
{
	/* Building it anew also frees the stacks and contexts that are gone. */
	struct profile *old = profile_new(profile->session, &profile->options);
	struct profile fresh = *old;
	*old = *profile;
	*profile = fresh;
	struct profile_total remainders = { 0 };
	vector_for_each(entry, &old->entries) {
		struct profile_context context = old->contexts.items[entry->context];
		entry->samples = scaled(entry->samples, numerator, denominator, &remainders.samples);
		entry->period = scaled(entry->period, numerator, denominator, &remainders.period);
		if (!entry->period)
			continue;
		if (context.trace)
			context.trace = interner_string(&profile->index->traces, context.trace, strlen(context.trace));
		entry->context = intern_context(profile, &context);
		keep_stack(profile, add_entry(profile, entry));
		profile->totals[context.event->index].samples += entry->samples;
		profile->totals[context.event->index].period += entry->period;
	}
	for (size_t i = 0; i < profile->session->recording->events.count; i++) {
		profile->totals[i].excluded_samples =
			scaled(old->totals[i].excluded_samples, numerator, denominator, &remainders.excluded_samples);
		profile->totals[i].excluded_period =
			scaled(old->totals[i].excluded_period, numerator, denominator, &remainders.excluded_period);
	}
	profile_free(old);
}

static uint32_t moved_site(const struct profile *profile, const struct sites *old, uint32_t id)
{
	const struct site *site = sites_at(old, id);
	if (site->binary)
		binary_keep(site->binary);
	struct site_key key = { site->binary, site->offset, site->cpumode, site->is_return };
	return sites_get(profile->session->sites, &(struct site_supply){ 0 }, key)->id;
}

void profile_move(struct profile *profile, const struct sites *old)
{
	vector_for_each(context, &profile->contexts)
		context->comm = machine_comm(profile->session->machine, context->comm);
	vector_for_each(entry, &profile->entries) {
		entry->site = moved_site(profile, old, entry->site);
		for (uint32_t i = 0; i < entry->depth; i++)
			((uint32_t *)entry->stack)[i] = moved_site(profile, old, entry->stack[i]);
		entry->hash = hash_sites(entry->site, entry->stack, entry->depth);
	}
	profile_decay(profile, 1, 1); /* which indexes it anew */
}

static void *start_part(void *whole, struct worker *worker)
{
	struct profile *part = profile_new(worker->session, &((struct profile *)whole)->options);
	part->index->defers = true;
	return part;
}

static void add_sample(void *part, struct worker *worker, const struct sample *sample)
{
	const struct profile_options *options = &((struct profile *)part)->options;
	if (unlikely(options->preview))
		options->preview(options->preview_context, worker_sample_site(worker, sample));
	profile_add(part, worker, sample);
}

static void add_excluded(void *part, struct worker *worker, const struct sample *sample)
{
	struct profile_total *total = &((struct profile *)part)->totals[worker->event->index];
	bool by_branch = ((struct profile *)part)->options.branches == BRANCHES_AS_ROWS;
	unsigned count = by_branch ? sample_branch_total(worker, sample) : 1;
	total->excluded_samples += count;
	total->excluded_period += by_branch ? count : sample->period;
}

static void merge_part(void *whole, void *part)
{
	add_waiting(part);
	((struct profile *)part)->index->defers = false;
	profile_merge(whole, part);
}

struct error *profile_read(struct session *session, const struct profile_options *options, struct profile **result)
{
	AUTO(profile_free) struct profile *profile = profile_new(session, options);
	const struct sink sink = {
		.order = SINK_ANY_ORDER,
		.context = profile,
		.start = start_part,
		.sample = add_sample,
		.excluded = add_excluded,
		.finish = merge_part,
		.needs_lines = options->lines,
		.needs_symbols = !options->symbols_on_demand,
		.show_progress = true,
	};
	TRY(pipeline_run(session, &sink));
	*result = take_pointer(profile);
	return NULL;
}
