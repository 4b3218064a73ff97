/* The finished "SOURCE => TARGET" of branches. A trace takes the same few over and over, so most cost one copy. */
#pragma once

#include "util/pipeline/worker.h"

enum {
	BRANCH_TEXT_SLOTS = 1 << 13
};

struct branch_text {
	uint64_t from, to;
	const struct address_space *user, *kernel;
	const char *text;
	uint32_t size;
	uint8_t cpumode;
};

/* For one thread and one style. Zeroed, it is ready. */
struct branch_texts {
	struct branch_text *slots;
	struct arena arena;
	size_t bytes;
};

void branch_texts_deinit(struct branch_texts *texts);

static inline size_t branch_text_slot(const struct worker *worker, const struct sample *sample)
{
	return hash_word(sample->ip ^ sample->addr << 20 ^ (uintptr_t)worker->thread->user << 8) % BRANCH_TEXT_SLOTS;
}

/* Appends the text to the worker's, if it is known. */
static inline bool branch_texts_print(const struct branch_texts *texts, struct worker *worker,
				      const struct sample *sample)
{
	if (unlikely(!texts->slots))
		return false;
	const struct branch_text *known = &texts->slots[branch_text_slot(worker, sample)];
	if (unlikely(known->from != sample->ip || known->to != sample->addr || known->user != worker->thread->user ||
		     known->kernel != worker->thread->kernel || known->cpumode != sample->cpumode || !known->size))
		return false;
	outbuf_bytes(&worker->out, known->text, known->size);
	return true;
}

/* Keeps the worker's text from `start` on as that of the branch. */
void branch_texts_keep(struct branch_texts *texts, const struct worker *worker, const struct sample *sample,
		       size_t start);
