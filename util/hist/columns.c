#include "util/hist/columns.h"

#include <strings.h>

static const struct {
	const char *name;
	enum measure measure;
} measures[] = {
	{ "overhead", MEASURE_OVERHEAD },   { "overhead_children", MEASURE_CHILDREN },
	{ "sample", MEASURE_SAMPLE_COUNT }, { "samples", MEASURE_SAMPLE_COUNT },
	{ "period", MEASURE_TOTAL_PERIOD },
};

/* Upstream's other keys, which deserve a better answer than a guess at a typo. */
static const char *const unsupported[] = {
	"addr",	       "cgroup",       "cgroup_id",   "code_page_size", "comm_nodigit", "data_page_size",
	"dso_size",    "ins_lat",      "latency",     "local_weight",	"mem",		"overhead_sys",
	"overhead_us", "parallelism",  "snoop",	      "socket",		"symbol_daddr", "symbol_size",
	"tlb",	       "trace_fields", "transaction", "type",		"weight",
};

struct lookup {
	struct suggestion suggestion;
	struct column exact, abbreviated;
};

static void consider(struct lookup *lookup, const char *name, struct column column)
{
	const char *typed = lookup->suggestion.typed;
	if (!name || strncasecmp(name, typed, strlen(typed)) != 0) {
		if (name)
			suggestion_consider(&lookup->suggestion, name);
		return;
	}
	struct column *found = name[strlen(typed)] ? &lookup->abbreviated : &lookup->exact;
	if (!found->key && !found->measure)
		*found = column;
}

static void consider_keys(struct lookup *lookup, const struct sort_key *const *keys)
{
	for (; keys && *keys; keys++) {
		consider(lookup, (*keys)->name, (struct column){ *keys });
		consider(lookup, (*keys)->alias, (struct column){ *keys });
	}
}

/* As upstream, the start of a name stands for the first name that starts so. */
static struct error *find_column(const char *name, const struct column_options *options, struct column *column)
{
	struct lookup lookup = { .suggestion.typed = name };
	consider_keys(&lookup, options->more_keys);
	consider_keys(&lookup, sort_keys);
	for (size_t i = 0; i < ARRAY_SIZE(measures); i++)
		consider(&lookup, measures[i].name, (struct column){ .measure = measures[i].measure });
	*column = lookup.exact.key || lookup.exact.measure ? lookup.exact : lookup.abbreviated;
	if (column->key || column->measure)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(unsupported); i++)
		if (strcasecmp(name, unsupported[i]) == 0)
			return error_new("the sort key '%s' is not supported", unsupported[i]);
	return suggestion_error(&lookup.suggestion, "sort key");
}

static bool list_has(const struct column_list *list, struct column column)
{
	for (unsigned i = 0; i < list->count; i++)
		if (list->items[i].key == column.key && list->items[i].measure == column.measure)
			return true;
	return false;
}

static void list_add(struct column_list *list, struct column column)
{
	if (list_has(list, column))
		return;
	if (list->count == MOST_COLUMNS)
		die("more than %d columns", MOST_COLUMNS);
	list->items[list->count++] = column;
}

static void list_add_measure(struct column_list *list, enum measure measure, bool wanted)
{
	if (wanted)
		list_add(list, (struct column){ .measure = measure });
}

static void list_add_all(struct column_list *list, const struct column_list *more)
{
	for (unsigned i = 0; i < more->count; i++)
		list_add(list, more->items[i]);
}

static struct error *list_parse(struct column_list *list, const char *text, const struct column_options *options)
{
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	text_split(text + (*text == '+'), ", ", &names);
	if (!names.count)
		return error_new("the list of sort keys '%s' is empty", text);
	vector_for_each(name, &names) {
		struct column column;
		TRY(find_column(*name, options, &column));
		if (column.measure != MEASURE_CHILDREN || options->children)
			list_add(list, column);
	}
	return NULL;
}

static bool replaces_default(const char *text)
{
	return text && *text != '+';
}

struct error *columns_parse(const struct column_options *options, struct columns *columns)
{
	*columns = (struct columns){ 0 };
	bool own_fields = replaces_default(options->fields);
	struct column_list sort = { 0 };
	if (!replaces_default(options->sort) && (options->sort || !own_fields))
		TRY(list_parse(&sort, options->default_sort, options));
	if (options->sort)
		TRY(list_parse(&sort, options->sort, options));
	if (options->show_parent)
		list_add(&sort, (struct column){ &key_parent });

	if (!own_fields) {
		list_add_measure(&columns->shown, MEASURE_CHILDREN, options->children);
		list_add_measure(&columns->shown, MEASURE_OVERHEAD, true);
		for (unsigned i = 0; i < columns->shown.count; i++)
			if (!list_has(&sort, columns->shown.items[i]))
				list_add(&columns->order, columns->shown.items[i]);
		list_add_measure(&columns->shown, MEASURE_SAMPLE_COUNT, options->show_samples);
		list_add_measure(&columns->shown, MEASURE_TOTAL_PERIOD, options->show_period);
	}
	if (options->fields)
		TRY(list_parse(&columns->shown, options->fields, options));
	list_add_all(&columns->order, &sort);
	list_add_all(&columns->order, &columns->shown);
	list_add_all(&columns->shown, &sort);
	return columns->shown.count ? NULL : error_new("no column is left to show");
}

bool columns_have_key(const struct columns *columns, const struct sort_key *key)
{
	return list_has(&columns->order, (struct column){ key });
}

void columns_hide(struct columns *columns, const struct sort_key *key)
{
	struct column_list kept = { 0 };
	for (unsigned i = 0; i < columns->shown.count; i++)
		if (columns->shown.items[i].key != key)
			list_add(&kept, columns->shown.items[i]);
	columns->shown = kept;
}

void columns_require(const struct columns *columns, const struct key_options *keys, struct profile_options *options)
{
	for (unsigned i = 0; i < columns->order.count; i++) {
		const struct sort_key *key = columns->order.items[i].key;
		if (!key)
			continue;
		options->merges_threads &= !key->needs_ids;
		options->by_cpu |= key->needs_cpu;
		options->by_trace |= key->needs_trace;
		options->stacks |= key->needs_stacks;
		options->lines |= key->needs_lines;
		if (key->needs_time)
			options->time_quantum = keys->time_quantum;
	}
}
