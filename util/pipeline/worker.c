#include "util/pipeline/worker.h"

#include "util/pipeline/deferred.h"
#include "util/pipeline/pipeline.h"
#include "util/pipeline/runs.h"
#include "util/pipeline/stack.h"

enum {
	THREAD_CACHE_SIZE = 1 << 9,
	READY_SAMPLES = 1 << 5,
	SMALL_SITE_CACHE = 1 << 11,
	LARGE_SITE_CACHE = 1 << 16,
	SMALL_RECORDING_BYTES = 1 << 21,
	PREFETCH_STEP = 4,
	SITES_AT_A_TIME = 64,
	/* Text beyond this is written out at once, so that deep stacks need no more memory than shallow ones. */
	MOST_HELD_TEXT = 900 << 10,
};

struct cached_thread {
	struct thread thread;
	int32_t asked_pid;
	bool passes_filter;
	uint64_t generation;
};

struct cached_site {
	uint64_t address;
	uintptr_t space_and_mode;
	struct site *site;
};

/* Decoding leaves alone what the event lacks, so a sample is made ready again only for another event. */
struct ready_sample {
	struct sample sample;
	const struct event *event;
};

struct worker_caches {
	struct cached_thread threads[THREAD_CACHE_SIZE];
	struct cached_site *sites;
	size_t site_mask;
	struct site_supply supply;
	uint64_t generation;

	struct ready_sample samples[READY_SAMPLES]; /* by event index */

	uint64_t *sample_counts; /* by event index */
	uint64_t damaged_count;
	struct intmap counter_totals;
	struct deferred_chains deferred;
	struct record_clock clock;
	record_vector records, scratch;
};

void worker_init(struct worker *worker, struct pipeline *pipeline, struct session *session)
{
	*worker = (struct worker){ .session = session, .pipeline = pipeline, .caches = xnew(struct worker_caches) };
	worker->caches->sample_counts = xcalloc(session->recording->events.count + 8, sizeof(uint64_t));
	uint64_t size = stream_size(&session->recording->stream);
	size_t site_count = size && size < SMALL_RECORDING_BYTES ? SMALL_SITE_CACHE : LARGE_SITE_CACHE;
	worker->caches->sites = xcalloc(site_count, sizeof(struct cached_site));
	worker->caches->site_mask = site_count - 1;
	/* A serial sink may show its sites to another thread meanwhile, so none may be waiting to be filled. */
	worker->caches->supply.step = pipeline_sink(pipeline)->order == SINK_SERIAL ? 1 : SITES_AT_A_TIME;
	worker->caches->clock = record_clock_of(session->recording);
	worker->stack_builder = stack_builder_new(session);
}

void worker_deinit(struct worker *worker)
{
	struct worker_caches *caches = worker->caches;
	for (size_t i = 0; i < worker->session->recording->events.count; i++)
		worker->session->counts[i].samples += caches->sample_counts[i];
	worker->session->damaged_samples += caches->damaged_count;
	health_merge(&worker->session->health, &worker->health);
	stack_builder_free(worker->stack_builder);
	intmap_deinit(&caches->counter_totals);
	deferred_chains_deinit(&caches->deferred);
	vector_deinit(&caches->records);
	vector_deinit(&caches->scratch);
	free(caches->sites);
	free(caches->sample_counts);
	free(caches);
}

void worker_forget(struct worker *worker)
{
	struct worker_caches *caches = worker->caches;
	memset(caches->threads, 0, sizeof(caches->threads));
	memset(caches->sites, 0, (caches->site_mask + 1) * sizeof(*caches->sites));
	health_deinit(&worker->health);
	worker->health = (struct health){ 0 };
	stack_builder_free(worker->stack_builder);
	worker->stack_builder = stack_builder_new(worker->session);
}

static const struct address_space *space_for(const struct thread *thread, uint8_t cpumode)
{
	return cpumode == PERF_RECORD_MISC_USER	    ? thread->user
	       : cpumode == PERF_RECORD_MISC_KERNEL ? thread->kernel
						    : NULL;
}

static struct site_key key_in(const struct mapping *mapping, uint64_t address, uint8_t cpumode, bool is_return)
{
	/* No call returns into data: such an address is junk, and a variable's name would make it look real. */
	if (!mapping || (is_return && !mapping->executable && cpumode == PERF_RECORD_MISC_USER))
		return (struct site_key){ NULL, address, cpumode, is_return };
	return (struct site_key){ mapping->binary, address - mapping->bias, cpumode, is_return };
}

/* Inlined functions are shown in stacks. */
static void send_for_source(struct worker *worker, struct binary *binary, bool in_stack)
{
	const struct sink *sink = pipeline_sink(worker->pipeline);
	if (sink->needs_lines)
		prefetcher_request(worker->session->prefetcher, binary, PREFETCH_LINES);
	else if (in_stack && sink->needs_symbols && worker->session->options.inlines)
		prefetcher_request(worker->session->prefetcher, binary, PREFETCH_INLINES);
}

static struct site *get_site(struct worker *worker, struct site_key key)
{
	if (key.binary)
		send_for_source(worker, key.binary, worker->gave_stack);
	return sites_get(worker->session->sites, &worker->caches->supply, key);
}

/* The space is left out, so that the slot can be prefetched from a record's address alone. */
static inline struct cached_site *site_slot(const struct worker *worker, uint64_t address, bool is_return)
{
	return &worker->caches->sites[(hash_word(address) ^ is_return) & worker->caches->site_mask];
}

static __attribute__((noinline)) struct site *find_site(struct worker *worker, uint64_t address, uint8_t cpumode,
							bool is_return, uintptr_t space_and_mode)
{
	const struct mapping *mapping = space_find(space_for(worker->thread, cpumode), address);
	if (!mapping && !is_return && cpumode == PERF_RECORD_MISC_USER)
		return get_site(worker,
				key_in(space_find(worker->thread->before_exec, address), address, cpumode, false));
	struct cached_site *cached = site_slot(worker, address, is_return);
	/* Forked processes, and one that has mapped something more, mostly have the same thing at the address. */
	struct site *site = cached->address == address ? cached->site : NULL;
	struct site_key key = key_in(mapping, address, cpumode, is_return);
	if (!site || !site_has_key(site, key))
		site = get_site(worker, key);
	*cached = (struct cached_site){ address, space_and_mode, site };
	return site;
}

struct site *worker_site(struct worker *worker, uint64_t address, uint8_t cpumode, bool is_return)
{
	uintptr_t space_and_mode =
		(uintptr_t)space_for(worker->thread, cpumode) << 5 | cpumode << 2 | is_return << 1 | 1;
	const struct cached_site *cached = site_slot(worker, address, is_return);
	if (likely(cached->address == address && cached->space_and_mode == space_and_mode))
		return cached->site;
	return find_site(worker, address, cpumode, is_return, space_and_mode);
}

struct site *worker_site_anywhere(struct worker *worker, uint64_t address)
{
	if (address >> 63)
		return worker_site(worker, address, PERF_RECORD_MISC_KERNEL, false);
	struct site *site = worker_site(worker, address, PERF_RECORD_MISC_USER, false);
	bool in_kernel = !site->binary && thread_mapping(worker->thread, address);
	return in_kernel ? worker_site(worker, address, PERF_RECORD_MISC_KERNEL, false) : site;
}

struct site *worker_data_site(struct worker *worker, uint64_t address)
{
	const struct mapping *mapping = address >> 63 ? NULL : space_find(worker->thread->user, address);
	if (!mapping)
		return worker_site_anywhere(worker, address);
	bool nameless = mapping->binary->identity.kind == BINARY_NO_CODE;
	return get_site(worker, key_in(mapping, nameless ? mapping->bias : address, PERF_RECORD_MISC_USER, false));
}

/* Makes the sample's thread the current one, and says whether it passes the filters. */
static inline bool enter_thread(struct worker *worker, const struct sample *sample, uint64_t moment)
{
	struct cached_thread *cached = &worker->caches->threads[(uint32_t)sample->tid % THREAD_CACHE_SIZE];
	struct thread *thread = &cached->thread;
	if (unlikely(thread->tid != sample->tid || cached->asked_pid != sample->pid || moment < thread->from ||
		     moment >= thread->until || cached->generation != worker->caches->generation)) {
		*thread = machine_thread(worker->session->machine, sample->pid, sample->tid, moment);
		cached->asked_pid = sample->pid;
		cached->generation = worker->caches->generation;
		cached->passes_filter = filter_passes_thread(&worker->session->filter, thread);
	}
	worker->thread = thread;
	worker->moment = moment;
	return cached->passes_filter;
}

static inline void survey_name(struct worker *worker, const struct sample *sample)
{
	uint64_t rank = survey_rank(sample, worker->moment);
	if (unlikely(survey_wants(&worker->health.samples, rank)) && sample->ip)
		survey_add(&worker->health.samples, &(struct witness){ rank, worker_sample_site(worker, sample) });
}

static inline void deliver(struct worker *worker, const struct sink *sink, const struct event *event,
			   const struct sample *sample, uint64_t moment)
{
	const struct filter *filter = &worker->session->filter;
	worker->caches->sample_counts[event->index]++;
	if (unlikely(filter->by_scope) && !filter_passes_scope(filter, sample))
		return;
	worker->event = event;
	if (likely(enter_thread(worker, sample, moment)) &&
	    (likely(!filter->by_site) || filter_passes_site(filter, worker_sample_site(worker, sample)))) {
		if (sink->needs_symbols)
			survey_name(worker, sample);
		if (likely(sink->sample))
			sink->sample(worker->sink_state, worker, sample);
	} else if (sink->excluded) {
		sink->excluded(worker->sink_state, worker, sample);
	}
	if (unlikely(worker->out.size > MOST_HELD_TEXT))
		pipeline_flush_text(worker);
}

void worker_deliver(struct worker *worker, const struct event *event, const struct sample *sample, uint64_t moment)
{
	worker->caches->generation = machine_generation(worker->session->machine);
	deliver(worker, pipeline_sink(worker->pipeline), event, sample, moment);
}

/* A sample that reads counters stands for one sample of each, weighted by how far that counter has moved. */
static void deliver_counters(struct worker *worker, const struct event *event, const struct sample *sample,
			     uint64_t moment)
{
	struct sample member = *sample;
	uint64_t total;
	for (size_t i = 0; sample_counter(sample, &event->attr, i, &member.id, &total); i++) {
		const struct event *counted = intmap_get(&worker->session->recording->events_by_id, member.id);
		/* An inherited counter is read per thread. */
		uint64_t key = event->attr.inherit ? member.id ^ (uint64_t)sample->tid << 40 : member.id;
		struct intmap_entry *before = intmap_put(&worker->caches->counter_totals, key);
		member.period = total - before->number;
		before->number = total;
		if (member.period)
			worker_deliver(worker, counted ? counted : event, &member, moment);
	}
}

/* NULL if it is damaged. */
static inline const struct sample *decode(struct worker *worker, const struct event *event,
					  const struct record_header *record)
{
	if (unlikely(!event))
		return NULL;
	struct ready_sample *ready = &worker->caches->samples[event->index % READY_SAMPLES];
	if (unlikely(ready->event != event)) {
		sample_init(&ready->sample, &event->attr);
		ready->event = event;
	}
	return likely(sample_decode(&ready->sample, &event->attr, record)) ? &ready->sample : NULL;
}

static inline void take_sample(struct worker *worker, const struct sink *sink, const struct record_header *record,
			       uint64_t moment)
{
	const struct event *event = recording_event_of(worker->session->recording, record);
	const struct sample *sample = decode(worker, event, record);
	if (unlikely(!sample))
		worker->caches->damaged_count++;
	else if (unlikely(event->attr.defer_callchain) &&
		 deferred_chains_hold(&worker->caches->deferred, record, sample, moment))
		return;
	else if (unlikely(event->attr.sample_type & PERF_SAMPLE_READ))
		deliver_counters(worker, event, sample, moment);
	else
		deliver(worker, sink, event, sample, moment);
}

static void deliver_completed(void *context, const struct record_header *record, const uint64_t *chain, size_t count,
			      uint64_t moment)
{
	struct worker *worker = context;
	const struct event *event = recording_event_of(worker->session->recording, record);
	struct sample sample;
	sample_init(&sample, &event->attr);
	sample_decode(&sample, &event->attr, record);
	sample.chain = chain;
	sample.chain_count = count;
	if (event->attr.sample_type & PERF_SAMPLE_READ)
		deliver_counters(worker, event, &sample, moment);
	else
		worker_deliver(worker, event, &sample, moment);
}

static void take_other_record(struct worker *worker, const struct sink *sink, const struct record_header *record,
			      uint64_t moment)
{
	const struct session *session = worker->session;
	const struct event *event =
		record->type < RECORD_FIRST_TOOL_TYPE ? recording_event_of(session->recording, record) : NULL;
	struct sample id;
	sample_init(&id, event ? &event->attr : &session->recording->events.items[0]->attr);
	if (event)
		sample_decode_id(&id, &event->attr, record);
	if (record->type == RECORD_CALLCHAIN_DEFERRED)
		deferred_chains_complete(&worker->caches->deferred, (const void *)record, id.tid, deliver_completed,
					 worker);
	if (!sink->record)
		return;
	worker->event = event;
	enter_thread(worker, &id, moment);
	sink->record(worker->sink_state, worker, record, &id);
}

/* A record, its slot in the cache and its site each take a trip to memory, so they are sent for in stages. */
ALWAYS_INLINE void prefetch_ahead(const struct worker *worker, const struct sort_item *records, struct word_position ip)
{
	__builtin_prefetch((const char *)records[3 * PREFETCH_STEP].pointer + 64);
	__builtin_prefetch(site_slot(worker, record_word(records[2 * PREFETCH_STEP].pointer, ip), false));
	/* Sending for NULL would walk the page tables each time. */
	const struct cached_site *slot = site_slot(worker, record_word(records[PREFETCH_STEP].pointer, ip), false);
	__builtin_prefetch(slot->site ? (const void *)slot->site : slot);
}

/* A sink that prints names at once waits for each binary in turn. Sending for all of them first overlaps the waits. */
static void send_for_binaries(struct worker *worker, const struct sort_item *records, size_t count)
{
	array_for_each(item, records, count) {
		const struct record_header *record = item->pointer;
		const struct sample *sample =
			record->type == PERF_RECORD_SAMPLE
				? decode(worker, recording_event_of(worker->session->recording, record), record)
				: NULL;
		if (!sample || !enter_thread(worker, sample, item->key))
			continue;
		for (size_t i = 0; i <= sample->chain_count; i++) {
			const struct mapping *mapping =
				space_find(worker->thread->user, i ? sample->chain[i - 1] : sample->ip);
			if (!mapping)
				continue;
			prefetcher_request(worker->session->prefetcher, mapping->binary, PREFETCH_SYMBOLS);
			send_for_source(worker, mapping->binary, sample->chain_count);
		}
	}
}

size_t worker_run_slice(struct worker *worker, struct run_slice slice, bool in_order)
{
	run_slice_list(slice, &worker->caches->clock, &worker->caches->records);
	if (in_order)
		record_vector_sort(&worker->caches->records, &worker->caches->scratch);
	const struct sort_item *records = worker->caches->records.items;
	size_t count = worker->caches->records.count;
	const struct sink *sink = pipeline_sink(worker->pipeline);
	worker->caches->generation = machine_generation(worker->session->machine);
	if (in_order && sink->needs_symbols && !worker->job->number)
		send_for_binaries(worker, records, count);
	struct word_position ip_position = sample_ip_position(&worker->session->recording->events.items[0]->attr);
	for (size_t i = 0; i < count; i++) {
		const struct record_header *record = records[i].pointer;
		if (i + 3 * PREFETCH_STEP < count)
			prefetch_ahead(worker, records + i, ip_position);
		worker->record = record;
		if (likely(record->type == PERF_RECORD_SAMPLE))
			take_sample(worker, sink, record, records[i].key);
		else
			take_other_record(worker, sink, record, records[i].key);
	}
	worker->record = NULL;
	return count;
}

void worker_end_records(struct worker *worker)
{
	deferred_chains_give_up(&worker->caches->deferred, deliver_completed, worker);
}
