/*
 * The syntax of -e:
 *
 *	list:   item, item, ...
 *	item:   event | [NAME]{list}[:modifiers]
 *	event:  NAME[:modifiers] | NAME/terms/[modifiers] | mem:ADDRESS[/LENGTH][:access][:modifiers]
 *
 * A NAME is a generic, cache or raw event, a PMU, an event of any PMU, SYSTEM:TRACEPOINT, or a name of libpfm4.
 */
#include <ctype.h>
#include <linux/hw_breakpoint.h>

#include "util/live/event_names.h"
#include "util/live/event_terms.h"
#include "util/tracepoint/tracefs.h"

struct parser {
	event_list *events;
	pmu_vector pmus; /* read on first need */
	/* Where the cores are of several kinds, an item with generic hardware events is parsed once for each. */
	const struct pmu *core;
	bool used_core;
};

/* One event, cut into its parts. */
struct event_text {
	const char *whole;
	char *name;
	const char *terms; /* NULL without slashes */
	const char *modifiers;
};

static const pmu_vector *all_pmus(struct parser *parser)
{
	if (!parser->pmus.count)
		pmus_find("*", &parser->pmus);
	return &parser->pmus;
}

/* The core PMU after this one, or the first. NULL at the end, and on a machine with one kind of core. */
static const struct pmu *next_hybrid_core(struct parser *parser, const struct pmu *previous)
{
	const struct pmu *next = NULL;
	size_t count = 0;
	vector_for_each(pmu, all_pmus(parser)) {
		if (!pmu->is_core || !pmu->cpus.count)
			continue;
		count++;
		if (!next && (!previous || pmu > previous))
			next = pmu;
	}
	return count > 1 ? next : NULL;
}

static void bind_to_pmu(struct live_event *event, const struct pmu *pmu)
{
	event->pmu = xstrdup(pmu->name);
	event->uncore = pmu->is_uncore;
	if (!event->cpus.count)
		vector_append(&event->cpus, pmu->cpus.items, pmu->cpus.count);
}

static struct error *finish_event(struct live_event *event, const struct pmu *pmu, const struct event_text *text)
{
	TRY(event_apply_terms(event, pmu, text->terms ?: ""));
	if (pmu)
		bind_to_pmu(event, pmu);
	return event_apply_modifiers(event, text->modifiers);
}

static struct error *add_core_event(struct parser *parser, const struct event_text *text, uint32_t type,
				    uint64_t config)
{
	if (!parser->core && !(parser->core = next_hybrid_core(parser, NULL)))
		return finish_event(event_list_add(parser->events, text->whole, type, config), NULL, text);
	const struct pmu *core = parser->core;
	parser->used_core = true;
	auto_free char *name = xasprintf("%s/%s%s%s/%s", core->name, text->name, text->terms ? "," : "",
					 text->terms ?: "", text->modifiers);
	struct live_event *event =
		type == PERF_TYPE_RAW ? event_list_add(parser->events, name, core->type, config)
				      : event_list_add(parser->events, name, type, (uint64_t)core->type << 32 | config);
	return finish_event(event, core, text);
}

static struct error *add_generic(struct parser *parser, const struct event_text *text,
				 const struct generic_event *generic)
{
	if (generic->type == PERF_TYPE_HARDWARE)
		return add_core_event(parser, text, generic->type, generic->config);
	struct live_event *event = event_list_add(parser->events, text->whole, generic->type, generic->config);
	event->tool = generic->tool;
	return finish_event(event, NULL, text);
}

/* Adds the event on each of the PMUs; or, given the name of an event, on each that has it. */
static struct error *add_on_pmus(struct parser *parser, const struct event_text *text, const pmu_vector *pmus,
				 const char *named_event)
{
	size_t first = parser->events->count;
	vector_for_each(pmu, pmus) {
		auto_free char *definition = named_event ? pmu_event_text(pmu, named_event, "") : NULL;
		if (named_event && !definition)
			continue;
		auto_free char *terms = xasprintf("%s,%s", named_event ?: "", text->terms ?: "");
		struct live_event *event = event_list_add(parser->events, text->whole, pmu->type, 0);
		event->is_twin = parser->events->count > first + 1;
		TRY(finish_event(event, pmu, &(struct event_text){ .terms = terms, .modifiers = text->modifiers }));
	}
	return NULL;
}

static struct error *add_tracepoints(struct parser *parser, const struct event_text *text)
{
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	TRY(tracefs_list(text->name, &names));
	vector_for_each(tracepoint, &names) {
		uint64_t id;
		TRY(tracefs_id(*tracepoint, &id));
		auto_free char *name = xasprintf("%s%s", *tracepoint, text->whole + strlen(text->name));
		struct live_event *event = event_list_add(parser->events, name, PERF_TYPE_TRACEPOINT, id);
		event->tracepoint = take_pointer(*tracepoint);
		TRY(finish_event(event, NULL, text));
	}
	return NULL;
}

static struct error *unknown_event(struct parser *parser, const struct event_text *text)
{
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	struct suggestion suggestion = { .typed = text->name };
	const struct generic_event *generic;
	for (size_t i = 0; (generic = generic_event_at(i)); i++) {
		suggestion_consider(&suggestion, generic->name);
		suggestion_consider(&suggestion, generic->alias ?: generic->name);
	}
	vector_for_each(pmu, all_pmus(parser)) {
		pmu_event_names(pmu, &names);
		if (text->terms)
			suggestion_consider(&suggestion, pmu->name);
	}
	if (strchr(text->name, ':'))
		error_discard(tracefs_list("*:*", &names));
	vector_for_each(name, &names)
		suggestion_consider(&suggestion, *name);
	if (suggestion.best)
		return suggestion_error(&suggestion, "event");
	if (text_after(text->name, "sdt_") || text_after(text->name, "probe"))
		return error_new("unknown event '%s'\n'perf probe' must add it first", text->name);
	return error_new("unknown event%s '%s'\n'perf list' shows this machine's events", text->terms ? " or PMU" : "",
			 text->name);
}

/* The names that take a search, from the cheapest to the dearest. */
static struct error *add_searched(struct parser *parser, const struct event_text *text)
{
	size_t first = parser->events->count;
	struct error *no_tracefs = NULL;
	if (strchr(text->name, ':')) {
		no_tracefs = strstr(text->name, "::") ? NULL : add_tracepoints(parser, text);
	} else {
		CLEANUP(pmus_deinit) pmu_vector pmus = { 0 };
		if (text->terms)
			pmus_find(text->name, &pmus);
		TRY(pmus.count ? add_on_pmus(parser, text, &pmus, NULL)
			       : add_on_pmus(parser, text, all_pmus(parser), text->name));
	}
	if (parser->events->count > first)
		return no_tracefs;

	struct event_attr attr;
	if (!model_event_parse(text->name, &attr))
		return no_tracefs ?: unknown_event(parser, text);
	error_free(no_tracefs);
	struct live_event *event = event_list_add(parser->events, text->whole, 0, 0);
	event->attr = attr;
	const struct pmu *owner = NULL;
	vector_for_each(pmu, all_pmus(parser))
		if (pmu->type == attr.type && pmu->cpus.count)
			owner = pmu;
	return finish_event(event, owner, text);
}

static struct error *add_named(struct parser *parser, const struct event_text *text)
{
	const struct generic_event *generic = generic_event_find(text->name);
	uint64_t config;
	if (generic)
		return add_generic(parser, text, generic);
	if (raw_event_parse(text->name, &config))
		return add_core_event(parser, text, PERF_TYPE_RAW, config);
	if (cache_event_parse(text->name, &config))
		return add_core_event(parser, text, PERF_TYPE_HW_CACHE, config);
	return add_searched(parser, text);
}

static struct error *add_breakpoint(struct parser *parser, const struct event_text *text)
{
	char *rest = text->name + strlen("mem:");
	char *length = strsep(&rest, ":");
	const char *address = strsep(&length, "/"), *access = rest ?: "rw";
	struct live_event *event = event_list_add(parser->events, text->whole, PERF_TYPE_BREAKPOINT, 0);
	struct event_attr *attr = &event->attr;
	attr->sample_period = 1;
	if (!text_to_u64(address, &attr->bp_addr))
		return error_new("'%s' is not an address", address);
	if (!*access || access[strspn(access, "rwx")])
		return error_new("'%s' is not a kind of access: use r, w, rw or x", access);
	attr->bp_type = (strchr(access, 'r') ? HW_BREAKPOINT_R : 0) | (strchr(access, 'w') ? HW_BREAKPOINT_W : 0) |
			(strchr(access, 'x') ? HW_BREAKPOINT_X : 0);
	attr->bp_len = HW_BREAKPOINT_LEN_4;
#ifdef __x86_64__
	if (attr->bp_type == HW_BREAKPOINT_X)
		attr->bp_len = sizeof(long);
#endif
	if (length && !text_to_u64(length, &attr->bp_len))
		return error_new("'%s' is not a length", length);
	return finish_event(event, NULL, text);
}

/* The slash in mem:0x1000/8 opens no terms. */
static bool is_breakpoint_length(const char *event, const char *slash)
{
	return text_after(event + strspn(event, " \t\r\n"), "mem:") && isdigit((unsigned char)slash[1]);
}

static struct error *parse_event(struct parser *parser, const char *whole)
{
	auto_free char *copy = xstrdup(whole);
	/* An SDT event may be marked with a percent sign. */
	struct event_text text = { .whole = whole + (*whole == '%'), .name = copy + (*whole == '%'), .modifiers = "" };
	char *open = strchr(copy, '/'), *close = strrchr(copy, '/'), *colon = strrchr(copy, ':');
	if (open && is_breakpoint_length(copy, open))
		open = strchr(open + 1, '/');
	if (open) {
		if (open == close)
			return error_new("the terms of '%s' lack their closing slash", whole);
		*open = *close = '\0';
		text.terms = open + 1;
		text.modifiers = close + 1 + (close[1] == ':');
	} else if (colon) {
		*colon = '\0';
		if (!colon[1] || is_modifiers(colon + 1) || generic_event_find(text.name))
			text.modifiers = colon + 1;
		else
			*colon = ':';
	}
	size_t first = parser->events->count;
	struct error *error = text_after(text.name, "mem:") ? add_breakpoint(parser, &text) : add_named(parser, &text);
	return parser->events->count > first ? error_wrap(error, "%s", whole) : error;
}

struct error *event_text_split(const char *text, string_vector *items)
{
	bool in_group = false, in_terms = false, quoted = false;
	for (const char *start = text, *next = text;; next++) {
		if (!*next || (*next == ',' && !in_group && !in_terms)) {
			auto_free char *item = xstrndup(start, next - start);
			if (*text_trim(item))
				vector_push(items, xstrdup(text_trim(item)));
			if (!*next)
				return items->count ? NULL : error_new("'%s' names no event", text);
			start = next + 1;
		} else if (in_terms && *next == '\'') {
			quoted = !quoted;
		} else if (*next == '/' && !quoted && !in_group) {
			in_terms = !in_terms && !is_breakpoint_length(start, next);
		} else if (!in_terms && (*next == '{' || *next == '}')) {
			if (in_group == (*next == '{'))
				return error_new("the braces of '%s' do not match, or are nested", text);
			in_group = !in_group;
		}
	}
}

static struct error *parse_group(struct parser *parser, const char *item)
{
	const char *open = strchr(item, '{'), *close = strrchr(item, '}');
	if (!close || close < open || (close[1] && close[1] != ':'))
		return error_new("the group '%s' must end in } or in }:MODIFIERS", item);
	auto_free char *inside = xstrndup(open + 1, close - open - 1);
	CLEANUP(string_vector_deinit) string_vector members = { 0 };
	TRY(event_text_split(inside, &members));
	size_t first = parser->events->count;
	vector_for_each(member, &members)
		TRY(parse_event(parser, *member));

	struct live_event *leader = parser->events->items[first];
	leader->group_name = open > item ? xstrndup(item, open - item) : NULL;
	for (size_t i = first; i < parser->events->count; i++) {
		struct live_event *event = parser->events->items[i];
		/* The kernel cannot group the counters of two boxes. */
		bool apart = event->uncore && (!leader->pmu || !text_equal(event->pmu, leader->pmu));
		event->leader = apart ? event : leader;
		event->grouped = !apart;
		TRY(error_wrap(event_apply_modifiers(event, close[1] ? close + 2 : ""), "%s", item));
	}
	return NULL;
}

static struct error *parse_item(struct parser *parser, const char *item)
{
	bool is_group = item[strcspn(item, "{/")] == '{';
	parser->core = NULL;
	parser->used_core = false;
	do
		TRY(is_group ? parse_group(parser, item) : parse_event(parser, item));
	while (parser->used_core && (parser->core = next_hybrid_core(parser, parser->core)));
	return NULL;
}

struct error *event_list_parse(event_list *events, const char *text)
{
	CLEANUP(string_vector_deinit) string_vector items = { 0 };
	struct parser parser = { events };
	size_t first = events->count;
	struct error *error = event_text_split(text, &items);
	for (size_t i = 0; !error && i < items.count; i++)
		error = parse_item(&parser, items.items[i]);
	if (error)
		event_list_truncate(events, first);
	pmus_deinit(&parser.pmus);
	return error;
}
