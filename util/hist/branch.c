#include "util/hist/branch.h"

#include "util/hwtrace/bts.h"

static struct key_subject at_site(const struct key_subject *subject, uint32_t site)
{
	return (struct key_subject){ subject->catalog, .location = catalog_location(subject->catalog, site) };
}

/* Defines a pair of keys that apply an ordinary one to the source and to the target. */
#define BRANCH_END_KEYS(name, alias_from, alias_to, key, source_header, target_header)                                 \
	static struct key_value name##_from_value(const struct key_subject *subject)                                   \
	{                                                                                                              \
		struct key_subject end = at_site(subject, subject->entry->stack[0]);                                   \
		return key.value(&end);                                                                                \
	}                                                                                                              \
	static struct key_value name##_to_value(const struct key_subject *subject)                                     \
	{                                                                                                              \
		return key.value(subject);                                                                             \
	}                                                                                                              \
	static void name##_print(const struct key_value *value, const struct key_options *options, struct outbuf *out) \
	{                                                                                                              \
		key.print(value, options, out);                                                                        \
	}                                                                                                              \
	static const struct sort_key name##_from = {                                                                   \
		#name "_from", alias_from, source_header, name##_from_value, name##_print, KEY_ENTRY,                  \
	};                                                                                                             \
	static const struct sort_key name##_to = {                                                                     \
		#name "_to", alias_to, target_header, name##_to_value, name##_print, KEY_LOCATION,                     \
	}

BRANCH_END_KEYS(dso, NULL, NULL, key_dso, "Source Shared Object", "Target Shared Object");
BRANCH_END_KEYS(symbol, "sym_from", "sym_to", key_symbol, "Source Symbol", "Target Symbol");
BRANCH_END_KEYS(srcline, NULL, NULL, key_line, "From Source:Line", "To Source:Line");
BRANCH_END_KEYS(addr, NULL, NULL, key_symbol_offset, "Source Address", "Target Address");

static struct branch_entry branch_of(const struct key_subject *subject)
{
	return (struct branch_entry){ .flags = subject->context->branch_flags };
}

static struct key_value mispredict_value(const struct key_subject *subject)
{
	struct branch_entry branch = branch_of(subject);
	return (struct key_value){ .text = branch.mispredicted ? "Y" : branch.predicted ? "N" : "N/A" };
}

static struct key_value abort_value(const struct key_subject *subject)
{
	return (struct key_value){ .text = branch_of(subject).abort ? "A" : "." };
}

static struct key_value transaction_value(const struct key_subject *subject)
{
	return (struct key_value){ .text = branch_of(subject).in_transaction ? "T" : "." };
}

static struct key_value cycles_value(const struct key_subject *subject)
{
	return (struct key_value){ .number = branch_of(subject).cycles };
}

static void print_cycles(const struct key_value *value, const struct key_options *options, struct outbuf *out)
{
	if (value->number)
		outbuf_unsigned(out, value->number, 0);
	else
		outbuf_char(out, '-');
}

static const struct sort_key key_mispredict = {
	"mispredict", NULL, "Branch Mispredicted", mispredict_value, key_print_text, KEY_CONTEXT,
};
static const struct sort_key key_abort = {
	"abort", NULL, "Transaction abort", abort_value, key_print_text, KEY_CONTEXT
};
static const struct sort_key key_in_transaction = {
	"in_tx", NULL, "Branch in transaction", transaction_value, key_print_text, KEY_CONTEXT,
};
static const struct sort_key key_cycles = { "cycles",	  NULL,		"Basic Block Cycles",
					    cycles_value, print_cycles, KEY_CONTEXT };

static const struct sort_key *const branch_sort_keys[] = {
	&dso_from, &dso_to,	    &symbol_from, &symbol_to,	       &srcline_from, &srcline_to, &addr_from,
	&addr_to,  &key_mispredict, &key_abort,	  &key_in_transaction, &key_cycles,   NULL,
};

static bool wants_graph(const struct view *view)
{
	return view->inverted || (view->graph_given && view->graph.style != GRAPH_NONE);
}

void branch_view_ask_of_trace(const struct branch_options *branches, const struct view *view, bool needs_stacks,
			      struct itrace_options *itrace)
{
	itrace->wants_instructions = !branches->rows;
	if (branches->history && !itrace->last_branches)
		itrace->last_branches = ITRACE_DEFAULT_LAST_BRANCHES;
	if (branches->history || branches->rows || itrace->chain_depth)
		return;
	if (needs_stacks || wants_graph(view) || view->catalog.keys.parent || view->catalog.ignore_callees)
		itrace->chain_depth = ITRACE_MOST_ENTRIES;
}

/* Whether the text of --sort or --fields has a key that only branches have. */
static bool names_branch_key(const char *keys)
{
	CLEANUP(string_vector_deinit) string_vector words = { 0 };
	text_split(keys ? keys : "", ",+ ", &words);
	vector_for_each(word, &words)
		for (const struct sort_key *const *key = branch_sort_keys; *key; key++)
			if (text_equal(*word, (*key)->name) || ((*key)->alias && text_equal(*word, (*key)->alias)))
				return true;
	return false;
}

struct error *branch_view_prepare(const struct branch_options *branches, struct view *view,
				  const struct session *session)
{
	const struct recording *recording = session->recording;
	bool carried = false, call_stacks = false, traced = false;
	vector_for_each(event, &recording->events) {
		const struct event_attr *attr = &(*event)->attr;
		call_stacks |= attr_has_branch_call_stacks(attr);
		carried |= attr->sample_type & PERF_SAMPLE_BRANCH_STACK && !attr_has_branch_call_stacks(attr);
		traced |= bts_is_sample_form(attr);
	}
	bool announced = recording->features[FEATURE_BRANCH_STACK].data || session->options.itrace.last_branches;
	bool by_default = carried && announced && !wants_graph(view) && !view->profile.stacks;
	bool named = names_branch_key(view->columns.sort) || names_branch_key(view->columns.fields);
	bool rows = branches->rows_given ? branches->rows : !branches->history && (by_default || named);
	if (rows && (branches->history || wants_graph(view) || view->profile.stacks))
		return error_new("rows of branches have no call graphs: leave out -b and its sort keys, or the graph");
	if (branches->history ? !carried : rows && !carried && !traced && !call_stacks)
		return error_new("%s has no branch stacks: record with -b", recording->path);

	if (rows) {
		view->profile.branches = BRANCHES_AS_ROWS;
		view->columns.more_keys = branch_sort_keys;
		view->columns.default_sort =
			traced ? "comm,dso_from,symbol_from,symbol_to" : "comm,dso_from,symbol_from,symbol_to,cycles";
	} else if (branches->history) {
		view->profile.branches = BRANCHES_AS_HISTORY;
		view->columns.default_sort = "srcline,symbol,dso";
		view->columns.children = false;
		if (view->graph.label == &key_symbol)
			view->graph.label = &key_call_address;
	}
	return NULL;
}
