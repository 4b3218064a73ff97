/*
 * A profile of what is running now. One thread records into a pipe and another runs the pipeline on it. Their samples
 * reach the profile only in live_update(), so the caller's views of it need no lock.
 */
#pragma once

#include "util/hist/profile.h"
#include "util/live/recorder.h"

struct live_options {
	struct profile_options profile;
	bool zero; /* each update forgets the earlier samples, where otherwise they fade */
	bool hide_kernel, hide_user;
};

/* Of the time between the last two updates, but for `lost`, which is of all time. */
struct live_rates {
	uint64_t samples_per_second;
	double kernel_percent;
	uint64_t lost;
};

struct live;

/*
 * Starts recording. `session` needs no input, and `interval` is the nanoseconds that are planned between updates.
 * Until live_start(), samples wait in the pipe.
 */
struct error *live_open(struct recorder_options *recorder, const struct session_options *session, uint64_t interval,
			struct live **result) MUST_CHECK;
const struct session *live_session(const struct live *live);
const struct profile *live_start(struct live *live, const struct live_options *options);

/*
 * Fades the profile, and adds the samples since the last update. Says whether more can follow. Any site, binary or
 * thread's name from before may be gone.
 */
bool live_update(struct live *live);
/* Makes the next update forget the samples so far. */
void live_zero(struct live *live);
struct live_rates live_rates(const struct live *live);
/* Becomes readable when the last sample has arrived. */
int live_end_fd(const struct live *live);

/* Stops and frees it, and gives the error that ended recording or reading, if one did. */
struct error *live_close(struct live *live) MUST_CHECK;
