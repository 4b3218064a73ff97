/* Which samples a command is about. */
#pragma once

#include "util/base/text.h"
#include "util/cli/options.h"
#include "util/data/recording.h"
#include "util/machine/machine.h"
#include "util/machine/site.h"

/* As typed: comma-separated lists, in which file://PATH stands for the lines of a file. NULL lets all through. */
struct filter_options {
	const char *comms, *dsos, *symbols, *pids, *tids, *cpus, *time;
};

struct time_range {
	uint64_t first, last;
};

struct filter {
	string_vector comms, dsos, symbols;
	int_vector pids, tids, cpus;
	VECTOR(struct time_range) times;
	bool by_scope, by_thread, by_site; /* which of the three tests below can fail */
};

struct error *filter_init(struct filter *filter, const struct filter_options *options,
			  const struct recording *recording) MUST_CHECK;
void filter_deinit(struct filter *filter);

/* Time and CPU. A sample outside them counts for nothing. */
bool filter_passes_scope(const struct filter *filter, const struct sample *sample);
/* A sample that fails one of these is not shown, but still counts in the total that percentages are of. */
bool filter_passes_thread(const struct filter *filter, const struct thread *thread);
bool filter_passes_site(const struct filter *filter, struct site *site);
