#include "util/probe/installed.h"

#include <fcntl.h>
#include <signal.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/probe/define.h"
#include "util/tracepoint/tracefs.h"

static const char *control_file(bool is_user)
{
	return is_user ? "uprobe_events" : "kprobe_events";
}

/* Truncating the file would remove everyone's probes, so it is only ever appended to. */
static struct error *open_control_file(bool is_user, int *fd)
{
	const char *root;
	TRY(tracefs_root(&root));
	auto_free char *path = xasprintf("%s/%s", root, control_file(is_user));
	*fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (*fd >= 0)
		return NULL;
	if (errno == ENOENT)
		return probe_error(ENOENT, "this kernel was built without %s",
				   is_user ? "CONFIG_UPROBE_EVENTS" : "CONFIG_KPROBE_EVENTS");
	return error_errno(errno, "%s %s", errno == EACCES ? "only root can change probes: cannot open" : "cannot open",
			   path);
}

/* --- Reading --- */

/* p:GROUP/NAME PLACE ARGUMENTS, where the first letter can also be r, with a number after it. */
static void add_line(struct probe_set *set, char *line, bool is_user, const char *filter)
{
	char *rest = line, *head = strsep(&rest, " "), *kind = strsep(&head, ":"), *group = strsep(&head, "/");
	if (!rest || !head || (*kind != 'p' && *kind != 'r'))
		return;
	struct arena *arena = &set->arena;
	if (!probe_filter_matches_event(filter, group, head))
		return;
	struct probe_event *event = NULL;
	vector_for_each(known, &set->events)
		if (text_equal(known->name, head) && text_equal(known->group, group))
			event = known;
	if (!event) {
		event = vector_add(&set->events);
		*event = (struct probe_event){
			arena_strdup(arena, group), arena_strdup(arena, head), "", is_user, *kind == 'r',
			.installed = true
		};
	}
	size_t length = strcspn(rest, " ");
	vector_push(&event->places,
		    (struct probe_place){ arena_strndup(arena, rest, length), arena_strdup(arena, rest + length) });
}

struct error *probe_set_read_installed(struct probe_set *set, const char *filter)
{
	for (int is_user = 0; is_user < 2; is_user++) {
		CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
		const char *root;
		TRY(tracefs_root(&root));
		struct error *error = tracefs_read(control_file(is_user), &text);
		if (error && error->number != ENOENT)
			return error;
		error_free(error);
		for (char *next = (char *)outbuf_cstring(&text), *line; (line = strsep(&next, "\n"));)
			add_line(set, line, is_user, filter);
	}
	return NULL;
}

/* --- Removing --- */

struct error *probe_event_remove(struct probe_event *event)
{
	auto_close int fd = -1;
	TRY(open_control_file(event->is_user, &fd));
	auto_free char *command = xasprintf("-:%s/%s\n", event->group, event->name);
	if (write_all(fd, command, strlen(command)) || errno == ENOENT) {
		event->installed = false;
		return NULL;
	}
	if (errno == EBUSY)
		return probe_error(EBUSY, "%s:%s is busy: stop what is recording it, or disable it in tracefs",
				   event->group, event->name);
	return error_errno(errno, "cannot remove %s:%s", event->group, event->name);
}

static struct error *remove_installed(struct probe_set *set)
{
	struct error *first = NULL;
	vector_for_each(event, &set->events) {
		struct error *error = event->installed ? probe_event_remove(event) : NULL;
		if (first)
			error_free(error);
		else
			first = error;
	}
	return first;
}

/* The janitor's copy of the set is from before any was added. A tracer that was killed holds its events for a while. */
static void remove_abandoned(void *context)
{
	enum {
		TRIES = 100,
		PAUSE_MICROSECONDS = 50000,
	};
	struct probe_set *set = context;
	vector_for_each(event, &set->events)
		event->installed = true;
	for (int i = 1; i < TRIES && error_discard(remove_installed(set)); i++)
		usleep(PAUSE_MICROSECONDS);
	error_report(remove_installed(set));
}

/* --- Adding --- */

static bool name_is_taken(const struct probe_set *set, const struct probe_event *event, bool by_later_ones)
{
	vector_for_each(other, &set->events)
		if (other != event && (other < event || by_later_ones) && text_equal(other->name, event->name) &&
		    text_equal(other->group, event->group))
			return true;
	auto_free char *whole = xasprintf("%s:%s", event->group, event->name);
	uint64_t id;
	return !error_discard(tracefs_id(whole, &id));
}

static struct error *settle_name(struct probe_set *set, struct probe_event *event, bool may_rename)
{
	const char *wanted = event->name;
	for (int number = 1; name_is_taken(set, event, number > 1); number++) {
		if (!may_rename)
			return probe_error(
				EEXIST,
				"the event %s:%s already exists\nRemove it with -d, choose another name, or add -f.",
				event->group, wanted);
		event->name = probe_numbered_name(wanted, number, &set->arena);
	}
	return NULL;
}

/* What the kernel last logged against a command, for the caller to free, or NULL. */
static char *logged_complaint(const struct probe_event *event, const struct probe_place *place)
{
	CLEANUP(outbuf_deinit) struct outbuf log = { 0 };
	error_discard(tracefs_read("error_log", &log));
	auto_free char *command = xasprintf("/%s %s", event->name, place->where);
	const char *complaint = NULL, *latest = NULL;
	for (char *next = (char *)outbuf_cstring(&log), *line; (line = strsep(&next, "\n"));) {
		if (*line == '[' && strstr(line, "error: "))
			latest = strstr(line, "error: ") + strlen("error: ");
		else if (strstr(line, command))
			complaint = latest;
	}
	return complaint ? xstrdup(complaint) : NULL;
}

/* `forbidden` tells that the definition is sound, and that the kernel allows no probe at its place. */
static struct error *add_place(int fd, const struct probe_event *event, const struct probe_place *place,
			       bool *forbidden)
{
	CLEANUP(outbuf_deinit) struct outbuf command = { 0 };
	probe_place_command(event, place, &command);
	log_verbose("Writing to %s: %s", control_file(event->is_user), outbuf_cstring(&command));
	outbuf_char(&command, '\n');
	if (write_all(fd, command.data, command.size))
		return NULL;
	int number = errno;
	auto_free char *complaint = logged_complaint(event, place);
	*forbidden = !event->is_user && complaint && text_after(complaint, "Failed to register probe event") &&
		     (number == EINVAL || number == EBUSY);
	if (*forbidden)
		return probe_error(
			ENOENT,
			"the kernel allows no probe at %s (%s): the function is barred from tracing, or the kernel "
			"patches that instruction itself",
			event->description, place->where);
	command.size--;
	return probe_error(number, "the kernel refused '%s': %s", outbuf_cstring(&command),
			   complaint ?: strerror(number));
}

/* Of a definition's many places, those that the kernel forbids are dropped, and `refusal` keeps the last of them. */
static struct error *add_event(struct probe_event *event, size_t *dropped, struct error **refusal)
{
	auto_close int fd = -1;
	TRY(open_control_file(event->is_user, &fd));
	size_t kept = 0;
	vector_for_each(place, &event->places) {
		bool forbidden = false;
		struct error *error = add_place(fd, event, place, &forbidden);
		if (error && !forbidden)
			return error;
		if (error) {
			error_free(*refusal);
			*refusal = error;
			++*dropped;
		} else {
			event->installed = true;
			event->places.items[kept++] = *place;
		}
	}
	event->places.count = kept;
	return NULL;
}

DEFINE_AUTO(error_free, struct error *)

static struct error *add_events(struct probe_set *set)
{
	for (size_t i = 0; i < set->events.count;) {
		AUTO(error_free) struct error *refusal = NULL;
		size_t dropped = 0, added = 0, definition = set->events.items[i].definition;
		for (; i < set->events.count && set->events.items[i].definition == definition; i++) {
			TRY(add_event(&set->events.items[i], &dropped, &refusal));
			added += set->events.items[i].places.count;
		}
		if (!added)
			return take_pointer(refusal);
		if (dropped)
			log_warning("leaving out %zu of %zu places; %s", dropped, dropped + added, refusal->message);
	}
	return NULL;
}

static void drop_empty_events(struct probe_set *set)
{
	size_t kept = 0;
	vector_for_each(event, &set->events) {
		if (event->places.count)
			set->events.items[kept++] = *event;
		else
			vector_deinit(&event->places);
	}
	set->events.count = kept;
}

struct error *probe_set_install(struct probe_set *set, unsigned flags)
{
	vector_for_each(event, &set->events)
		TRY(settle_name(set, event, flags & PROBE_RENAME));
	if (flags & PROBE_DRY_RUN)
		return NULL;
	TRY(janitor_start(&set->janitor, remove_abandoned, set));
	/* So that the set is whole by the time that an interrupted command has ended. */
	sigset_t interruptions, before;
	sigemptyset(&interruptions);
	sigaddset(&interruptions, SIGINT);
	sigaddset(&interruptions, SIGTERM);
	sigaddset(&interruptions, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &interruptions, &before);
	struct error *error = add_events(set);
	if (error)
		error_report(remove_installed(set));
	if (error || !(flags & PROBE_TEMPORARY))
		janitor_dismiss(&set->janitor);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	drop_empty_events(set);
	return error;
}
