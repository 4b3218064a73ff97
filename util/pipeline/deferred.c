#include "util/pipeline/deferred.h"

#include "util/base/sort.h"

struct waiting_sample {
	struct record_header *record;
	size_t chain_offset, kernel_count;
	uint64_t cookie, moment;
};

typedef VECTOR(struct waiting_sample) waiting_list;

bool deferred_chains_hold(struct deferred_chains *chains, const struct record_header *record,
			  const struct sample *sample, uint64_t moment)
{
	if (sample->chain_count < 2 || sample->chain[sample->chain_count - 2] != CHAIN_USER_DEFERRED)
		return false;
	struct intmap_entry *entry = intmap_put(&chains->waiting_by_tid, (uint32_t)sample->tid);
	if (!entry->pointer)
		entry->pointer = xnew(waiting_list);
	struct waiting_sample waiting = {
		.record = xmemdup(record, record->size),
		.chain_offset = (const uint8_t *)sample->chain - (const uint8_t *)record,
		.kernel_count = sample->chain_count - 2,
		.cookie = sample->chain[sample->chain_count - 1],
		.moment = moment,
	};
	vector_push((waiting_list *)entry->pointer, waiting);
	return true;
}

static void give_out(const struct waiting_sample *waiting, const struct record_deferred_chain *user_part,
		     completed_sample *take, void *context)
{
	auto_vector VECTOR(uint64_t) chain = { 0 };
	vector_append(&chain, (const uint8_t *)waiting->record + waiting->chain_offset, waiting->kernel_count);
	if (user_part && user_part->cookie == waiting->cookie) {
		vector_push(&chain, PERF_CONTEXT_USER);
		vector_append(&chain, (const void *)(user_part + 1), user_part->count);
	}
	take(context, waiting->record, chain.items, chain.count, waiting->moment);
}

static void waiting_list_free(waiting_list *list)
{
	vector_for_each(waiting, list)
		free(waiting->record);
	vector_deinit(list);
	free(list);
}

void deferred_chains_complete(struct deferred_chains *chains, const struct record_deferred_chain *user_part,
			      int32_t tid, completed_sample *take, void *context)
{
	waiting_list *list = intmap_get(&chains->waiting_by_tid, (uint32_t)tid);
	if (!list)
		return;
	vector_for_each(waiting, list)
		give_out(waiting, user_part, take, context);
	waiting_list_free(list);
	intmap_remove(&chains->waiting_by_tid, (uint32_t)tid);
}

void deferred_chains_give_up(struct deferred_chains *chains, completed_sample *take, void *context)
{
	auto_vector VECTOR(struct sort_item) by_moment = { 0 };
	intmap_for_each(entry, &chains->waiting_by_tid)
		vector_for_each(waiting, (waiting_list *)entry->pointer)
			vector_push(&by_moment, (struct sort_item){ waiting->moment, .pointer = waiting });
	sort_by_key(by_moment.items, by_moment.count);
	vector_for_each(item, &by_moment)
		give_out(item->pointer, NULL, take, context);
	deferred_chains_deinit(chains);
}

void deferred_chains_deinit(struct deferred_chains *chains)
{
	intmap_for_each(entry, &chains->waiting_by_tid)
		waiting_list_free(entry->pointer);
	intmap_deinit(&chains->waiting_by_tid);
}
