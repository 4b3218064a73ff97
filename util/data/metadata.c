#include "util/data/metadata.h"

enum {
	MOST_EVENTS = 1 << 16,
	RECORD_SIMPLEPERF_EVENT_ID = 32774,
	RECORD_SIMPLEPERF_TRACING_DATA = 32777,
};

const char *feature_string(struct cursor *in)
{
	struct cursor padded = cursor_slice(in, cursor_u32(in));
	return cursor_string(&padded);
}

static void set_name(struct recording *recording, struct event *event, const char *name, size_t limit)
{
	if (!event || !limit || !*name)
		return;
	event->name = arena_strndup(&recording->arena, name, limit);
	event->has_recorded_name = true;
}

struct event *recording_add_event(struct recording *recording, const struct event_attr *attr, const char *name)
{
	struct event *event = arena_new(&recording->arena, struct event);
	auto_free char *generic_name = attr_name(attr);
	*event = (struct event){
		.attr = *attr,
		.name = arena_strdup(&recording->arena, generic_name),
		.index = recording->events.count,
		.time_position = sample_time_position(attr),
		.leader = event,
		.group_size = 1,
	};
	if (name)
		set_name(recording, event, name, SIZE_MAX);
	vector_push(&recording->events, event);
	return event;
}

static void add_id(struct recording *recording, struct event *event, uint64_t id)
{
	vector_push(&event->ids, id);
	intmap_put(&recording->events_by_id, id)->pointer = event;
}

struct error *metadata_add_event(struct recording *recording, struct span attr_bytes, struct cursor ids)
{
	if (recording->events.count == MOST_EVENTS)
		return error_new("%s has more than %d events", recording->path, MOST_EVENTS);
	struct event_attr attr = attr_decode(attr_bytes, recording->swapped);
	struct event *event = recording_add_event(recording, &attr, NULL);
	while (cursor_left(&ids) >= sizeof(uint64_t))
		add_id(recording, event, cursor_u64(&ids));
	return NULL;
}

static struct error *read_attr_record(struct recording *recording, struct cursor body)
{
	struct cursor peek = body;
	cursor_u32(&peek);
	uint32_t size = cursor_u32(&peek);
	struct span attr = { .size = size ? size : PERF_ATTR_SIZE_VER0 };
	attr.data = cursor_bytes(&body, attr.size);
	if (!attr.data || attr.size < PERF_ATTR_SIZE_VER0)
		return error_new("%s: the description of event %zu is damaged", recording->path,
				 recording->events.count);
	return metadata_add_event(recording, attr, body);
}

static void keep_feature(struct recording *recording, uint64_t feature, const void *data, size_t size)
{
	if (feature < FEATURE_COUNT)
		recording->features[feature] = (struct span){ arena_memdup(&recording->arena, data, size), size };
}

static void read_simpleperf_ids(struct recording *recording, struct cursor body)
{
	for (uint64_t left = cursor_u64(&body); left && cursor_ok(&body); left--) {
		uint64_t index = cursor_u64(&body), id = cursor_u64(&body);
		if (cursor_ok(&body) && index < recording->events.count)
			add_id(recording, recording->events.items[index], id);
	}
}

struct error *metadata_read_record(struct recording *recording, const struct record_header *record)
{
	/* The stream has already turned round the members that record_swap_body() knows of. */
	struct cursor body = cursor_over(record + 1, record->size - sizeof(*record), false);
	switch (record->type) {
	case RECORD_ATTR:
		body.swap = recording->swapped;
		return read_attr_record(recording, body);
	case RECORD_FEATURE: {
		uint64_t feature = cursor_u64(&body);
		keep_feature(recording, feature, body.next, cursor_left(&body));
		break;
	}
	case RECORD_AUXTRACE_INFO:
		recording->trace_info = (struct span){ arena_memdup(&recording->arena, body.next, cursor_left(&body)),
						       cursor_left(&body) };
		break;
	case RECORD_TRACING_DATA:
	case RECORD_SIMPLEPERF_TRACING_DATA: {
		size_t outside = record_payload_size(record);
		struct cursor data =
			outside ? cursor_over(body.end, outside, false) : cursor_slice(&body, cursor_u32(&body));
		keep_feature(recording, FEATURE_TRACING_DATA, data.next, cursor_left(&data));
		break;
	}
	case RECORD_SIMPLEPERF_EVENT_ID:
		read_simpleperf_ids(recording, body);
		break;
	case RECORD_EVENT_UPDATE:
		if (cursor_u64(&body) == UPDATE_NAME) {
			struct event *event = intmap_get(&recording->events_by_id, cursor_u64(&body));
			set_name(recording, event, (const char *)body.next, cursor_left(&body));
		}
		break;
	}
	return NULL;
}

static void read_event_names(struct recording *recording)
{
	struct cursor in = recording_feature(recording, FEATURE_EVENT_DESCRIPTIONS);
	uint32_t count = cursor_u32(&in), attr_size = cursor_u32(&in);
	for (uint32_t i = 0; i < count && cursor_ok(&in); i++) {
		cursor_skip(&in, attr_size);
		uint64_t id_count = cursor_u32(&in);
		const char *name = feature_string(&in);
		struct cursor ids = cursor_slice(&in, id_count * sizeof(uint64_t));
		struct event *event = id_count ? intmap_get(&recording->events_by_id, cursor_u64(&ids)) : NULL;
		if (!event && count == recording->events.count)
			event = recording->events.items[i];
		if (event && !event->has_recorded_name)
			set_name(recording, event, name, SIZE_MAX);
	}
}

static void read_groups(struct recording *recording)
{
	struct cursor in = recording_feature(recording, FEATURE_GROUPS);
	uint64_t first_free = 0;
	for (uint32_t left = cursor_u32(&in); left; left--) {
		const char *name = feature_string(&in);
		uint64_t first = cursor_u32(&in), size = cursor_u32(&in);
		if (!size || first < first_free || first + size > recording->events.count)
			return;
		struct event *leader = recording->events.items[first];
		leader->group_size = size;
		leader->group_name = strcmp(name, "{anon_group}") == 0 ? NULL : name;
		for (first_free = first; first_free < first + size; first_free++)
			recording->events.items[first_free]->leader = leader;
	}
}

static void read_build_ids(struct recording *recording)
{
	struct cursor in = recording_feature(recording, FEATURE_BUILD_ID);
	while (cursor_left(&in)) {
		cursor_u32(&in);
		uint16_t misc = cursor_u16(&in), size = cursor_u16(&in);
		struct cursor entry = cursor_slice(&in, (uint64_t)size - sizeof(struct record_header));
		cursor_u32(&entry);
		const uint8_t *id = cursor_bytes(&entry, BUILD_ID_SIZE + 4);
		const char *path = cursor_string(&entry);
		if (!cursor_ok(&entry))
			return;
		size_t id_size = misc & RECORD_MISC_BUILD_ID_SIZE ? id[BUILD_ID_SIZE] : BUILD_ID_SIZE;
		vector_push(&recording->binaries, (struct recorded_binary){ path, build_id_from(id, id_size),
									    misc & PERF_RECORD_MISC_CPUMODE_MASK });
	}
}

static const char *string_feature(const struct recording *recording, enum feature feature)
{
	struct cursor in = recording_feature(recording, feature);
	const char *text = feature_string(&in);
	return *text ? text : NULL;
}

static struct error *check_events(struct recording *recording)
{
	if (!recording->events.count)
		return error_new("%s describes no events", recording->path);
	recording->id_position = sample_id_position(&recording->events.items[0]->attr);
	bool all_have_ids = true, any_time = false;
	vector_for_each(event, &recording->events) {
		if (sample_id_position(&(*event)->attr).in_sample != recording->id_position.in_sample)
			return error_new("%s: its events disagree on where a sample's id is", recording->path);
		all_have_ids &= (*event)->attr.sample_id_all;
		any_time |= (*event)->attr.sample_type & PERF_SAMPLE_TIME;
	}
	recording->timed = all_have_ids && any_time;
	return NULL;
}

struct error *metadata_finish(struct recording *recording)
{
	read_event_names(recording);
	read_groups(recording);
	read_build_ids(recording);
	recording->hostname = string_feature(recording, FEATURE_HOSTNAME);
	recording->os_release = string_feature(recording, FEATURE_OS_RELEASE);
	recording->arch = string_feature(recording, FEATURE_ARCH);
	struct cursor times = recording_feature(recording, FEATURE_SAMPLE_TIME);
	recording->first_sample_time = cursor_u64(&times);
	recording->last_sample_time = cursor_u64(&times);
	return check_events(recording);
}
