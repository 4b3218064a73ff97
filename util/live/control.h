/* When events run: by the clock (-D), and by commands that another program sends (--control). */
#pragma once

#include "util/live/event.h"

/* A zeroed one lets the events run from start to end. */
struct control {
	bool starts_disabled;
	VECTOR(uint64_t) switches; /* nanoseconds from the start at which to enable and disable, in turn */
	size_t next_switch;
	uint64_t start;
	uint64_t time_off, off_since; /* `off_since` is 0 while any event runs */

	bool has_commands;
	int command_fd, ack_fd; /* -1 where there is none */
	char line[256];
	size_t line_length;
};

/* Option callbacks whose target is a struct control. */
struct error *option_delay(void *target, const char *value, bool negated);
struct error *option_control(void *target, const char *value, bool negated);
void control_deinit(struct control *control);

/* Starts the clock. */
void control_start(struct control *control);
/* For how much of that many nanoseconds from the start any event has run. */
uint64_t control_time_on(const struct control *control, uint64_t elapsed);
/* The descriptor to poll, or -1. */
int control_fd(const struct control *control);
/* Shortens a wait in milliseconds, where -1 is for ever, to the next switch. */
int control_timeout(const struct control *control, int milliseconds);
/* Does what is due, without waiting. False after the command "stop". */
bool control_apply(struct control *control, const event_list *events);
