/*
 * What every view of one profile shares: its locations, which are its sites and the inlined functions at them, and
 * the ranking under each key that has been asked for. The profile must not change while a catalog is in use.
 *
 * A site's id is also the id of its WHOLE_SITE location. The locations within sites come after those.
 */
#pragma once

#include "util/hist/ranking.h"

struct catalog_options {
	struct key_options keys;
	const char *ignore_callees; /* a pattern: stacks end at the outermost function that matches; or NULL */
	bool inlines;		    /* look up the inlined functions in stacks */
	bool hide_unresolved;	    /* leave addresses without a name out of stacks */
};

struct catalog_ranking {
	const struct sort_key *key;
	struct ranking *ranking;
};

struct catalog {
	const struct profile *profile;
	struct catalog_options options;
	uint32_t site_count, location_count;
	uint32_t *levels_start; /* by site, and one more: the first id of its inline chain; NULL if none has one */
	VECTOR(struct location) levels; /* by id, less site_count */
	uint8_t *marks;			/* by site: which patterns its symbol matches; or NULL */
	VECTOR(struct catalog_ranking) rankings;
};

/* Says what is wrong with a pattern. */
struct error *catalog_check_options(const struct catalog_options *options) MUST_CHECK;
/* The options must have passed the check. */
struct catalog *catalog_new(const struct profile *profile, const struct catalog_options *options);
void catalog_free(struct catalog *catalog);
DEFINE_AUTO(catalog_free, struct catalog *)

static inline struct location catalog_location(const struct catalog *catalog, uint32_t id)
{
	if (id >= catalog->site_count)
		return catalog->levels.items[id - catalog->site_count];
	return (struct location){ profile_site(catalog->profile, id), WHOLE_SITE };
}

/* For a whole site with inlined functions, the innermost of them. */
static inline uint32_t catalog_innermost(const struct catalog *catalog, uint32_t id)
{
	const uint32_t *starts = catalog->levels_start;
	return starts && id < catalog->site_count && starts[id] != starts[id + 1] ? starts[id] : id;
}

/* Made on first use, by one thread at a time. */
const struct ranking *catalog_ranking(struct catalog *catalog, const struct sort_key *key);

/* Location ids, innermost first. */
struct location_stack {
	const uint32_t *frames;
	uint32_t depth;
	uint32_t self; /* where the sample counts as its own */
};

typedef VECTOR(uint32_t) id_vector;

struct location_stack catalog_expand_stack(const struct catalog *catalog, const struct profile_entry *entry,
					   bool inlines, id_vector *scratch);

/* An entry's stack as views show it. It may lie in `scratch`. */
static inline struct location_stack catalog_stack(const struct catalog *catalog, const struct profile_entry *entry,
						  bool inlines, id_vector *scratch)
{
	if (catalog->marks || (inlines && catalog->levels_start))
		return catalog_expand_stack(catalog, entry, inlines, scratch);
	return (struct location_stack){ entry->stack, entry->depth, entry->site };
}

/* The innermost function on the stack that matches the parent pattern, or NULL. */
const char *catalog_parent(const struct catalog *catalog, const struct profile_entry *entry);
