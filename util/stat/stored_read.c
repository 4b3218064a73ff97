#include <inttypes.h>
#include <math.h>

#include "util/data/recording.h"
#include "util/live/event_names.h"
#include "util/stat/stored.h"
#include "util/stat/stored_format.h"

enum {
	/* Each slot has room for every event, and a damaged file could name many of both. */
	MOST_CELLS = 1 << 22,
};

struct replay {
	struct recording *recording;
	struct stat_printer *printer;
	event_list events;
	struct tally tally;
	bool keep_aggregation;
	bool has_intervals;
	uint64_t time;
	unsigned rounds;
};

static void replay_deinit(struct replay *replay)
{
	tally_deinit(&replay->tally);
	event_list_deinit(&replay->events);
}

static void adopt_events(struct replay *replay)
{
	vector_for_each(item, &replay->recording->events) {
		const struct event *recorded = *item;
		const struct generic_event *generic = generic_event_find(recorded->name);
		struct live_event *event = event_list_add(&replay->events, recorded->name, 0, 0);
		const struct live_event *previous = recorded->index ? replay->events.items[recorded->index - 1] : NULL;
		event->attr = recorded->attr;
		event->tool = generic ? generic->tool : TOOL_NONE;
		event->unsupported = !recorded->ids.count;
		event->is_twin =
			previous && previous->attr.type != event->attr.type && text_equal(previous->name, event->name);
		if (recorded->leader->index < recorded->index)
			event->leader = replay->events.items[recorded->leader->index];
	}
}

static void skip_strings(struct cursor *in)
{
	for (uint32_t count = cursor_u32(in); count && cursor_ok(in); count--)
		feature_string(in);
}

static int place_number(struct cursor *in)
{
	int32_t number = (int32_t)cursor_u32(in);
	return MAX(number, 0);
}

static void read_places(struct replay *replay)
{
	struct cursor in = recording_feature(replay->recording, FEATURE_CPU_COUNTS);
	uint32_t cpus = cursor_u32(&in);
	vector_extend_to(&replay->tally.places, MIN(cpus, LARGEST_CPU + 1));
	in = recording_feature(replay->recording, FEATURE_CPU_TOPOLOGY);
	skip_strings(&in);
	skip_strings(&in);
	vector_for_each(place, &replay->tally.places) {
		place->core = place_number(&in);
		place->socket = place_number(&in);
	}
	skip_strings(&in);
	vector_for_each(place, &replay->tally.places)
		place->die = place_number(&in);

	in = recording_feature(replay->recording, FEATURE_NUMA_TOPOLOGY);
	size_t budget = LARGEST_CPU + 1;
	for (uint32_t count = cursor_u32(&in); count && budget && cursor_ok(&in); count--) {
		int node = place_number(&in);
		cursor_skip(&in, 2 * sizeof(uint64_t));
		auto_vector int_vector members = { 0 };
		error_discard(text_to_int_list(feature_string(&in), LARGEST_CPU, &members));
		budget -= MIN(budget, members.count);
		vector_for_each(cpu, &members)
			if ((size_t)*cpu < replay->tally.places.count)
				replay->tally.places.items[*cpu].node = node;
	}
}

static char *command_line_of(const struct recording *recording)
{
	struct outbuf text = { 0 };
	struct cursor in = recording_feature(recording, FEATURE_COMMAND_LINE);
	outbuf_char(&text, '\'');
	for (uint32_t count = cursor_u32(&in); count && cursor_ok(&in); count--)
		outbuf_printf(&text, "%s%s", feature_string(&in), count > 1 ? " " : "");
	outbuf_char(&text, '\'');
	return outbuf_take(&text);
}

static void read_update(struct replay *replay, struct cursor in)
{
	uint64_t kind = cursor_u64(&in);
	const struct event *recorded = intmap_get(&replay->recording->events_by_id, cursor_u64(&in));
	if (!recorded || recorded->index >= replay->events.count)
		return;
	struct live_event *event = replay->events.items[recorded->index];
	in.swap = replay->recording->swapped;
	if (kind == UPDATE_UNIT && !event->unit) {
		event->unit = xstrdup(cursor_string(&in));
	} else if (kind == UPDATE_SCALE) {
		uint64_t bits = cursor_u64(&in);
		double scale;
		memcpy(&scale, &bits, sizeof(scale));
		event->scale = isnormal(scale) ? scale : 1;
	}
}

static void read_threads(struct replay *replay, struct cursor in)
{
	in.swap = replay->recording->swapped;
	string_vector_deinit(&replay->tally.threads);
	for (uint64_t count = cursor_u64(&in); count; count--) {
		int64_t tid = (int64_t)cursor_u64(&in);
		const char *name = cursor_bytes(&in, THREAD_NAME_SIZE);
		if (!name)
			break;
		vector_push(&replay->tally.threads, xasprintf("%.*s-%" PRId64, THREAD_NAME_SIZE, name, tid));
	}
}

static void read_config(struct replay *replay, struct cursor in)
{
	for (uint64_t count = cursor_u64(&in); count && cursor_ok(&in); count--) {
		uint64_t key = cursor_u64(&in), value = cursor_u64(&in);
		bool is_aggregation =
			key == CONFIG_AGGREGATION && value <= AGGREGATE_BY_NODE && value != AGGREGATE_UNSET;
		if (is_aggregation && !replay->keep_aggregation && !replay->tally.slots.count)
			replay->tally.aggregation = value;
		else if (key == CONFIG_SCALE)
			replay->tally.scale = value;
		else if (key == CONFIG_INTERVAL)
			replay->has_intervals = value;
	}
}

static struct error *read_reading(struct replay *replay, const struct record_stat *record)
{
	const char *path = replay->recording->path;
	struct tally *tally = &replay->tally;
	const struct event *event = intmap_get(&replay->recording->events_by_id, record->id);
	if (!event || event->index >= replay->events.count || record->cpu < -1 || record->cpu > LARGEST_CPU ||
	    record->thread >= MAX(tally->threads.count, 1) || tally->slots.count * replay->events.count > MOST_CELLS)
		return error_new("%s is damaged: a count belongs to no event, CPU or thread of it", path);
	if (record->cpu < 0 && tally->aggregation != AGGREGATE_ALL && tally->aggregation != AGGREGATE_BY_THREAD)
		return error_new("%s has no counts by CPU: record it with -a or -C", path);
	tally_add(tally, event->index, record->cpu, record->thread,
		  &(struct counter_reading){ record->value, record->enabled, record->running });
	return NULL;
}

static struct error *end_round(struct replay *replay, const struct record_stat_round *record)
{
	struct tally *tally = &replay->tally;
	replay->rounds++;
	if (record->kind == ROUND_FINAL && replay->has_intervals)
		return NULL;
	tally_forget_rounds(tally);
	tally_end_round(tally, record->time - MIN(replay->time, record->time));
	replay->time = record->time;
	if (record->kind != ROUND_FINAL)
		return stat_print_interval(replay->printer, tally, record->time);
	auto_free char *subject = command_line_of(replay->recording);
	return stat_print_totals(replay->printer, tally, subject, NULL);
}

static struct error *read_record(struct replay *replay, const struct record_header *record)
{
	struct cursor body = cursor_over(record + 1, record->size - sizeof(*record), false);
	if (record->type == RECORD_EVENT_UPDATE)
		read_update(replay, body);
	else if (record->type == RECORD_THREAD_MAP)
		read_threads(replay, body);
	else if (record->type == RECORD_STAT_CONFIG)
		read_config(replay, body);
	else if (record->type == RECORD_STAT && record->size >= sizeof(struct record_stat))
		return read_reading(replay, (const struct record_stat *)record);
	else if (record->type == RECORD_STAT_ROUND && record->size >= sizeof(struct record_stat_round))
		return end_round(replay, (const struct record_stat_round *)record);
	return NULL;
}

struct error *stored_report(const char *path, enum aggregation aggregation, struct stat_printer *printer)
{
	AUTO(recording_close) struct recording *recording = NULL;
	TRY(recording_open(path, &recording));
	CLEANUP(replay_deinit) struct replay replay = { recording, printer };
	replay.keep_aggregation = aggregation != AGGREGATE_UNSET;
	replay.tally = (struct tally){ &replay.events, replay.keep_aggregation ? aggregation : AGGREGATE_ALL, true };
	adopt_events(&replay);
	read_places(&replay);
	for (const struct record_header *record; (record = recording_next(recording));) {
		TRY(read_record(&replay, record));
		stream_release(&recording->stream, stream_position(&recording->stream));
	}
	return replay.rounds ? NULL : error_new("%s holds no counts: 'perf stat record' writes them", recording->path);
}
