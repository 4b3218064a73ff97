/* What a recording's header says about the machine, the command and the events. */
#pragma once

#include "util/data/writer.h"
#include "util/live/event.h"

/* `command_line` ends in NULL, and lacks the program's own name. It may be NULL. */
void describe_host(struct data_writer *writer, const char *const *command_line);
/* Says how to convert the times of a clock that was chosen with -k. */
void describe_clock(struct data_writer *writer, clockid_t clock);
/* Adds an event of the list, under an attr that may differ from the one that was opened. */
void describe_event(struct data_writer *writer, const event_list *events, const struct live_event *event,
		    const struct event_attr *attr);
/* Adds the formats of the tracepoints, if there are any. */
struct error *describe_tracepoints(struct data_writer *writer, const event_list *events) MUST_CHECK;
