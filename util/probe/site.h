/* From a probe point to the addresses that it stands for. */
#pragma once

#include "util/dwarf/statement.h"
#include "util/probe/spec.h"
#include "util/probe/target.h"

struct site {
	struct code_point point;
	const char *function;		    /* its name in the source, where that is known */
	const struct target_symbol *symbol; /* around the address, or NULL */
	struct instance instance;	    /* zeroed without debug data */
	const char *file;		    /* for a site that was found by line */
	int line;
	bool may_be_copy;    /* see struct statement */
	bool is_wrapper;     /* it only leads to another copy of its function */
	bool is_undescribed; /* it has no debug data, though other sites of its point have */
	/* For an SDT marker. */
	const char *provider, *operands;
	uint64_t semaphore;
};

typedef VECTOR(struct site) site_vector;

static inline bool site_has_debug_data(const struct site *site)
{
	return site->instance.die.addr;
}

/* Appends at least one site, in the order of their addresses, or says why there is none. */
struct error *sites_find(struct target *target, const struct probe_point *point, site_vector *sites) MUST_CHECK;
/*
 * Appends a site for each start of a line from `first` to `last`, counted as the point counts its line.
 * That there is none is no error.
 */
struct error *sites_of_lines(struct target *target, const struct probe_point *point, int first, int last,
			     site_vector *sites) MUST_CHECK;
/* Appends a site for each line of the site's own copy of its function. */
void sites_around(struct target *target, const struct site *site, site_vector *sites);
/* The number of the site's line, counted as the point counts. */
int site_line_number(const struct site *site, const struct probe_point *point);

/* Appends "line 4", or "lines 4, 9 and 12": those of the numbers that are nearest to `wanted`. */
void append_nearest_lines(struct outbuf *text, const int *numbers, size_t count, int wanted);
