#include "util/script/fields.h"

#include <errno.h>

#include "util/pipeline/aux.h"

static const struct field_name {
	const char *name;
	field_set field;       /* 0 for a field of upstream's that is not implemented */
	uint64_t sample_types; /* one of which it needs, or 0 */
	const char *attribute; /* the name of that sample type */
} field_names[] = {
	{ "comm", FIELD_COMM },
	{ "pid", FIELD_PID, PERF_SAMPLE_TID, "TID" },
	{ "tid", FIELD_TID, PERF_SAMPLE_TID, "TID" },
	{ "cpu", FIELD_CPU, PERF_SAMPLE_CPU, "CPU" },
	{ "misc", FIELD_MISC },
	{ "tod", FIELD_TOD, PERF_SAMPLE_TIME, "TIME" },
	{ "time", FIELD_TIME, PERF_SAMPLE_TIME, "TIME" },
	{ "period", FIELD_PERIOD },
	{ "event", FIELD_EVENT },
	{ "flags", FIELD_FLAGS },
	{ "trace", FIELD_TRACE, PERF_SAMPLE_RAW, "RAW" },
	{ "addr", FIELD_ADDR, PERF_SAMPLE_ADDR, "ADDR" },
	{ "data_src", FIELD_DATA_SRC, PERF_SAMPLE_DATA_SRC, "DATA_SRC" },
	{ "weight", FIELD_WEIGHT, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, "WEIGHT" },
	{ "ins_lat", FIELD_INS_LAT, PERF_SAMPLE_WEIGHT_STRUCT, "WEIGHT_STRUCT" },
	{ "retire_lat", FIELD_RETIRE_LAT, PERF_SAMPLE_WEIGHT_STRUCT, "WEIGHT_STRUCT" },
	{ "ip", FIELD_IP, PERF_SAMPLE_IP, "IP" },
	{ "sym", FIELD_SYM },
	{ "symoff", FIELD_SYMOFF },
	{ "dso", FIELD_DSO },
	{ "dsoff", FIELD_DSOFF },
	{ "srcline", FIELD_SRCLINE },
	{ "iregs", FIELD_IREGS, PERF_SAMPLE_REGS_INTR, "IREGS" },
	{ "uregs", FIELD_UREGS, PERF_SAMPLE_REGS_USER, "UREGS" },
	{ "brstack", FIELD_BRSTACK },
	{ "brstacksym", FIELD_BRSTACKSYM },
	{ "brstackoff", FIELD_BRSTACKOFF },
	{ "bpf-output", FIELD_BPF_OUTPUT },
	{ "phys_addr", FIELD_PHYS_ADDR, PERF_SAMPLE_PHYS_ADDR, "PHYS_ADDR" },
	{ "data_page_size", FIELD_DATA_PAGE_SIZE, PERF_SAMPLE_DATA_PAGE_SIZE, "DATA_PAGE_SIZE" },
	{ "code_page_size", FIELD_CODE_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE, "CODE_PAGE_SIZE" },
	{ "callindent", FIELD_CALLINDENT },
	{ "insn", FIELD_INSN, PERF_SAMPLE_IP, "IP" },
	{ "insnlen", FIELD_INSNLEN, PERF_SAMPLE_IP, "IP" },
	{ "disasm", FIELD_DISASM, PERF_SAMPLE_IP, "IP" },
	{ "brcntr" },
	{ "brstackdisasm" },
	{ "brstackinsn" },
	{ "brstackinsnlen" },
	{ "cgroup" },
	{ "ipc" },
	{ "machine_pid" },
	{ "metric" },
	{ "srccode" },
	{ "synth" },
	{ "vcpu" },
};

enum {
	WHO_AND_WHEN = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT,
	WHERE = FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO,
	MEMORY_ACCESS = FIELD_ADDR | FIELD_DATA_SRC | FIELD_WEIGHT | FIELD_INS_LAT | FIELD_RETIRE_LAT |
			FIELD_PHYS_ADDR | FIELD_DATA_PAGE_SIZE | FIELD_CODE_PAGE_SIZE,
};

static const struct {
	const char *prefix;
	field_set defaults;
} kinds[KIND_COUNT] = {
	[KIND_HARDWARE] = { "hw", WHO_AND_WHEN | FIELD_PERIOD | WHERE },
	[KIND_SOFTWARE] = { "sw", WHO_AND_WHEN | FIELD_PERIOD | WHERE | FIELD_BPF_OUTPUT },
	[KIND_TRACEPOINT] = { "trace", WHO_AND_WHEN | FIELD_TRACE },
	[KIND_RAW] = { "raw", WHO_AND_WHEN | FIELD_PERIOD | WHERE | MEMORY_ACCESS },
	[KIND_BREAKPOINT] = { "break", WHO_AND_WHEN | FIELD_PERIOD | WHERE },
	[KIND_OTHER] = { "other", WHO_AND_WHEN | FIELD_PERIOD | WHERE },
};

static enum event_kind kind_of(const struct event_attr *attr)
{
	static const enum event_kind by_type[] = {
		[PERF_TYPE_HARDWARE] = KIND_HARDWARE,
		[PERF_TYPE_SOFTWARE] = KIND_SOFTWARE,
		[PERF_TYPE_TRACEPOINT] = KIND_TRACEPOINT,
		[PERF_TYPE_HW_CACHE] = KIND_HARDWARE,
		[PERF_TYPE_RAW] = KIND_RAW,
		[PERF_TYPE_BREAKPOINT] = KIND_BREAKPOINT,
	};
	return attr->type < ARRAY_SIZE(by_type) ? by_type[attr->type] : KIND_OTHER;
}

static struct error *parse_field(const char *name, field_set *field)
{
	struct suggestion suggestion = { .typed = name };
	for (size_t i = 0; i < ARRAY_SIZE(field_names); i++) {
		*field = field_names[i].field;
		if (strcasecmp(name, field_names[i].name) == 0)
			return *field ? NULL : error_new("the field '%s' is not implemented", name);
		suggestion_consider(&suggestion, field_names[i].name);
	}
	return suggestion_error(&suggestion, "field");
}

static struct error *parse_kind(char *name, enum event_kind *kind)
{
	struct suggestion suggestion = { .typed = text_trim(name) };
	for (*kind = 0; *kind < KIND_COUNT; (*kind)++) {
		if (strcasecmp(suggestion.typed, kinds[*kind].prefix) == 0)
			return NULL;
		suggestion_consider(&suggestion, kinds[*kind].prefix);
	}
	return suggestion_error(&suggestion, "kind of event");
}

static struct error *parse_change(const char *list, struct field_change *change)
{
	CLEANUP(string_vector_deinit) string_vector words = { 0 };
	text_split(list, ",", &words);
	size_t signs = 0;
	vector_for_each(word, &words) {
		bool removes = **word == '-', has_sign = removes || **word == '+';
		field_set field;
		TRY(parse_field(text_trim(*word + has_sign), &field));
		change->added = removes ? change->added & ~field : change->added | field;
		change->removed = removes ? change->removed | field : change->removed & ~field;
		signs += has_sign;
	}
	if (signs && signs != words.count)
		return error_new("either list the fields, or give each a + or a -, but not both");
	change->replaces = !signs;
	return NULL;
}

struct error *field_request_option(void *target, const char *value, bool negated)
{
	struct field_request *request = target;
	const char *colon = strchr(value, ':');
	enum event_kind only = KIND_COUNT;
	if (colon) {
		auto_free char *prefix = xstrndup(value, colon - value);
		TRY(parse_kind(prefix, &only));
	}
	struct field_change change = { 0 };
	TRY(parse_change(colon ? colon + 1 : value, &change));
	if (!colon && change.replaces && !change.added)
		return error_new("no field is named; to hide one kind of event, name it, as in 'trace:'");

	for (enum event_kind kind = 0; kind < KIND_COUNT; kind++) {
		struct field_change *so_far = &request->kinds[kind];
		if (colon && kind != only)
			continue;
		if (change.replaces)
			*so_far = change;
		so_far->added = (so_far->added & ~change.removed) | change.added;
		so_far->removed = (so_far->removed & ~change.added) | change.removed;
	}
	return NULL;
}

bool field_request_names(const struct field_request *request, field_set field)
{
	for (enum event_kind kind = 0; kind < KIND_COUNT; kind++)
		if (request->kinds[kind].added & field)
			return true;
	return false;
}

static bool is_software(const struct event_attr *attr, uint64_t config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

static struct error *drop_unrecorded(const struct event *event, field_set required, field_set *fields)
{
	const struct event_attr *attr = &event->attr;
	if (attr->freq && !(attr->sample_type & (PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ)))
		*fields &= ~(field_set)FIELD_PERIOD;
	for (const struct field_name *name = field_names; name < field_names + ARRAY_SIZE(field_names); name++) {
		if (!(*fields & name->field) || !name->sample_types || (attr->sample_type & name->sample_types))
			continue;
		if (required & name->field) {
			struct error *error = error_new(
				"Samples for '%s' event do not have %s attribute set. Cannot print '%s' field.",
				event->name, name->attribute, name->name);
			error->number = ENODATA;
			return error;
		}
		*fields &= ~name->field;
	}
	return NULL;
}

struct error *fields_for_event(const struct field_request *request, const struct session *session,
			       const struct event *event, bool with_stack, field_set *fields)
{
	const struct event_attr *attr = &event->attr;
	enum event_kind kind = kind_of(attr);
	const struct field_change *change = &request->kinds[kind];
	bool changed = change->replaces || change->added || change->removed;
	field_set defaults = change->replaces ? 0 : kinds[kind].defaults | (with_stack ? WHERE : 0);
	if (event_is_branches(attr) && !changed)
		defaults |= FIELD_ADDR;
	*fields = (defaults | change->added) & ~change->removed;

	if (kind != KIND_TRACEPOINT)
		*fields &= ~(field_set)FIELD_TRACE;
	if (!is_software(attr, PERF_COUNT_SW_BPF_OUTPUT))
		*fields &= ~(field_set)FIELD_BPF_OUTPUT;
	if (!event_is_branches(attr))
		*fields &= ~FIELD_CALLINDENT;
	if (*fields & FIELD_DSOFF)
		*fields |= FIELD_DSO;
	if (change->added & FIELD_SYMOFF)
		*fields |= FIELD_SYM;
	if (change->added & FIELD_SRCLINE)
		*fields |= FIELD_IP;

	bool has_samples = !is_software(attr, PERF_COUNT_SW_DUMMY) && !aux_is_carrier(session, event);
	return drop_unrecorded(event, has_samples ? change->added : 0, fields);
}
