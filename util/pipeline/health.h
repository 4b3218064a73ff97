/*
 * How far a profile can be trusted: lost samples, truncated stacks and addresses without names.
 *
 * Judging a stack takes unwind tables and symbols, which is too slow to do for each. So a survey keeps the samples
 * whose hash ranks highest: a fair choice, and the same one for any number of threads. They are judged at the end.
 */
#pragma once

#include "util/abi/sample.h"
#include "util/base/hash.h"
#include "util/machine/site.h"

/* Where the user part of a stack came from. */
enum stack_origin {
	STACK_FRAME_POINTERS,
	STACK_UNWOUND_BY_RECORD,
	STACK_UNWOUND_FROM_COPY,
};

struct witness {
	uint64_t rank;
	struct site *site; /* of the sample, or the innermost in user space of its stack */

	/* For a stack. Any site may be NULL. */
	struct site *caller;
	struct site *last, *before_last; /* the outermost frames that lie in a binary */
	enum stack_origin origin;
	bool is_deepest;    /* it has as many frames as are ever kept */
	bool copy_is_whole; /* the kernel had room to copy more */
	uint32_t copy_size;
};

/* A zeroed survey is empty. */
struct survey {
	uint64_t least_rank;
	VECTOR(struct witness) witnesses;
};

static inline uint64_t survey_rank(const struct sample *sample, uint64_t moment)
{
	return hash_word(moment ^ sample->ip << 20);
}

static inline bool survey_wants(const struct survey *survey, uint64_t rank)
{
	return rank >= survey->least_rank;
}

void survey_add(struct survey *survey, const struct witness *witness);

/* Each worker has one, and the session has their sum. */
struct health {
	struct survey samples, stacks;
};

/* Moves what `other` has seen into `health`. */
void health_merge(struct health *health, struct health *other);
void health_deinit(struct health *health);

/* For record: prints what pipeline_advise() would say of the finished file, or gives false if it did not look. */
bool health_check_file(const char *path, uint64_t sample_count);
/* The part of that which needs no file. */
void health_report_loss(uint64_t lost, uint64_t kept);
