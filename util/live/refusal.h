/* The kernel refuses an event with a bare errno. These work out the real cause, and the command that fixes it. */
#pragma once

#include "util/live/event.h"

/* `number` is 0 for an event that opened only in user space, where it never happens. */
struct error *open_refusal(const struct live_event *event, const struct target *target, const struct counter *failed,
			   int number) MUST_CHECK;
struct error *filter_refusal(const struct live_event *event, int number) MUST_CHECK;
