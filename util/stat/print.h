/* Prints a tally as a table, as CSV or as JSON lines, with upstream's columns. */
#pragma once

#include <sys/resource.h>

#include "util/base/outbuf.h"
#include "util/stat/tally.h"

struct stat_printer {
	int fd;
	const char *separator; /* for CSV, or NULL */
	bool json;
	bool big_numbers; /* group digits as the locale does */
	bool spread;	  /* there may be several runs */
	bool run_table, quiet, clear_screen, no_summary_label;
	bool hide_zeroes;
	bool cgroups;	    /* have a column */
	unsigned intervals; /* printed so far */
};

/* `time` is the interval's end. */
struct error *stat_print_interval(struct stat_printer *printer, const struct tally *tally, uint64_t time) MUST_CHECK;
/* `subject` is what was counted, in quotes. `usage` is the workload's, or NULL. */
struct error *stat_print_totals(const struct stat_printer *printer, const struct tally *tally, const char *subject,
				const struct rusage *usage) MUST_CHECK;

static inline uint64_t timeval_nanoseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * NSEC_PER_SEC + (uint64_t)time.tv_usec * NSEC_PER_USEC;
}
