/* The listings of `perf probe`, in upstream's layouts. Each appends to `out`. */
#pragma once

#include "util/probe/spec.h"
#include "util/probe/target.h"

/* Source text, with a number on each line that can be probed. */
struct error *show_lines(struct target *target, const struct probe_line_range *range, struct outbuf *out) MUST_CHECK;

struct variable_listing {
	const char *filter;
	bool with_globals;
	bool with_ranges;
};

struct error *show_variables(struct target *target, const struct probe_point *point,
			     const struct variable_listing *listing, struct outbuf *out) MUST_CHECK;
void show_functions(struct target *target, const char *filter, bool demangled, struct outbuf *out);
/* Each distinct line, in byte order. */
void show_sorted(char *const *lines, size_t count, const char *indent, struct outbuf *out);

/* Installed probes, with their places turned back into functions and lines. `options` names the kernel's files. */
void show_installed(const struct probe_set *set, const struct probe_options *options, struct outbuf *out);
/* "  GROUP:NAME          (on DESCRIPTION)" */
void show_event(const struct probe_event *event, const char *description, struct outbuf *out);
/* The lines that would be written to tracefs, or the same as a boot configuration. */
void show_definitions(const struct probe_set *set, bool as_bootconfig, struct outbuf *out);
