#include "util/hist/hist.h"

#include "util/hist/tally.h"

struct event_seat {
	uint32_t table, member;
};

struct builder {
	struct hist *hist;
	const struct profile *profile;
	struct event_seat *seats; /* by event index */
	struct tallies tallies;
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
		const struct profile_total *total = &builder->profile->totals[(*event)->index];
		member->samples = total->samples + (hist->options.relative ? 0 : total->excluded_samples);
		member->period = total->period + (hist->options.relative ? 0 : total->excluded_period);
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

static struct event_seat seat_of(const struct builder *builder, uint32_t context)
{
	return builder->seats[builder->profile->contexts.items[context].event->index];
}

/* Takes the filtered entries out of their groups, and adds up what percentages are of. */
static void filter_entries(struct builder *builder)
{
	struct hist *hist = builder->hist;
	const struct hist_options *options = &hist->options;
	const struct profile *profile = builder->profile;
	const struct ranking *only = options->only_key ? catalog_ranking(hist->catalog, options->only_key) : NULL;
	uint32_t only_rank = only ? ranking_find(only, &options->only_value) : NO_ID;
	bool hide_unresolved = hist->catalog->options.hide_unresolved;
	if (!only && !hide_unresolved && !options->only_with_parent)
		return;
	for (uint32_t index = 0; index < profile->entries.count; index++) {
		const struct profile_entry *entry = &profile->entries.items[index];
		bool unresolved = hide_unresolved && !site_symbol(profile_site(profile, entry->site));
		if (!unresolved && (!only || only->rank_of[entry->context] == only_rank) &&
		    (!options->only_with_parent || catalog_parent(hist->catalog, entry)))
			continue;
		hist->group_of[index] = NO_ID;
		if (unresolved || options->relative) {
			struct event_seat seat = seat_of(builder, entry->context);
			hist->tables.items[seat.table].members[seat.member].samples -= entry->samples;
			hist->tables.items[seat.table].members[seat.member].period -= entry->period;
		}
	}
}

static void add_entries(struct builder *builder)
{
	size_t count = builder->profile->contexts.count;
	auto_free uint32_t *member_of = xcalloc(count, sizeof(*member_of));
	for (size_t context = 0; context < count; context++)
		member_of[context] = seat_of(builder, context).member;
	tallies_init(&builder->tallies, builder->hist, member_of);
}

static void sort_by_member(const struct builder *builder, struct multisort *sort, enum measure measure, unsigned member)
{
	for (size_t i = 0; i < sort->count; i++)
		sort->criterion[i] = ~hist_measure(&tally_at(&builder->tallies, i)->sums[member], measure);
	multisort_apply(sort);
}

static void sort_by_depth(const struct builder *builder, struct multisort *sort)
{
	for (size_t i = 0; i < sort->count; i++) {
		uint32_t depth = tally_at(&builder->tallies, i)->depth;
		sort->criterion[i] = builder->hist->options.callers_first ? ~depth : depth;
	}
	multisort_apply(sort);
	for (size_t i = 0; i < sort->count; i++)
		sort->criterion[i] = tally_at(&builder->tallies, i)->row.group;
	multisort_apply(sort);
}

static void sort_by_column(const struct builder *builder, struct multisort *sort, struct column column)
{
	const struct hist *hist = builder->hist;
	if (column.key) {
		const struct ranking *ranking = catalog_ranking(hist->catalog, column.key);
		for (size_t i = 0; i < sort->count; i++)
			sort->criterion[i] = hist_rank(&tally_at(&builder->tallies, i)->row, column.key, ranking);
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
		sort.criterion[i] = seat_of(builder, tally_at(&builder->tallies, i)->row.context).table;
		hist->tables.items[sort.criterion[i]].row_count++;
	}
	multisort_apply(&sort);
	const struct sort_item *order = multisort_finish(&sort);

	hist->rows = xmalloc(hist->row_count * sizeof(*hist->rows));
	hist->sums = xmalloc((size_t)hist->row_count * hist->stride * sizeof(*hist->sums));
	for (size_t i = 0; i < sort.count; i++) {
		const struct tally *tally = tally_at(&builder->tallies, order[i].number);
		hist->rows[i] = tally->row;
		for (unsigned member = 0; member < hist->stride; member++)
			hist->sums[i * hist->stride + member] = tally->sums[member];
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
	filter_entries(&builder);
	add_entries(&builder);
	sort_rows(&builder);
	tallies_deinit(&builder.tallies);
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
		if (!key || (name && (filter->holds ? filter->holds(name, filter->function)
						    : !!strstr(name, filter->function))))
			vector_push(rows, row);
	}
}
