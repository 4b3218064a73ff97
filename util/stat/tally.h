/*
 * The counts of `perf stat`, live or from a file. Readings are scaled for multiplexing and added into *slots*: the
 * whole target, a socket, a CPU, a thread. Each round (a run, or an interval) adds one value to each slot's series.
 */
#pragma once

#include "util/base/hash.h"
#include "util/live/event.h"
#include "util/live/sysfs.h"

/* With the numbers that perf.data uses. */
enum aggregation {
	AGGREGATE_BY_CPU,
	AGGREGATE_ALL,
	AGGREGATE_BY_SOCKET,
	AGGREGATE_BY_DIE,
	AGGREGATE_BY_CORE,
	AGGREGATE_BY_THREAD,
	AGGREGATE_UNSET,
	AGGREGATE_BY_NODE,
};

/* A mean and a variance, kept by Welford's method. */
struct series {
	double count, mean, squares;
};

/* The standard error of the mean, and the same as a percentage of the mean. */
double series_error(const struct series *series);
double series_error_percent(const struct series *series);

/* One event in one slot. */
struct cell {
	bool present; /* the event has a counter here */
	struct series values;
	double enabled, running; /* mean nanoseconds */
	struct {
		double value, enabled, running;
	} round;
};

struct slot {
	uint64_t key;
	char *label; /* "S0-D0-C1", "3" for a CPU, "sleep-71" */
	int_vector cpus;
	struct cell *cells; /* by event */
};

/* Fill in the first members of a zeroed one. */
struct tally {
	const event_list *events;
	enum aggregation aggregation;
	bool scale;
	VECTOR(struct cpu_place) places; /* by CPU */
	string_vector threads;		 /* labels, by index */

	VECTOR(struct slot) slots; /* in order of their keys */
	struct intmap counters;	   /* event, CPU and thread to 1 plus a position in `readings` */
	VECTOR(struct counter_reading) readings;
	struct series elapsed;	  /* seconds */
	VECTOR(double) run_times; /* each value of `elapsed` */
};

void tally_deinit(struct tally *tally);

/* Makes sure that the CPU and thread have a slot, even if no event can be counted there. */
struct slot *tally_slot(struct tally *tally, int cpu, uint32_t thread);
/* Adds to the round what the counter has gained since it was last given. */
void tally_add(struct tally *tally, size_t event, int cpu, uint32_t thread, const struct counter_reading *reading);
void tally_end_round(struct tally *tally, uint64_t nanoseconds);

/* For the next interval: empties the series. */
void tally_forget_rounds(struct tally *tally);
/* For the next run: counters start at 0 again. */
void tally_forget_readings(struct tally *tally);
/* Makes the latest readings the one and only round. */
void tally_sum_up(struct tally *tally, uint64_t nanoseconds);
