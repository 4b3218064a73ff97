#include "util/pipeline/hits.h"

#include "util/pipeline/pipeline.h"

/* The binaries that one worker has seen. */
struct hits {
	struct intmap binaries;
	const struct binary *last;
};

static inline void add_binary(struct hits *hits, const struct binary *binary)
{
	if (binary != hits->last)
		intmap_put(&hits->binaries, (uintptr_t)(hits->last = binary));
}

/* Without making a site, of which a chain's junk would take hundreds of thousands. */
static inline void add_address(struct hits *hits, const struct worker *worker, uint64_t address)
{
	const struct mapping *mapping =
		address < (uint64_t)PERF_CONTEXT_MAX ? thread_mapping(worker->thread, address) : NULL;
	if (mapping)
		add_binary(hits, mapping->binary);
}

static void add_sample(void *hits, struct worker *worker, const struct sample *sample)
{
	const struct mapping *own =
		sample->cpumode == PERF_RECORD_MISC_USER ? space_find(worker->thread->user, sample->ip) : NULL;
	add_binary(hits, own ? own->binary : worker_sample_site(worker, sample)->binary);
	struct stack stack = sample->user_stack_room ? worker_stack(worker, sample) : (struct stack){ 0 };
	for (uint32_t i = 0; i < stack.count; i++)
		add_binary(hits, stack.frames[i].site->binary);
	for (size_t i = 0; i < sample->chain_count; i++)
		add_address(hits, worker, sample->chain[i]);
	add_address(hits, worker, sample->addr);
	for (size_t i = 0; i < sample->branch_count; i++) {
		add_address(hits, worker, sample->branches[i].from);
		add_address(hits, worker, sample->branches[i].to);
	}
}

static void *start_part(void *whole, struct worker *worker)
{
	return xnew(struct hits);
}

static void merge_part(void *whole, void *state)
{
	auto_free struct hits *part = state;
	intmap_for_each(entry, &part->binaries)
		intmap_put(whole, entry->key);
	intmap_deinit(&part->binaries);
}

struct error *hits_collect(struct session *session, binary_vector *binaries)
{
	CLEANUP(intmap_deinit) struct intmap hit = { 0 };
	const struct sink sink = {
		.context = &hit,
		.start = start_part,
		.sample = add_sample,
		.finish = merge_part,
		.mappings = MAPPINGS_ALL,
		.show_progress = true,
	};
	TRY(pipeline_run(session, &sink));
	auto_vector binary_vector all = { 0 };
	binaries_list(session->binaries, &all);
	vector_for_each(binary, &all)
		if (intmap_find(&hit, (uintptr_t)*binary) && (*binary)->identity.kind != BINARY_NO_CODE &&
		    (*binary)->identity.kind != BINARY_KERNEL_SYMBOL)
			vector_push(binaries, *binary);
	return NULL;
}
