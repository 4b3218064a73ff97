/* Entries are visited group by group, so that an array by place finds a row without hashing. */
#include "util/hist/tally.h"

#include "util/base/parallel.h"

enum {
	MOST_SLICES = 4, /* each may repeat the rows of the others */
	LEAST_SLICE = 4096,
	PREFETCH_DISTANCE = 8,
};

/* What one thread makes of some consecutive entries. */
struct slice {
	struct tallies tallies;
	uint32_t group, first_of_group;
	uint32_t *latest; /* by place: its last tally, plus one */
};

struct census {
	const struct hist *hist;
	const uint32_t *member_of;
	uint32_t *entries; /* by group */
	size_t entry_count, slice_count;
	struct slice slices[MOST_SLICES];
};

static void order_by_group(struct census *census)
{
	const struct hist *hist = census->hist;
	size_t count = hist->catalog->profile->entries.count;
	auto_free uint32_t *next = xcalloc(hist->group_count + 1, sizeof(*next));
	for (size_t i = 0; i < count; i++)
		if (hist->group_of[i] != NO_ID)
			next[hist->group_of[i] + 1]++;
	for (uint32_t group = 0; group < hist->group_count; group++)
		next[group + 1] += next[group];
	census->entry_count = next[hist->group_count];
	for (size_t i = 0; i < count; i++)
		if (hist->group_of[i] != NO_ID)
			census->entries[next[hist->group_of[i]]++] = i;
}

static inline void enter_group(struct slice *slice, uint32_t group)
{
	if (group != slice->group)
		slice->first_of_group = slice->tallies.count;
	slice->group = group;
}

static inline struct tally *find_tally(struct slice *slice, const struct hist *hist, struct hist_row row)
{
	struct tallies *tallies = &slice->tallies;
	uint32_t *latest = &slice->latest[hist->place_of[row.location]];
	if (*latest > slice->first_of_group)
		return tally_at(tallies, *latest - 1);
	*latest = ++tallies->count;
	vector_extend_to(&tallies->bytes, tallies->count * tallies->item_size);
	struct tally *tally = tally_at(tallies, *latest - 1);
	tally->row = row;
	tally->last_entry = NO_ID;
	return tally;
}

static void add_entry(struct slice *slice, const struct census *census, uint32_t index, id_vector *scratch)
{
	const struct hist *hist = census->hist;
	const struct profile_entry *entry = &hist->catalog->profile->entries.items[index];
	bool children = hist->options.children;
	struct location_stack stack = catalog_stack(hist->catalog, entry, hist->options.inlines && children, scratch);
	uint32_t depth = children ? stack.depth : 0, member = census->member_of[entry->context];
	enter_group(slice, hist->group_of[index]);
	for (uint32_t step = 0; step <= depth; step++) {
		struct hist_row row = { slice->group, index, entry->context, hist_step(hist, stack, step) };
		struct tally *tally = find_tally(slice, hist, row);
		if (tally->last_entry == index)
			continue;
		tally->last_entry = index;
		tally->depth = MAX(tally->depth, step ? depth - step + 1 : depth);
		tally->sums[member].children += entry->period;
		if (!step) {
			tally->sums[member].samples += entry->samples;
			tally->sums[member].period += entry->period;
		}
	}
}

static void add_slice(void *context, size_t number, unsigned thread)
{
	struct census *census = context;
	const struct hist *hist = census->hist;
	const struct profile_entry *entries = hist->catalog->profile->entries.items;
	struct slice slice = {
		.tallies.item_size = sizeof(struct tally) + hist->stride * sizeof(struct hist_sums),
		.latest = xmalloc(hist->place_count * sizeof(*slice.latest)),
	};
	/* Untouched pages would fault twice: on the first read, and on the first write. */
	explicit_bzero(slice.latest, hist->place_count * sizeof(*slice.latest));
	/* Room for the usual case of about one row for each place, which saves copying. */
	vector_reserve(&slice.tallies.bytes,
		       (hist->place_count + hist->place_count / 4) * (sizeof(struct tally) + sizeof(struct hist_sums)));
	auto_vector id_vector scratch = { 0 };
	size_t end = census->entry_count * (number + 1) / census->slice_count;
	for (size_t i = census->entry_count * number / census->slice_count; i < end; i++) {
		if (i + 2 * (size_t)PREFETCH_DISTANCE < end) {
			__builtin_prefetch(&entries[census->entries[i + 2 * (size_t)PREFETCH_DISTANCE]]);
			__builtin_prefetch(entries[census->entries[i + PREFETCH_DISTANCE]].stack ?: census->entries);
		}
		add_entry(&slice, census, census->entries[i], &scratch);
	}
	census->slices[number] = slice;
}

static void merge_slice(struct slice *whole, const struct hist *hist, struct slice *next)
{
	for (uint32_t i = 0; i < next->tallies.count; i++) {
		const struct tally *part = tally_at(&next->tallies, i);
		enter_group(whole, part->row.group);
		struct tally *tally = find_tally(whole, hist, part->row);
		tally->depth = MAX(tally->depth, part->depth);
		for (unsigned member = 0; member < hist->stride; member++) {
			tally->sums[member].samples += part->sums[member].samples;
			tally->sums[member].period += part->sums[member].period;
			tally->sums[member].children += part->sums[member].children;
		}
	}
	tallies_deinit(&next->tallies);
	free(next->latest);
}

void tallies_init(struct tallies *tallies, const struct hist *hist, const uint32_t *member_of)
{
	auto_free uint32_t *entries = xmalloc(hist->catalog->profile->entries.count * sizeof(*entries));
	struct census census = { hist, member_of, entries };
	order_by_group(&census);
	size_t threads = parallel_width();
	census.slice_count = MIN(MIN(threads, MOST_SLICES), census.entry_count / LEAST_SLICE + 1);
	parallel_for(census.slice_count, add_slice, &census);
	for (size_t i = 1; i < census.slice_count; i++)
		merge_slice(&census.slices[0], hist, &census.slices[i]);
	free(census.slices[0].latest);
	*tallies = census.slices[0].tallies;
}

void tallies_deinit(struct tallies *tallies)
{
	vector_deinit(&tallies->bytes);
}
