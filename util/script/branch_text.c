#include "util/script/branch_text.h"

enum {
	MOST_BYTES = 4 << 20
};

void branch_texts_deinit(struct branch_texts *texts)
{
	free(texts->slots);
	arena_deinit(&texts->arena);
}

void branch_texts_keep(struct branch_texts *texts, const struct worker *worker, const struct sample *sample,
		       size_t start)
{
	/* While execve runs, names come from the space before it, which is no part of the key. */
	if (sample->ip && sample->cpumode == PERF_RECORD_MISC_USER && !space_find(worker->thread->user, sample->ip))
		return;
	if (!texts->slots || texts->bytes > MOST_BYTES) {
		free(texts->slots);
		texts->slots = xcalloc(BRANCH_TEXT_SLOTS, sizeof(*texts->slots));
		arena_reset(&texts->arena);
		texts->bytes = 0;
	}
	size_t size = worker->out.size - start;
	texts->bytes += size;
	texts->slots[branch_text_slot(worker, sample)] = (struct branch_text){
		.from = sample->ip,
		.to = sample->addr,
		.user = worker->thread->user,
		.kernel = worker->thread->kernel,
		.text = arena_memdup(&texts->arena, worker->out.data + start, size),
		.size = size,
		.cpumode = sample->cpumode,
	};
}
