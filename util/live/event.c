#include "util/live/event.h"

#include <sys/ioctl.h>

#include "util/base/cursor.h"

struct live_event *event_list_add(event_list *events, const char *name, uint32_t type, uint64_t config)
{
	struct live_event *event = xnew(struct live_event);
	*event = (struct live_event){
		.name = xstrdup(name),
		.attr = { .type = type, .config = config },
		.scale = 1,
		.leader = event,
	};
	vector_push(events, event);
	return event;
}

void live_event_close(struct live_event *event)
{
	vector_for_each(counter, &event->counters)
		close(counter->fd);
	vector_deinit(&event->counters);
}

void event_list_close(event_list *events)
{
	for (size_t i = events->count; i--;)
		live_event_close(events->items[i]);
}

static void live_event_free(struct live_event *event)
{
	live_event_close(event);
	free(event->name);
	free(event->tracepoint);
	free(event->filter);
	free(event->cgroup);
	free(event->pmu);
	free(event->unit);
	free(event->group_name);
	free(event->call_graph);
	free(event->branch_filter);
	free(event->sink);
	vector_deinit(&event->cpus);
	string_vector_deinit(&event->terms);
	free(event);
}

void event_list_truncate(event_list *events, size_t count)
{
	while (events->count > count)
		live_event_free(vector_pop(events));
}

void event_list_deinit(event_list *events)
{
	event_list_truncate(events, 0);
	vector_deinit(events);
}

void live_event_add_filter(struct live_event *event, const char *filter)
{
	auto_free char *old = event->filter;
	if (!old)
		event->filter = xstrdup(filter);
	else if (event->tracepoint)
		event->filter = xasprintf("(%s) && (%s)", old, filter);
	else
		event->filter = xasprintf("%s,%s", old, filter);
}

struct error *option_event(void *target, const char *value, bool negated)
{
	struct event_selection *selection = target;
	selection->latest = selection->events.count;
	return event_list_parse(&selection->events, value);
}

struct error *option_event_filter(void *target, const char *value, bool negated)
{
	const struct event_selection *selection = target;
	bool applied = false;
	for (size_t i = selection->latest; i < selection->events.count; i++) {
		struct live_event *event = selection->events.items[i];
		if (event->tracepoint || event->pmu) {
			live_event_add_filter(event, value);
			applied = true;
		}
	}
	return applied ? NULL : error_new("it must follow an -e that names a tracepoint");
}

struct error *option_exclude_perf(void *target, const char *value, bool negated)
{
	auto_free char *filter = xasprintf("common_pid != %d", getpid());
	return option_event_filter(target, filter, false);
}

void live_event_switch(struct live_event *event, bool on)
{
	event->switched_off = !on;
	vector_for_each(counter, &event->counters)
		ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* A group's members count only while their leader does. */
static void switch_leaders(const event_list *events, bool on)
{
	vector_for_each(event, events)
		if ((*event)->leader == *event && (on || !(*event)->always_on))
			live_event_switch(*event, on);
}

void event_list_enable(const event_list *events)
{
	switch_leaders(events, true);
}

void event_list_disable(const event_list *events)
{
	switch_leaders(events, false);
}

bool counter_read(const struct counter *counter, const struct event_attr *attr, struct counter_reading *reading)
{
	uint64_t words[5];
	ssize_t size = attr->read_format & PERF_FORMAT_GROUP ? -1 : read(counter->fd, words, sizeof(words));
	struct cursor in = cursor_over(words, MAX(size, 0), false);
	reading->value = cursor_u64(&in);
	reading->enabled = attr->read_format & PERF_FORMAT_TOTAL_TIME_ENABLED ? cursor_u64(&in) : 0;
	reading->running = attr->read_format & PERF_FORMAT_TOTAL_TIME_RUNNING ? cursor_u64(&in) : 0;
	cursor_skip(&in, attr->read_format & PERF_FORMAT_ID ? sizeof(uint64_t) : 0);
	reading->lost = attr->read_format & READ_FORMAT_LOST ? cursor_u64(&in) : 0;
	return cursor_ok(&in);
}
