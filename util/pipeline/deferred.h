/*
 * A kernel may end a sample's call chain with a cookie, and send the user part under that cookie when the thread
 * returns to user space. Such samples wait here for it. A zeroed table is empty.
 */
#pragma once

#include "util/abi/sample.h"
#include "util/base/hash.h"

struct deferred_chains {
	struct intmap waiting_by_tid;
};

/* Takes a sample's record with its whole chain. */
typedef void completed_sample(void *context, const struct record_header *record, const uint64_t *chain, size_t count,
			      uint64_t moment);

/* Keeps a copy of the sample if its chain is deferred, and says whether it is. */
bool deferred_chains_hold(struct deferred_chains *chains, const struct record_header *record,
			  const struct sample *sample, uint64_t moment);
/* Gives out the thread's waiting samples. Those with another cookie have lost their user part. */
void deferred_chains_complete(struct deferred_chains *chains, const struct record_deferred_chain *user_part,
			      int32_t tid, completed_sample *take, void *context);
/* Gives out all that still wait, with only their kernel part. */
void deferred_chains_give_up(struct deferred_chains *chains, completed_sample *take, void *context);
void deferred_chains_deinit(struct deferred_chains *chains);
