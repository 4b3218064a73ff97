#include "util/hist/view.h"

#include <strings.h>

static const char default_parent_pattern[] = "^sys_|^do_page_fault";

struct error *view_option_percentage(void *target, const char *value, bool negated)
{
	bool *relative = target;
	*relative = strcasecmp(value, "relative") == 0;
	return *relative || strcasecmp(value, "absolute") == 0 ? NULL
							       : error_new("'%s' is not relative or absolute", value);
}

struct error *view_option_percent(void *target, const char *value, bool negated)
{
	auto_free char *number = xstrndup(value, strcspn(value, "%"));
	bool valid = text_to_double(number, target) && *(double *)target >= 0 && strlen(number) + 1 >= strlen(value);
	return valid ? NULL : error_new("'%s' is not a percentage", value);
}

struct error *view_option_percent_limit(void *target, const char *value, bool negated)
{
	struct view *view = target;
	double limit;
	if (error_discard(view_option_percent(&limit, value, negated)) || limit > 100)
		return error_new("'%s' is not a percentage from 0 to 100", value);
	view->filter.least_percent = view->graph.threshold = limit;
	view->graph.threshold_given = true;
	return NULL;
}

static struct error *option_time_quantum(void *target, const char *value, bool negated)
{
	uint64_t *quantum = target;
	if (!text_to_duration(value, 1, quantum) || !*quantum)
		return error_new("'%s' is not a time such as 100ms", value);
	return NULL;
}

struct error *view_option_graph(void *target, const char *value, bool negated)
{
	struct view *view = target;
	view->graph_given = true;
	if (negated || view->graph.style == GRAPH_NONE)
		view->graph.style = negated ? GRAPH_NONE : GRAPH_ABSOLUTE;
	return value ? graph_options_parse(&view->graph, value) : NULL;
}

struct view_option_table view_option_table(struct view *view)
{
	struct key_options *keys = &view->catalog.keys;
	return (struct view_option_table){ {
		OPT_HEADING("Rows and columns"),
		OPT_STRING(
			's', "sort", &view->columns.sort, "KEYS",
			"what tells rows apart: comm, pid, tid, tgid, dso, sym, symoff, inline, srcline, srcfile, cpu, "
			"parent, time, trace"),
		OPT_STRING('F', "fields", &view->columns.fields, "KEYS",
			   "the columns: sort keys, overhead, overhead_children, sample, period"),
		OPT_BOOL(0, "children", &view->columns.children, "count a sample for its callers too (the default)"),
		OPT_BOOL('n', "show-nr-samples", &view->columns.show_samples, "add a column of sample counts"),
		OPT_BOOL(0, "show-total-period", &view->columns.show_period, "add a column of summed periods"),
		OPT_BOOL(0, "group", &view->group, "put the events side by side", .given = &view->group_given),
		OPT_INT(0, "group-sort-idx", &view->sort_member, "N", "sort by a group's Nth event, counted from 0"),
		OPT_CALLBACK(0, "percent-limit", view_option_percent_limit, view, "PERCENT",
			     "hide rows and branches below this"),
		OPT_CALLBACK(0, "percentage", view_option_percentage, &view->hist.relative, "relative|absolute",
			     "whether shares are of the filtered samples or of all"),
		OPT_STRING(0, "symbol-filter", &view->filter.function, "TEXT",
			   "show only functions whose name holds TEXT"),
		OPT_BOOL('U', "hide-unresolved", &view->catalog.hide_unresolved,
			 "drop samples and frames without a name"),
		OPT_STRING('p', "parent", &keys->parent, "REGEX", "add a column of the nearest caller that matches"),
		OPT_BOOL('x', "exclude-other", &view->only_with_parent, "drop samples without such a caller"),
		OPT_STRING(0, "ignore-callees", &view->catalog.ignore_callees, "REGEX",
			   "charge matching functions with all that they call"),
		OPT_CALLBACK(0, "time-quantum", option_time_quantum, &keys->time_quantum, "TIME",
			     "the step of the time key (100ms)"),
		OPT_BOOL(0, "ns", &keys->nanoseconds, "show times to the nanosecond"),
		OPT_BOOL(0, "full-source-path", &keys->full_source_path, "show source files with their directories"),
		OPT_END,
	} };
}

void view_for_each_fixed_key(const struct session *session,
			     void (*visit)(void *context, const struct sort_key *key, const char *value), void *context)
{
	const struct filter *filter = &session->filter;
	if (filter->comms.count == 1)
		visit(context, &key_comm, filter->comms.items[0]);
	if (filter->dsos.count == 1)
		visit(context, &key_dso, filter->dsos.items[0]);
	if (filter->symbols.count == 1)
		visit(context, &key_symbol, filter->symbols.items[0]);
}

/* With children, a filter on the sampled place leaves callers elsewhere, which need their column. */
static void hide_fixed_key(void *context, const struct sort_key *key, const char *value)
{
	struct hist_options *hist = context;
	if (key->scope != KEY_LOCATION || !hist->children)
		columns_hide(&hist->columns, key);
}

struct error *view_set_sort(struct view *view, const struct session *session, const char *sort)
{
	struct column_options options = view->columns;
	options.sort = sort;
	struct hist_options narrowed = view->hist;
	TRY(columns_parse(&options, &narrowed.columns));
	view->columns.sort = sort;
	view->hist = narrowed;
	view_for_each_fixed_key(session, hide_fixed_key, &narrowed);
	for (unsigned i = 0; i < narrowed.columns.shown.count; i++)
		if (narrowed.columns.shown.items[i].key)
			view->hist = narrowed;
	return NULL;
}

static bool has_stacks(const struct event *event)
{
	uint64_t user_stack = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	return event->attr.sample_type & PERF_SAMPLE_CALLCHAIN || (event->attr.sample_type & user_stack) == user_stack;
}

static bool is_dummy(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

static void settle_graph(struct view *view, bool stacks)
{
	if (!stacks) {
		view->graph.style = GRAPH_NONE;
		view->columns.children = false;
	}
	if (view->inverted || (view->graph.order == GRAPH_ORDER_UNSET && view->columns.children))
		view->graph.order = GRAPH_CALLER;
	view->hist.children = view->columns.children;
	view->hist.callers_first = view->graph.order == GRAPH_CALLER;
	view->hist.order_by_depth = view->graph.style != GRAPH_NONE;
}

static bool shows_names(const struct columns *columns)
{
	for (unsigned i = 0; i < columns->order.count; i++) {
		const struct sort_key *key = columns->order.items[i].key;
		if (key && key != &key_dso && (key->scope != KEY_CONTEXT || key->needs_trace))
			return true;
	}
	return false;
}

struct error *view_prepare(struct view *view, const struct session *session)
{
	const struct recording *recording = session->recording;
	bool stacks = false, tracepoints = false, others = false;
	vector_for_each(event, &recording->events) {
		stacks |= has_stacks(*event);
		tracepoints |= (*event)->attr.type == PERF_TYPE_TRACEPOINT;
		others |= (*event)->attr.type != PERF_TYPE_TRACEPOINT && !is_dummy(*event);
	}
	if (view->profile.branches)
		stacks = view->profile.branches == BRANCHES_AS_HISTORY;
	if (tracepoints && !others)
		view->columns.default_sort = "trace";
	bool graph_wanted = view->graph_given && view->graph.style != GRAPH_NONE;
	settle_graph(view, stacks);

	struct key_options *keys = &view->catalog.keys;
	view->columns.show_parent = keys->parent;
	TRY(view_set_sort(view, session, view->columns.sort));
	if (!keys->parent && columns_have_key(&view->hist.columns, &key_parent))
		keys->parent = default_parent_pattern;
	if (!stacks && (graph_wanted || keys->parent || view->catalog.ignore_callees || view->profile.stacks))
		return error_new("%s has no call chains: record with -g", recording->path);
	if (view->sort_member < 0 || (view->sort_member && (size_t)view->sort_member >= recording->events.count))
		return error_new("--group-sort-idx %d: %s has no such event", view->sort_member, recording->path);
	if (view->filter.function && !columns_have_key(&view->hist.columns, &key_symbol) &&
	    !columns_have_key(&view->hist.columns, &key_inline))
		return error_new("--symbol-filter needs sym or inline among the sort keys");

	view->hist.sort_member = view->sort_member;
	view->hist.grouping = !view->group_given ? GROUP_AS_RECORDED : view->group ? GROUP_ALL : GROUP_NONE;
	view->hist.only_with_parent = view->only_with_parent && keys->parent;
	view->hist.inlines = view->catalog.inlines = session->options.inlines;
	view->profile.stacks |= view->hist.children || view->graph.style != GRAPH_NONE || view->catalog.ignore_callees;
	columns_require(&view->hist.columns, keys, &view->profile);
	view->profile.lines |= view->graph.label == &key_call_line;
	view->profile.symbols_on_demand = !view->profile.stacks && !shows_names(&view->hist.columns);
	return catalog_check_options(&view->catalog);
}
