/* A recording in the formats of other tools. Each holds the samples of one event. */
#pragma once

#include "util/hist/profile.h"

enum export_weight {
	WEIGHT_NATURAL, /* the period, except that each hit of a tracepoint counts as one */
	WEIGHT_PERIOD,
	WEIGHT_SAMPLES,
};

struct export_options {
	const char *event; /* NULL: the event of the earliest sample */
	const char *title; /* or NULL */
	enum export_weight weight;
	bool full_names; /* in folded stacks, which otherwise cut them as stackcollapse-perf does */
};

/* Where the bytes go. A file is created only once there is something to write. */
struct export_output {
	const char *path; /* NULL: standard output */
	struct outbuf text;
	int fd;
	struct error *error;
};

/* Refuses a path that would overwrite the recording. */
struct error *export_check_path(const struct recording *recording, const char *path) MUST_CHECK;
/* Writes out `text` if it has grown large. A failure waits for export_output_close(). */
void export_output_spill(struct export_output *output);
struct error *export_output_close(struct export_output *output) MUST_CHECK;

struct export_format {
	const char *name;
	const char *default_path; /* on a terminal; NULL for a format that people can read there */
	const char *endings[3];	  /* of file names that imply the format */
	/* Runs the session's pipeline. */
	struct error *(*write)(struct session *session, const struct export_options *options,
			       struct export_output *output);
};

extern const struct export_format folded_format, flamegraph_format, pprof_format, firefox_format;

struct error *export_format_named(const char *name, const struct export_format **format) MUST_CHECK;
/* Or NULL. */
const struct export_format *export_format_of_path(const char *path);
/* `path` is NULL for standard output. */
struct error *export_write(const struct export_format *format, struct session *session,
			   const struct export_options *options, const char *path) MUST_CHECK;

/*
 * A flame graph coloured by how each frame's share changed. Functions are matched by name alone, so the programs may
 * have been rebuilt or renamed. The profiles should have been read with `stacks`.
 */
struct error *export_differential_flamegraph(const struct profile *before, const struct profile *after,
					     const struct export_options *options, const char *path) MUST_CHECK;
