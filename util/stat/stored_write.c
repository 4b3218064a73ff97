#include "util/live/host.h"
#include "util/stat/ratio.h"
#include "util/stat/stored.h"
#include "util/stat/stored_format.h"

enum {
	MOST_THREADS = 2700, /* that fit into one record */
	MOST_CPUS = 32000,
};

static void put_update(struct outbuf *out, uint64_t kind, uint64_t id, const void *value, size_t size)
{
	size_t start = record_open(out, RECORD_EVENT_UPDATE, 0);
	outbuf_u64(out, kind);
	outbuf_u64(out, id);
	outbuf_bytes(out, value, size);
	record_close(out, start);
}

static void put_units(struct outbuf *out, const struct live_event *event)
{
	const char *unit = unit_of(event);
	double scale = scale_of(event);
	if (!event->counters.count)
		return;
	uint64_t id = event->counters.items[0].id;
	if (unit)
		put_update(out, UPDATE_UNIT, id, unit, strlen(unit) + 1);
	put_update(out, UPDATE_SCALE, id, &scale, sizeof(scale));
}

static void put_target(struct outbuf *out, const struct target *target)
{
	size_t start = record_open(out, RECORD_THREAD_MAP, 0);
	outbuf_u64(out, target->threads.count);
	vector_for_each(thread, &target->threads) {
		auto_free char *comm = proc_comm(thread->tid);
		char name[THREAD_NAME_SIZE] = "";
		if (comm)
			memcpy(name, comm, strnlen(comm, sizeof(name) - 1));
		outbuf_u64(out, (int64_t)thread->tid);
		outbuf_bytes(out, name, sizeof(name));
	}
	record_close(out, start);

	start = record_open(out, RECORD_CPU_MAP, 0);
	outbuf_bytes(out, (uint16_t[]){ CPU_MAP_LIST, target->cpus.count }, 2 * sizeof(uint16_t));
	vector_for_each(cpu, &target->cpus)
		outbuf_bytes(out, &(uint16_t){ *cpu }, sizeof(uint16_t));
	record_close(out, start);
}

struct error *stored_begin(struct data_writer *writer, const event_list *events, const struct target *target,
			   const struct stored_config *config)
{
	if (!events->count)
		return error_new("there are no events to record");
	if (target->threads.count > MOST_THREADS || target->cpus.count > MOST_CPUS)
		return error_new("perf.data holds the counts of at most %d threads and %d CPUs", MOST_THREADS,
				 MOST_CPUS);
	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	vector_for_each(event, events) {
		describe_event(writer, events, *event, &(*event)->attr);
		put_units(&out, *event);
	}
	data_writer_feature(writer, FEATURE_STAT);
	TRY(describe_tracepoints(writer, events));
	TRY(data_writer_begin(writer));

	put_target(&out, target);
	uint64_t settings[][2] = {
		{ CONFIG_AGGREGATION, config->aggregation },
		{ CONFIG_INTERVAL, config->interval / NSEC_PER_MSEC },
		{ CONFIG_SCALE, config->scale },
	};
	size_t start = record_open(&out, RECORD_STAT_CONFIG, 0);
	outbuf_u64(&out, ARRAY_SIZE(settings));
	outbuf_bytes(&out, settings, sizeof(settings));
	record_close(&out, start);
	data_writer_append(writer, out.data, out.size);
	return NULL;
}

void stored_add_reading(struct data_writer *writer, const struct counter *counter,
			const struct counter_reading *reading)
{
	struct record_stat record = {
		{ RECORD_STAT, 0, sizeof(record) },
		counter->id,
		counter->cpu,
		counter->thread_index,
		reading->value,
		reading->enabled,
		reading->running,
	};
	data_writer_append(writer, &record, sizeof(record));
}

void stored_end_round(struct data_writer *writer, uint64_t time, bool is_final)
{
	struct record_stat_round record = { { RECORD_STAT_ROUND, 0, sizeof(record) },
					    is_final ? ROUND_FINAL : ROUND_INTERVAL,
					    time };
	data_writer_append(writer, &record, sizeof(record));
	data_writer_flush(writer);
}
