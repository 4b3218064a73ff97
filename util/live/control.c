#include "util/live/control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>

#include "util/base/file.h"
#include "util/base/parallel.h"

static struct error *add_switch(struct control *control, const char *text)
{
	uint64_t time;
	if (!text_to_duration(text, NSEC_PER_MSEC, &time))
		return error_new("'%s' is not a number of milliseconds", text);
	if (control->switches.count && time <= *vector_last(&control->switches))
		return error_new("the times must rise, and %s does not", text);
	vector_push(&control->switches, time);
	return NULL;
}

struct error *option_delay(void *target, const char *value, bool negated)
{
	struct control *control = target;
	int64_t number;
	control->switches.count = 0;
	control->starts_disabled = true;
	if (text_to_i64(value, &number) && number <= 0) {
		control->starts_disabled = number < 0;
		return NULL;
	}
	if (!strpbrk(value, "-,"))
		return add_switch(control, value);
	CLEANUP(string_vector_deinit) string_vector ranges = { 0 };
	text_split(value, ",", &ranges);
	vector_for_each(range, &ranges) {
		char *end = *range;
		TRY(add_switch(control, strsep(&end, "-")));
		TRY(end ? add_switch(control, end) : error_new("'%s' is not a range such as 100-200", *range));
	}
	return NULL;
}

static struct error *open_channel(const char *name, bool is_fifo, int *fd)
{
	if (!is_fifo) {
		uint64_t number;
		if (!text_to_u64(name, &number) || number > INT_MAX)
			return error_new("'%s' is not a descriptor", name);
		*fd = fcntl((int)number, F_DUPFD_CLOEXEC, 3);
		return *fd < 0 ? error_errno(errno, "descriptor %s", name) : NULL;
	}
	struct stat status;
	if (stat(name, &status) == 0 && !S_ISFIFO(status.st_mode))
		return error_new("%s is not a FIFO: make one with mkfifo", name);
	/* Open for both, it neither waits for the other side nor ends when that closes. */
	*fd = open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return *fd < 0 ? error_errno(errno, "cannot open %s", name) : NULL;
}

static void close_channels(struct control *control)
{
	if (control->has_commands) {
		close_on_exit(&control->command_fd);
		close_on_exit(&control->ack_fd);
	}
	control->command_fd = control->ack_fd = -1;
}

struct error *option_control(void *target, const char *value, bool negated)
{
	struct control *control = target;
	const char *fifos = text_after(value, "fifo:");
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	text_split(fifos ?: text_after(value, "fd:") ?: "", ",", &names);
	if (names.count < 1 || names.count > 2)
		return error_new("'%s' is neither fifo:COMMANDS[,ACKS] nor fd:N[,M]", value);
	close_channels(control);
	control->has_commands = true;
	TRY(open_channel(names.items[0], fifos, &control->command_fd));
	return names.count > 1 ? open_channel(names.items[1], fifos, &control->ack_fd) : NULL;
}

void control_deinit(struct control *control)
{
	close_channels(control);
	vector_deinit(&control->switches);
}

void control_start(struct control *control)
{
	control->start = monotonic_nanoseconds();
	control->next_switch = control->time_off = 0;
	control->off_since = control->starts_disabled ? control->start : 0;
	if (control->starts_disabled)
		log_note("Events disabled");
}

uint64_t control_time_on(const struct control *control, uint64_t elapsed)
{
	uint64_t until = control->off_since ? MIN(elapsed, control->off_since - control->start) : elapsed;
	return until - MIN(until, control->time_off);
}

static void note_switch(struct control *control, bool on)
{
	uint64_t now = monotonic_nanoseconds();
	control->time_off += control->off_since ? now - control->off_since : 0;
	control->off_since = on ? 0 : now;
}

int control_fd(const struct control *control)
{
	return control->has_commands ? control->command_fd : -1;
}

int control_timeout(const struct control *control, int milliseconds)
{
	if (control->next_switch == control->switches.count)
		return milliseconds;
	uint64_t due = control->switches.items[control->next_switch], now = monotonic_nanoseconds() - control->start;
	uint64_t wait = due > now ? ALIGN_UP(due - now, NSEC_PER_MSEC) / NSEC_PER_MSEC : 0;
	return (int)MIN(wait, milliseconds < 0 ? INT_MAX : (uint64_t)milliseconds);
}

/* `name` is empty for all events. */
static void switch_events(struct control *control, const event_list *events, const char *name, bool on)
{
	const char *state = on ? "enabled" : "disabled";
	if (on || !*name)
		note_switch(control, on);
	if (!*name) {
		(on ? event_list_enable : event_list_disable)(events);
		log_note("Events %s", state);
		return;
	}
	bool found = false;
	vector_for_each(event, events) {
		if (text_equal((*event)->name, name)) {
			live_event_switch(*event, on);
			found = true;
		}
	}
	if (found)
		log_note("Event %s %s", name, state);
	else
		log_warning("--control: there is no event '%s'", name);
}

static bool obey(struct control *control, const event_list *events, char *line)
{
	char *rest = text_trim(line);
	const char *command = strsep(&rest, " \t"), *argument = rest ? text_trim(rest) : "";
	if (!*command)
		return true;
	if (text_equal(command, "enable") || text_equal(command, "disable")) {
		switch_events(control, events, argument, text_equal(command, "enable"));
	} else if (text_equal(command, "evlist") && !*argument) {
		vector_for_each(event, events)
			log_note("%s", (*event)->name);
	} else if (!text_equal(command, "ping") && !text_equal(command, "stop")) {
		log_warning("--control: '%s%s%s' is none of enable, disable, evlist, ping and stop", command,
			    *argument ? " " : "", argument);
	}
	/* Clients expect the NUL too. */
	if (control->ack_fd >= 0)
		write_all(control->ack_fd, "ack\n", sizeof("ack\n"));
	return !text_equal(command, "stop");
}

static bool read_commands(struct control *control, const event_list *events)
{
	char input[256];
	if (control_fd(control) < 0 || poll(&(struct pollfd){ control->command_fd, POLLIN }, 1, 0) <= 0)
		return true;
	ssize_t size = read(control->command_fd, input, sizeof(input));
	bool carry_on = true;
	for (ssize_t i = 0; i < size && carry_on; i++) {
		bool ends = input[i] == '\n' || !input[i];
		if (!ends && control->line_length < sizeof(control->line) - 1)
			control->line[control->line_length++] = input[i];
		/* A lone write without a newline is a command too. */
		if (ends || (i == size - 1 && (size_t)size < sizeof(input))) {
			control->line[control->line_length] = '\0';
			control->line_length = 0;
			carry_on = obey(control, events, control->line);
		}
	}
	if (size == 0)
		close_channels(control);
	return carry_on;
}

bool control_apply(struct control *control, const event_list *events)
{
	while (control_timeout(control, -1) == 0)
		switch_events(control, events, "", control->next_switch++ % 2 == 0);
	return read_commands(control, events);
}
