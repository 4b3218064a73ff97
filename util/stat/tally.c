#include "util/stat/tally.h"

#include <math.h>

/* A counter's key. The CPU is stored plus 1. */
enum {
	THREAD_BITS = 27,
	CPU_BITS = 17,
};

static void series_add(struct series *series, double value)
{
	double distance = value - series->mean;
	series->mean += distance / ++series->count;
	series->squares += distance * (value - series->mean);
}

double series_error(const struct series *series)
{
	return series->count < 2 ? 0 : sqrt(series->squares / (series->count - 1) / series->count);
}

double series_error_percent(const struct series *series)
{
	return series->mean > 0 ? 100 * series_error(series) / series->mean : 0;
}

void tally_deinit(struct tally *tally)
{
	vector_for_each(slot, &tally->slots) {
		free(slot->label);
		free(slot->cells);
		vector_deinit(&slot->cpus);
	}
	vector_deinit(&tally->slots);
	vector_deinit(&tally->places);
	vector_deinit(&tally->readings);
	vector_deinit(&tally->run_times);
	string_vector_deinit(&tally->threads);
	intmap_deinit(&tally->counters);
}

static struct cpu_place place_of(const struct tally *tally, int cpu)
{
	return (size_t)cpu < tally->places.count ? tally->places.items[cpu] : (struct cpu_place){ 0 };
}

static uint64_t slot_key(const struct tally *tally, int cpu, uint32_t thread)
{
	struct cpu_place place = place_of(tally, cpu);
	uint64_t socket = (uint64_t)place.socket << 42, die = socket + ((uint64_t)place.die << 21);
	switch (tally->aggregation) {
	case AGGREGATE_BY_CPU:
		return cpu + 1;
	case AGGREGATE_BY_THREAD:
		return thread;
	case AGGREGATE_BY_NODE:
		return place.node;
	case AGGREGATE_BY_SOCKET:
		return socket;
	case AGGREGATE_BY_DIE:
		return die;
	case AGGREGATE_BY_CORE:
		return die + place.core;
	default:
		return 0;
	}
}

static char *slot_label(const struct tally *tally, int cpu, uint32_t thread)
{
	struct cpu_place place = place_of(tally, cpu);
	switch (tally->aggregation) {
	case AGGREGATE_BY_CPU:
		return xasprintf("%d", cpu);
	case AGGREGATE_BY_THREAD:
		return xstrdup(thread < tally->threads.count ? tally->threads.items[thread] : "unknown");
	case AGGREGATE_BY_NODE:
		return xasprintf("N%d", place.node);
	case AGGREGATE_BY_SOCKET:
		return xasprintf("S%d", place.socket);
	case AGGREGATE_BY_DIE:
		return xasprintf("S%d-D%d", place.socket, place.die);
	case AGGREGATE_BY_CORE:
		return xasprintf("S%d-D%d-C%d", place.socket, place.die, place.core);
	default:
		return xstrdup("");
	}
}

struct slot *tally_slot(struct tally *tally, int cpu, uint32_t thread)
{
	uint64_t key = slot_key(tally, cpu, thread);
	size_t after = count_at_most(tally->slots.items, tally->slots.count, key, key);
	if (!after || tally->slots.items[after - 1].key != key) {
		vector_add(&tally->slots);
		struct slot *place = &tally->slots.items[after++];
		memmove(place + 1, place, (tally->slots.count - after) * sizeof(*place));
		*place = (struct slot){ key, slot_label(tally, cpu, thread) };
		place->cells = xcalloc(tally->events->count + 1, sizeof(struct cell));
	}
	struct slot *slot = &tally->slots.items[after - 1];
	/* The first event comes on its CPUs in rising order. */
	if (!slot->cpus.count || cpu > *vector_last(&slot->cpus))
		vector_push(&slot->cpus, cpu);
	return slot;
}

/* An event that spans several PMUs is shown as one. */
static size_t first_twin(const event_list *events, size_t index)
{
	const char *name = events->items[index]->name;
	while (index && events->items[index]->is_twin && text_equal(events->items[index - 1]->name, name))
		index--;
	return index;
}

/* A task's time on another kind of core looks like waiting for a counter, but hides no events of this kind. */
static bool is_tied_to_some_cores(const struct live_event *event)
{
	bool is_generic = event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE;
	return event->cpus.count || (is_generic && event->attr.config >> 32);
}

static void add_gain(struct tally *tally, size_t event, int cpu, uint32_t thread, const struct counter_reading *gain)
{
	struct cell *cell = &tally_slot(tally, cpu, thread)->cells[first_twin(tally->events, event)];
	/* While the event waited for a hardware counter, it is taken to have gone on at the same rate. */
	bool waited = tally->scale && gain->running && gain->running < gain->enabled &&
		      (cpu >= 0 || !is_tied_to_some_cores(tally->events->items[event]));
	cell->present = true;
	cell->round.value += (double)gain->value * (waited ? (double)gain->enabled / (double)gain->running : 1);
	cell->round.enabled += (double)gain->enabled;
	cell->round.running += (double)gain->running;
}

static uint64_t gain_over(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

void tally_add(struct tally *tally, size_t event, int cpu, uint32_t thread, const struct counter_reading *reading)
{
	struct intmap_entry *entry =
		intmap_put(&tally->counters, (event << CPU_BITS | (cpu + 1)) << THREAD_BITS | thread);
	if (!entry->number) {
		vector_add(&tally->readings);
		entry->number = tally->readings.count;
	}
	struct counter_reading *last = &tally->readings.items[entry->number - 1];
	struct counter_reading gain = { gain_over(reading->value, last->value),
					gain_over(reading->enabled, last->enabled),
					gain_over(reading->running, last->running) };
	*last = *reading;
	add_gain(tally, event, cpu, thread, &gain);
}

void tally_end_round(struct tally *tally, uint64_t nanoseconds)
{
	double seconds = (double)nanoseconds / NSEC_PER_SEC;
	series_add(&tally->elapsed, seconds);
	vector_push(&tally->run_times, seconds);
	vector_for_each(slot, &tally->slots) {
		for (struct cell *cell = slot->cells; cell < slot->cells + tally->events->count; cell++) {
			/* A run in which the event never got a counter says nothing about its count. */
			if (cell->round.running > 0 || cell->round.enabled == 0)
				series_add(&cell->values, cell->round.value);
			cell->enabled += (cell->round.enabled - cell->enabled) / tally->elapsed.count;
			cell->running += (cell->round.running - cell->running) / tally->elapsed.count;
			memset(&cell->round, 0, sizeof(cell->round));
		}
	}
}

void tally_forget_rounds(struct tally *tally)
{
	tally->elapsed = (struct series){ 0 };
	tally->run_times.count = 0;
	vector_for_each(slot, &tally->slots)
		for (struct cell *cell = slot->cells; cell < slot->cells + tally->events->count; cell++)
			*cell = (struct cell){ cell->present, .round = cell->round };
}

void tally_forget_readings(struct tally *tally)
{
	vector_for_each(reading, &tally->readings)
		*reading = (struct counter_reading){ 0 };
}

void tally_sum_up(struct tally *tally, uint64_t nanoseconds)
{
	tally_forget_rounds(tally);
	auto_free uint64_t *keys = xcalloc(tally->readings.count + 1, sizeof(*keys));
	intmap_for_each(entry, &tally->counters)
		keys[entry->number - 1] = entry->key;
	for (size_t i = 0; i < tally->readings.count; i++)
		add_gain(tally, keys[i] >> (CPU_BITS + THREAD_BITS),
			 (int)(keys[i] >> THREAD_BITS & (BIT(CPU_BITS) - 1)) - 1, keys[i] & (BIT(THREAD_BITS) - 1),
			 &tally->readings.items[i]);
	tally_end_round(tally, nanoseconds);
}
