#include "util/hist/catalog.h"

#include <regex.h>

#include "util/base/parallel.h"

enum {
	ITEMS_PER_TASK = 512,
	MOST_FRAMES = 16384, /* bounds the recursion over call trees */
};

enum site_mark {
	MARK_PARENT = 1 << 0,
	MARK_IGNORE_CALLEES = 1 << 1,
	MARK_HIDDEN = 1 << 2,
};

static size_t task_count(size_t items)
{
	return (items + ITEMS_PER_TASK - 1) / ITEMS_PER_TASK;
}

static struct error *compile_pattern(const char *pattern, regex_t *compiled)
{
	int failure = regcomp(compiled, pattern, REG_EXTENDED | REG_NOSUB);
	if (!failure)
		return NULL;
	char reason[128];
	regerror(failure, compiled, reason, sizeof(reason));
	return error_new("'%s' is no regular expression: %s", pattern, reason);
}

struct error *catalog_check_options(const struct catalog_options *options)
{
	const char *patterns[] = { options->keys.parent, options->ignore_callees };
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		regex_t compiled;
		if (!patterns[i])
			continue;
		TRY(compile_pattern(patterns[i], &compiled));
		regfree(&compiled);
	}
	return NULL;
}

static void mark_matches(struct catalog *catalog, const char *pattern, enum site_mark mark)
{
	regex_t compiled;
	if (!pattern || error_discard(compile_pattern(pattern, &compiled)))
		return;
	const struct ranking *functions = catalog_ranking(catalog, &key_symbol);
	auto_free bool *matches = xcalloc(functions->count, sizeof(*matches));
	for (uint32_t rank = 0; rank < functions->count; rank++)
		matches[rank] = functions->values[rank].text &&
				regexec(&compiled, functions->values[rank].text, 0, NULL, 0) == 0;
	regfree(&compiled);
	for (uint32_t site = 0; site < catalog->site_count; site++)
		catalog->marks[site] |= matches[functions->rank_of[site]] ? mark : 0;
}

static void mark_sites(struct catalog *catalog)
{
	const struct catalog_options *options = &catalog->options;
	if (!options->keys.parent && !options->ignore_callees && !options->hide_unresolved)
		return;
	catalog->marks = xcalloc(catalog->site_count, sizeof(*catalog->marks));
	mark_matches(catalog, options->keys.parent, MARK_PARENT);
	mark_matches(catalog, options->ignore_callees, MARK_IGNORE_CALLEES);
	for (uint32_t site = 0; options->hide_unresolved && site < catalog->site_count; site++)
		catalog->marks[site] |= site_symbol(profile_site(catalog->profile, site)) ? 0 : MARK_HIDDEN;
}

/* Leaves the length of each site's chain in levels_start. */
static void count_levels(void *context, size_t task, unsigned thread)
{
	struct catalog *catalog = context;
	size_t end = MIN((task + 1) * ITEMS_PER_TASK, catalog->site_count);
	for (size_t id = task * ITEMS_PER_TASK; id < end; id++) {
		struct site *site = profile_site(catalog->profile, id);
		const struct source_chain *chain = site->binary ? site_source(site, SOURCE_INLINES) : NULL;
		catalog->levels_start[id] = chain && chain->count > 1 ? chain->count : 0;
	}
}

static void find_inlined_functions(struct catalog *catalog)
{
	catalog->levels_start = xcalloc(catalog->site_count + 1, sizeof(*catalog->levels_start));
	parallel_for(task_count(catalog->site_count), count_levels, catalog);
	for (uint32_t id = 0; id <= catalog->site_count; id++) {
		uint32_t count = catalog->levels_start[id];
		catalog->levels_start[id] = catalog->location_count;
		catalog->location_count += count;
		for (uint32_t level = 0; level < count; level++)
			vector_push(&catalog->levels,
				    (struct location){ profile_site(catalog->profile, id), level, level + 1 < count });
	}
	if (!catalog->levels.count)
		free(take_pointer(catalog->levels_start));
}

struct catalog *catalog_new(const struct profile *profile, const struct catalog_options *options)
{
	struct catalog *catalog = xnew(struct catalog);
	catalog->profile = profile;
	catalog->options = *options;
	catalog->site_count = profile->site_count ? profile->site_count : sites_count(profile->session->sites);
	catalog->location_count = catalog->site_count;
	if (options->inlines && profile->options.stacks)
		find_inlined_functions(catalog);
	mark_sites(catalog);
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	vector_for_each(known, &catalog->rankings) {
		ranking_deinit(known->ranking);
		free(known->ranking);
	}
	vector_deinit(&catalog->rankings);
	vector_deinit(&catalog->levels);
	free(catalog->levels_start);
	free(catalog->marks);
	free(catalog);
}

struct evaluation {
	const struct catalog *catalog;
	const struct sort_key *key;
	struct key_value *values;
	size_t count;
};

static void evaluate(void *context, size_t task, unsigned thread)
{
	const struct evaluation *evaluation = context;
	const struct profile *profile = evaluation->catalog->profile;
	struct key_subject subject = { .catalog = evaluation->catalog };
	size_t end = MIN((task + 1) * ITEMS_PER_TASK, evaluation->count);
	for (size_t item = task * ITEMS_PER_TASK; item < end; item++) {
		switch (evaluation->key->scope) {
		case KEY_CONTEXT:
			subject.context = &profile->contexts.items[item];
			break;
		case KEY_ENTRY:
			subject.entry = &profile->entries.items[item];
			subject.context = &profile->contexts.items[subject.entry->context];
			break;
		case KEY_LOCATION:
			subject.location = catalog_location(evaluation->catalog, item);
			break;
		}
		evaluation->values[item] = evaluation->key->value(&subject);
	}
}

const struct ranking *catalog_ranking(struct catalog *catalog, const struct sort_key *key)
{
	vector_for_each(known, &catalog->rankings)
		if (known->key == key)
			return known->ranking;
	const size_t item_counts[] = {
		[KEY_CONTEXT] = catalog->profile->contexts.count,
		[KEY_ENTRY] = catalog->profile->entries.count,
		[KEY_LOCATION] = catalog->location_count,
	};
	size_t count = item_counts[key->scope];
	auto_free struct key_value *values = xmalloc(count * sizeof(*values));
	parallel_for(task_count(count), evaluate, &(struct evaluation){ catalog, key, values, count });
	struct ranking *ranking = xnew(struct ranking);
	ranking_init(ranking, values, count);
	vector_push(&catalog->rankings, (struct catalog_ranking){ key, ranking });
	return ranking;
}

static bool has_inlined_frames(const uint32_t *starts, const struct profile_entry *entry)
{
	bool any = false;
	for (uint32_t i = 0; starts && i < entry->depth; i++)
		any |= starts[entry->stack[i]] != starts[entry->stack[i] + 1];
	return any;
}

struct location_stack catalog_expand_stack(const struct catalog *catalog, const struct profile_entry *entry,
					   bool inlines, id_vector *scratch)
{
	const uint32_t *starts = inlines ? catalog->levels_start : NULL;
	if (!catalog->marks && !has_inlined_frames(starts, entry))
		return (struct location_stack){ entry->stack, entry->depth, entry->site };
	uint32_t self = entry->site;
	scratch->count = 0;
	for (uint32_t i = 0; i < entry->depth && scratch->count < MOST_FRAMES; i++) {
		uint32_t site = entry->stack[i];
		uint32_t first = starts ? starts[site] : 0, end = starts ? starts[site + 1] : 0;
		unsigned marks = catalog->marks ? catalog->marks[site] : 0;
		if (marks & MARK_HIDDEN)
			continue;
		if (marks & MARK_IGNORE_CALLEES) {
			scratch->count = 0;
			self = site;
			first = end;
		}
		if (first == end)
			vector_push(scratch, site);
		for (uint32_t id = first; id < end; id++)
			vector_push(scratch, id);
	}
	return (struct location_stack){ scratch->items, scratch->count, self };
}

const char *catalog_parent(const struct catalog *catalog, const struct profile_entry *entry)
{
	for (uint32_t i = 0; catalog->marks && i < entry->depth; i++)
		if (catalog->marks[entry->stack[i]] & MARK_PARENT)
			return site_symbol_name(profile_site(catalog->profile, entry->stack[i]));
	return NULL;
}
