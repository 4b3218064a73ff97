/* The functions that a profile's samples fell in, with their counts by address: the input of an annotation. */
#pragma once

#include "util/annotate/annotation.h"
#include "util/hist/profile.h"

struct sampled_address {
	uint64_t offset;
	struct annotation_count count;
};

struct sampled_function {
	const struct event *event;
	struct binary *binary;
	const struct symbol *symbol;
	struct annotation_count count;
	VECTOR(struct sampled_address) addresses; /* one may appear more than once */
};

typedef VECTOR(struct sampled_function) sampled_function_vector;

/* By event, and then the costliest first. Samples without a symbol are left out. */
void profile_functions(const struct profile *profile, sampled_function_vector *functions);
void sampled_function_vector_deinit(sampled_function_vector *functions);

/* The function's annotation, counted and summarized. */
struct error *sampled_function_annotate(const struct sampled_function *function,
					const struct annotation_options *options, struct annotation **annotation)
	MUST_CHECK;
