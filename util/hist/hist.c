#include "util/hist/hist.h"

/* A row while it is being added up. */
struct tally {
	struct hist_row row;
	uint32_t last_entry; /* so that recursion counts once */
	uint32_t depth;	     /* of its deepest call chain */
};

struct event_seat {
	uint32_t table, member;
};

struct builder {
	struct hist *hist;
	const struct profile *profile;
	struct event_seat *seats; /* by event index */
	VECTOR(struct tally) tallies;
	VECTOR(struct hist_sums) sums;
	/* Most look-ups find the row that the place had last time. The map holds those that were displaced. */
	struct recent_row {
		uint32_t group, row;
	} * recent;
	struct intmap displaced;
};

static const struct event *table_leader(const struct recording *recording, const struct event *event, bool all,
					enum hist_grouping grouping)
{
	if (all)
		return recording->events.items[0];
	return grouping != GROUP_NONE && event->leader && event->leader->index < event->index ? event->leader : event;
}

static void make_tables(struct builder *builder)
{
	struct hist *hist = builder->hist;
	const struct recording *recording = builder->profile->session->recording;
	bool all = hist->options.grouping == GROUP_ALL;
	vector_for_each(event, &recording->events)
		all &= (*event)->group_size <= 1;

	builder->seats = xcalloc(recording->events.count, sizeof(*builder->seats));
	hist->stride = 1;
	vector_for_each(event, &recording->events) {
		const struct event *leader = table_leader(recording, *event, all, hist->options.grouping);
		if (leader == *event)
			vector_add(&hist->tables);
		uint32_t table = leader == *event ? hist->tables.count - 1 : builder->seats[leader->index].table;
		builder->seats[(*event)->index] =
			(struct event_seat){ table, hist->tables.items[table].member_count++ };
		hist->stride = MAX(hist->stride, hist->tables.items[table].member_count);
	}
	struct hist_member *next = hist->members = xcalloc(recording->events.count, sizeof(*hist->members));
	vector_for_each(table, &hist->tables) {
		table->members = next;
		next += table->member_count;
	}
	vector_for_each(event, &recording->events) {
		struct event_seat seat = builder->seats[(*event)->index];
		struct hist_member *member = &hist->tables.items[seat.table].members[seat.member];
		member->event = *event;
		if (!hist->options.relative) {
			member->samples = builder->profile->totals[(*event)->index].excluded_samples;
			member->period = builder->profile->totals[(*event)->index].excluded_period;
		}
	}
}

/* Splits the classes by each key of the scope, and gives their number. */
static uint32_t refine_by_keys(struct hist *hist, enum key_scope scope, uint32_t *classes, uint32_t class_count,
			       size_t item_count)
{
	const struct column_list *order = &hist->options.columns.order;
	for (unsigned i = 0; i < order->count; i++) {
		const struct sort_key *key = order->items[i].key;
		if (!key || key->scope != scope)
			continue;
		const struct ranking *ranking = catalog_ranking(hist->catalog, key);
		class_count = classes_refine(classes, class_count, ranking->rank_of, ranking->count, item_count);
	}
	return class_count;
}

static void classify(struct builder *builder)
{
	struct hist *hist = builder->hist;
	const struct profile *profile = builder->profile;
	auto_free uint32_t *context_groups = xcalloc(profile->contexts.count, sizeof(*context_groups));
	for (size_t i = 0; i < profile->contexts.count; i++)
		context_groups[i] = builder->seats[profile->contexts.items[i].event->index].table;
	uint32_t groups =
		refine_by_keys(hist, KEY_CONTEXT, context_groups, hist->tables.count, profile->contexts.count);

	hist->group_of = xmalloc(profile->entries.count * sizeof(*hist->group_of));
	for (size_t i = 0; i < profile->entries.count; i++)
		hist->group_of[i] = context_groups[profile->entries.items[i].context];
	hist->group_count = refine_by_keys(hist, KEY_ENTRY, hist->group_of, groups, profile->entries.count);

	hist->place_of = xcalloc(hist->catalog->location_count, sizeof(*hist->place_of));
	hist->place_count = refine_by_keys(hist, KEY_LOCATION, hist->place_of, 1, hist->catalog->location_count);
}

static uint32_t find_other_row(struct builder *builder, uint32_t entry, uint32_t location)
{
	const struct hist *hist = builder->hist;
	uint64_t place = hist->place_of[location];
	uint32_t group = hist->group_of[entry];
	struct recent_row *recent = &builder->recent[place];
	const struct intmap_entry *known = NULL;
	if (recent->group != NO_ID) {
		intmap_put(&builder->displaced, place << 32 | recent->group)->number = recent->row;
		known = intmap_find(&builder->displaced, place << 32 | group);
	}
	*recent = (struct recent_row){ group, known ? known->number : builder->tallies.count };
	if (!known) {
		uint32_t context = builder->profile->entries.items[entry].context;
		vector_push(&builder->tallies, (struct tally){ { group, entry, context, location }, NO_ID });
		vector_extend_to(&builder->sums, builder->tallies.count * hist->stride);
	}
	return recent->row;
}

static inline uint32_t find_row(struct builder *builder, uint32_t entry, uint32_t group, uint32_t location)
{
	struct recent_row recent = builder->recent[builder->hist->place_of[location]];
	return recent.group == group ? recent.row : find_other_row(builder, entry, location);
}

static void add_entry(struct builder *builder, uint32_t index, unsigned member, struct location_stack stack)
{
	const struct hist *hist = builder->hist;
	const struct profile_entry *entry = &builder->profile->entries.items[index];
	uint32_t group = hist->group_of[index], depth = hist->options.children ? stack.depth : 0;
	for (uint32_t step = 0; step <= depth; step++) {
		uint32_t row = find_row(builder, index, group, hist_step(hist, stack, step));
		struct tally *tally = &builder->tallies.items[row];
		if (tally->last_entry == index)
			continue;
		tally->last_entry = index;
		tally->depth = MAX(tally->depth, step ? depth - step + 1 : depth);
		struct hist_sums *sums = &builder->sums.items[(size_t)row * hist->stride + member];
		sums->children += entry->period;
		if (!step) {
			sums->samples += entry->samples;
			sums->period += entry->period;
		}
	}
}

static void add_entries(struct builder *builder)
{
	struct hist *hist = builder->hist;
	const struct profile *profile = builder->profile;
	auto_vector id_vector scratch = { 0 };
	size_t size = hist->place_count * sizeof(*builder->recent);
	builder->recent = memset(xmalloc(size), 0xff, size);
	/* Room for the usual case of about one row for each place, which saves copying. */
	vector_reserve(&builder->tallies, hist->place_count + hist->place_count / 4);
	vector_reserve(&builder->sums, builder->tallies.capacity);
	const struct ranking *only =
		hist->options.only_key ? catalog_ranking(hist->catalog, hist->options.only_key) : NULL;
	uint32_t only_rank = only ? ranking_find(only, &hist->options.only_value) : NO_ID;
	for (uint32_t index = 0; index < profile->entries.count; index++) {
		const struct profile_entry *entry = &profile->entries.items[index];
		bool unresolved =
			hist->catalog->options.hide_unresolved && !site_symbol(profile_site(profile, entry->site));
		bool filtered = (hist->options.only_with_parent && !catalog_parent(hist->catalog, entry)) ||
				(only && only->rank_of[entry->context] != only_rank);
		struct event_seat seat = builder->seats[profile->contexts.items[entry->context].event->index];
		if (!unresolved && !(filtered && hist->options.relative)) {
			hist->tables.items[seat.table].members[seat.member].samples += entry->samples;
			hist->tables.items[seat.table].members[seat.member].period += entry->period;
		}
		if (unresolved || filtered) {
			hist->group_of[index] = NO_ID;
			continue;
		}
		bool inlines = hist->options.inlines && hist->options.children;
		add_entry(builder, index, seat.member, catalog_stack(hist->catalog, entry, inlines, &scratch));
	}
}

static void sort_by_member(const struct builder *builder, struct multisort *sort, enum measure measure, unsigned member)
{
	for (size_t i = 0; i < sort->count; i++)
		sort->criterion[i] = ~hist_measure(&builder->sums.items[i * builder->hist->stride + member], measure);
	multisort_apply(sort);
}

static void sort_by_depth(const struct builder *builder, struct multisort *sort)
{
	for (size_t i = 0; i < sort->count; i++) {
		uint32_t depth = builder->tallies.items[i].depth;
		sort->criterion[i] = builder->hist->options.callers_first ? ~depth : depth;
	}
	multisort_apply(sort);
	for (size_t i = 0; i < sort->count; i++)
		sort->criterion[i] = builder->tallies.items[i].row.group;
	multisort_apply(sort);
}

static void sort_by_column(const struct builder *builder, struct multisort *sort, struct column column)
{
	const struct hist *hist = builder->hist;
	if (column.key) {
		const struct ranking *ranking = catalog_ranking(hist->catalog, column.key);
		for (size_t i = 0; i < sort->count; i++)
			sort->criterion[i] = hist_rank(&builder->tallies.items[i].row, column.key, ranking);
		multisort_apply(sort);
		return;
	}
	if (column.measure == MEASURE_CHILDREN && hist->options.order_by_depth)
		sort_by_depth(builder, sort);
	for (unsigned member = hist->stride; member--;)
		sort_by_member(builder, sort, column.measure, member);
	if (hist->options.sort_member && hist->options.sort_member < hist->stride)
		sort_by_member(builder, sort, column.measure, hist->options.sort_member);
}

static uint32_t table_of_row(const struct builder *builder, const struct hist_row *row)
{
	return builder->seats[builder->profile->contexts.items[row->context].event->index].table;
}

static void sort_rows(const struct builder *builder)
{
	struct hist *hist = builder->hist;
	const struct column_list *columns = &hist->options.columns.order;
	hist->row_count = builder->tallies.count;
	CLEANUP(multisort_deinit) struct multisort sort;
	multisort_init(&sort, hist->row_count);
	/* Keys tell all rows apart, so the measures after the last key decide nothing. */
	unsigned deciding = columns->count;
	while (deciding && !columns->items[deciding - 1].key)
		deciding--;
	while (deciding--)
		sort_by_column(builder, &sort, columns->items[deciding]);
	for (size_t i = 0; i < sort.count; i++) {
		sort.criterion[i] = table_of_row(builder, &builder->tallies.items[i].row);
		hist->tables.items[sort.criterion[i]].row_count++;
	}
	multisort_apply(&sort);
	const struct sort_item *order = multisort_finish(&sort);

	hist->rows = xmalloc(hist->row_count * sizeof(*hist->rows));
	hist->sums = xmalloc(builder->sums.count * sizeof(*hist->sums));
	for (size_t i = 0; i < sort.count; i++) {
		hist->rows[i] = builder->tallies.items[order[i].number].row;
		for (unsigned member = 0; member < hist->stride; member++)
			hist->sums[i * hist->stride + member] =
				builder->sums.items[order[i].number * hist->stride + member];
	}
	for (size_t i = 1; i < hist->tables.count; i++)
		hist->tables.items[i].first_row =
			hist->tables.items[i - 1].first_row + hist->tables.items[i - 1].row_count;
}

struct hist *hist_new(struct catalog *catalog, const struct hist_options *options)
{
	struct hist *hist = xnew(struct hist);
	hist->catalog = catalog;
	hist->options = *options;
	struct builder builder = { .hist = hist, .profile = catalog->profile };
	make_tables(&builder);
	classify(&builder);
	add_entries(&builder);
	free(builder.recent);
	intmap_deinit(&builder.displaced);
	sort_rows(&builder);
	vector_deinit(&builder.tallies);
	vector_deinit(&builder.sums);
	free(builder.seats);
	return hist;
}

void hist_free(struct hist *hist)
{
	vector_deinit(&hist->tables);
	free(hist->rows);
	free(hist->sums);
	free(hist->members);
	free(hist->group_of);
	free(hist->place_of);
	free(hist);
}

uint64_t hist_table_samples(const struct hist_table *table)
{
	uint64_t samples = 0;
	for (unsigned i = 0; i < table->member_count; i++)
		samples += table->members[i].samples;
	return samples;
}

void hist_table_name(const struct hist_table *table, struct outbuf *out)
{
	const struct event *leader = table->members[0].event;
	bool recorded_group = table->member_count > 1 && leader->group_size > 1;
	if (recorded_group) {
		bool named = leader->group_name && !text_equal(leader->group_name, "{anon_group}");
		outbuf_text(out, named ? leader->group_name : "anon group");
		outbuf_string(out, " { ");
	}
	for (unsigned i = 0; i < table->member_count; i++) {
		outbuf_string(out, i ? ", " : "");
		outbuf_text(out, table->members[i].event->name);
	}
	if (recorded_group)
		outbuf_string(out, " }");
}

const struct sort_key *hist_function_key(const struct hist *hist)
{
	if (columns_have_key(&hist->options.columns, &key_inline))
		return &key_inline;
	return columns_have_key(&hist->options.columns, &key_symbol) ? &key_symbol : NULL;
}

void hist_select(const struct hist *hist, const struct hist_table *table, const struct row_filter *filter,
		 id_vector *rows)
{
	const struct sort_key *key = filter->function ? hist_function_key(hist) : NULL;
	const struct ranking *functions = key ? catalog_ranking(hist->catalog, key) : NULL;
	vector_reserve(rows, rows->count + table->row_count);
	for (uint32_t row = table->first_row; row < table->first_row + table->row_count; row++) {
		if (filter->least_percent > 0 &&
		    percent_of(hist_weight(hist, row), table->members[0].period) < filter->least_percent)
			continue;
		if (filter->binary) {
			const struct site *site = catalog_location(hist->catalog, hist->rows[row].location).site;
			if (!text_equal(key_value_of_binary(site).text, filter->binary))
				continue;
		}
		const char *name = key ? functions->values[hist_rank(&hist->rows[row], key, functions)].text : NULL;
		if (!key || (name && strstr(name, filter->function)))
			vector_push(rows, row);
	}
}
