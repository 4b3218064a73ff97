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
	const struct site *site; /* any in it */
	struct annotation_count count;
	VECTOR(struct sampled_address) addresses; /* one may appear more than once */
};

typedef VECTOR(struct sampled_function) sampled_function_vector;
typedef VECTOR(const struct sampled_function *) sampled_function_list;

/* By event, and then the costliest first. Samples without a symbol are left out, and those without code can be. */
void profile_functions(const struct profile *profile, bool only_with_code, sampled_function_vector *functions);
void sampled_function_vector_deinit(sampled_function_vector *functions);

/* All of the event's samples, whatever the filters. */
struct annotation_count profile_event_count(const struct profile *profile, const struct event *event);

/* Whether the name is the function's, mangled or not. */
bool function_is_named(struct binary *binary, const struct symbol *symbol, const char *name);

/* Makes annotations. That of the `expected` function is made while the recording is still being read. */
struct annotator {
	struct annotation_options options;
	const char *expected; /* or NULL */

	atomic_bool started, taken;
	pthread_t thread;
	struct site *site;
	struct annotation *early;
};

/* For profile_options.preview, with the annotator as its context. */
void annotator_preview(void *context, struct site *site);
/* The function's annotation, counted and summarized. From any thread, once the recording is read. */
struct error *annotator_run(struct annotator *annotator, const struct sampled_function *function,
			    struct annotation **annotation) MUST_CHECK;
/* Before the session is closed. */
void annotator_deinit(struct annotator *annotator);
