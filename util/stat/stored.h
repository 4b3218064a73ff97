/* Counts in perf.data: what `perf stat record` writes and `perf stat report` reads. */
#pragma once

#include "util/data/writer.h"
#include "util/stat/print.h"

struct stored_config {
	enum aggregation aggregation;
	uint64_t interval; /* nanoseconds, or 0 */
	bool scale;
};

/* Writes the header, and says what the counters and the rounds that follow mean. */
struct error *stored_begin(struct data_writer *writer, const event_list *events, const struct target *target,
			   const struct stored_config *config) MUST_CHECK;
/* Readings count from the start, also with intervals. */
void stored_add_reading(struct data_writer *writer, const struct counter *counter,
			const struct counter_reading *reading);
void stored_end_round(struct data_writer *writer, uint64_t time, bool is_final);

/* Prints the counts of a file, as recorded unless `aggregation` is set. */
struct error *stored_report(const char *path, enum aggregation aggregation, struct stat_printer *printer) MUST_CHECK;
