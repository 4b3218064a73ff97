#include "util/live/event_terms.h"

#include <inttypes.h>

#include "util/live/event_names.h"

enum common_term {
	TERM_NAME,
	TERM_CALL_GRAPH,
	TERM_BRANCH_TYPE,
	TERM_CPU,
	TERM_PERIOD,
	TERM_FREQ,
	TERM_TIME,
	TERM_STACK_SIZE,
	TERM_MAX_STACK,
	TERM_INHERIT,
	TERM_NO_INHERIT,
	TERM_NO_OVERWRITE,
	TERM_FIRST_UNSUPPORTED,
};

static const char *const common_terms[] = {
	"name",	      "call-graph",	 "branch_type", "cpu",		"period",    "freq", "time",	"stack-size",
	"max-stack",  "inherit",	 "no-inherit",	"no-overwrite", "overwrite", "nr",   "percore", "aux-output",
	"aux-action", "aux-sample-size", "metric-id",
};

/* One NAME=VALUE. Without a value it counts as 1. */
struct term {
	const char *name, *text;
	uint64_t number;
	bool is_number;
};

/* The terms of one event, as they are applied. */
struct term_context {
	struct live_event *event;
	const struct pmu *pmu;
	string_vector needed; /* those that a named event leaves to the user, as NAME=? */
	bool in_named_event;
};

static struct error *apply_list(struct term_context *context, const char *terms);

bool raw_event_parse(const char *text, uint64_t *config)
{
	const char *digits = text_after(text, "r0x") ?: text_after(text, "r");
	auto_free char *number = xasprintf("0x%s", digits ?: "");
	return digits && *digits && text_to_u64(number, config);
}

static void set_text(char **member, const char *text)
{
	free(*member);
	*member = xstrdup(text);
}

static struct error *check_range(const struct term *term, uint64_t least, uint64_t most)
{
	if (term->is_number && term->number >= least && term->number <= most)
		return NULL;
	return error_new("%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'", term->name, least, most,
			 term->text);
}

static struct error *apply_common(struct live_event *event, enum common_term kind, const struct term *term)
{
	if (kind <= TERM_CPU && (!term->text || !*term->text))
		return error_new("%s needs a value", term->name);
	switch (kind) {
	case TERM_NAME:
		set_text(&event->name, term->text);
		return NULL;
	case TERM_CALL_GRAPH:
		set_text(&event->call_graph, term->text);
		return NULL;
	case TERM_BRANCH_TYPE:
		set_text(&event->branch_filter, term->text);
		return NULL;
	case TERM_CPU:
		return text_to_int_list(term->text, LARGEST_CPU, &event->cpus);
	case TERM_PERIOD:
	case TERM_FREQ:
		event->attr.freq = kind == TERM_FREQ;
		event->attr.sample_period = term->number;
		return check_range(term, 1, INT64_MAX);
	case TERM_TIME:
		event->time = term->number ? CHOICE_YES : CHOICE_NO;
		return check_range(term, 0, 1);
	case TERM_STACK_SIZE:
		event->stack_size = (uint32_t)term->number;
		return check_range(term, 8, 65528);
	case TERM_MAX_STACK:
		event->attr.sample_max_stack = (uint16_t)term->number;
		return check_range(term, 1, UINT16_MAX);
	case TERM_INHERIT:
	case TERM_NO_INHERIT:
		event->inherit = (kind == TERM_INHERIT) == !!term->number ? CHOICE_YES : CHOICE_NO;
		return check_range(term, 0, 1);
	case TERM_NO_OVERWRITE:
		return NULL;
	default:
		return error_new("the term '%s' is not implemented", term->name);
	}
}

static struct error *apply_named_event(struct term_context *context, const char *name, const char *terms)
{
	struct live_event *event = context->event;
	auto_free char *scale = pmu_event_text(context->pmu, name, ".scale");
	if (scale && !text_to_double(scale, &event->scale))
		return error_new("the scale of %s, '%s', is not a number", name, scale);
	free(event->unit);
	event->unit = pmu_event_text(context->pmu, name, ".unit");
	context->in_named_event = true;
	struct error *error = apply_list(context, terms);
	context->in_named_event = false;
	return error;
}

/* A core PMU also takes the generic and raw events, as in cpu_atom/cycles/. */
static bool apply_core_event(struct event_attr *attr, const struct pmu *pmu, const char *name)
{
	const struct generic_event *generic = generic_event_find(name);
	uint64_t config, owner = pmu->cpus.count ? (uint64_t)pmu->type << 32 : 0;
	if (raw_event_parse(name, &config)) {
		attr->config = config;
	} else if (generic && !generic->tool && generic->type == pmu->type) {
		attr->config = generic->config;
	} else if (pmu->is_core && generic && generic->type == PERF_TYPE_HARDWARE) {
		attr->type = PERF_TYPE_HARDWARE;
		attr->config = owner | generic->config;
	} else if (pmu->is_core && cache_event_parse(name, &config)) {
		attr->type = PERF_TYPE_HW_CACHE;
		attr->config = owner | config;
	} else {
		return false;
	}
	return true;
}

static struct error *unknown_term(const struct pmu *pmu, const char *name)
{
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	if (pmu) {
		pmu_term_names(pmu, &names);
		pmu_event_names(pmu, &names);
	}
	struct suggestion suggestion = { .typed = name };
	for (size_t i = 0; i < TERM_FIRST_UNSUPPORTED; i++)
		suggestion_consider(&suggestion, common_terms[i]);
	vector_for_each(candidate, &names)
		suggestion_consider(&suggestion, *candidate);
	return suggestion_error(&suggestion, "term");
}

static struct error *apply_term(struct term_context *context, const struct term *term)
{
	struct live_event *event = context->event;
	if (term->name[0] == '@') {
		set_text(&event->sink, term->name + 1);
		return NULL;
	}
	for (size_t kind = 0; kind < ARRAY_SIZE(common_terms); kind++)
		if (text_equal(common_terms[kind], term->name))
			return apply_common(event, kind, term);

	struct pmu_format format;
	bool is_field = pmu_format(context->pmu, term->name, &format);
	if (is_field && context->in_named_event && term->text && text_equal(term->text, "?")) {
		vector_push(&context->needed, xstrdup(term->name));
		return NULL;
	}
	/* A named event is given alone or as event=NAME. */
	const char *name = !term->text && !is_field ? term->name : NULL;
	if (!term->is_number && text_equal(term->name, "event"))
		name = term->text;
	if (name && context->pmu && !context->in_named_event) {
		auto_free char *terms = pmu_event_text(context->pmu, name, "");
		if (terms)
			return apply_named_event(context, name, terms);
		return apply_core_event(&event->attr, context->pmu, name) ? NULL : unknown_term(context->pmu, name);
	}
	if (!is_field)
		return unknown_term(context->pmu, term->name);
	TRY(check_range(term, 0, pmu_format_largest(&format)));
	pmu_format_set(&format, &event->attr, term->number);
	vector_push(&event->terms, xstrdup(term->name));
	return NULL;
}

/* Cuts the next term off a list. A value in single quotes may hold commas. */
static struct term take_term(char **rest)
{
	char *start = *rest, *end = start;
	for (bool quoted = false; *end && (quoted || *end != ','); end++)
		quoted ^= *end == '\'';
	*rest = *end ? end + 1 : NULL;
	*end = '\0';

	struct term term = { .name = text_trim(strsep(&start, "=")), .number = 1, .is_number = true };
	if (start) {
		char *text = text_trim(start);
		size_t length = strlen(text);
		if (length > 1 && text[0] == '\'' && text[length - 1] == '\'') {
			text[length - 1] = '\0';
			text++;
		}
		term.text = text;
		term.is_number = text_to_u64(text, &term.number);
	}
	return term;
}

static struct error *apply_list(struct term_context *context, const char *terms)
{
	auto_free char *copy = xstrdup(terms);
	for (char *rest = copy; rest;) {
		struct term term = take_term(&rest);
		if (*term.name || term.text)
			TRY(apply_term(context, &term));
	}
	return NULL;
}

struct error *event_apply_terms(struct live_event *event, const struct pmu *pmu, const char *terms)
{
	struct term_context context = { event, pmu };
	struct error *error = apply_list(&context, terms);
	vector_for_each(needed, &context.needed) {
		bool given = false;
		vector_for_each(name, &event->terms)
			given |= text_equal(*name, *needed);
		if (!given && !error)
			error = error_new("it needs a value for '%s'", *needed);
	}
	string_vector_deinit(&context.needed);
	return error;
}

bool is_modifiers(const char *text)
{
	return *text && !text[strspn(text, "ukhIGHpPSDWebRX")];
}

static void apply_privileges(struct live_event *event, const char *modifiers)
{
	struct event_attr *attr = &event->attr;
	if (strpbrk(modifiers, "ukh")) {
		if (!event->has_privileges)
			attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = true;
		event->has_privileges = true;
		attr->exclude_user &= !strchr(modifiers, 'u');
		attr->exclude_kernel &= !strchr(modifiers, 'k');
		attr->exclude_hv &= !strchr(modifiers, 'h');
	}
	if (strpbrk(modifiers, "GH")) {
		attr->exclude_guest = !strchr(modifiers, 'G');
		attr->exclude_host = !strchr(modifiers, 'H');
	}
}

struct error *event_apply_modifiers(struct live_event *event, const char *modifiers)
{
	struct event_attr *attr = &event->attr;
	unsigned precision = attr->precise_ip;
	for (const char *letter = modifiers; *letter; letter++) {
		if (!is_modifiers((char[]){ *letter, '\0' }))
			return error_new("'%c' is not a modifier: they are u, k, h, G, H, I, p, P, S, D, W and e",
					 *letter);
		if (strchr("bRX", *letter))
			return error_new("the modifier '%c' is not implemented", *letter);
		precision += *letter == 'p';
		event->most_precise |= *letter == 'P';
		event->sample_read |= *letter == 'S';
		event->weak_group |= *letter == 'W';
		attr->exclude_idle |= *letter == 'I';
		/* The kernel takes these two only from a group's leader. */
		attr->pinned |= *letter == 'D' && event->leader == event;
		attr->exclusive |= *letter == 'e' && event->leader == event;
	}
	if (precision > 3 && !event->most_precise)
		return error_new("the modifier p may be given three times at most");
	attr->precise_ip = event->most_precise ? 3 : precision;
	/* Most CPUs cannot take precise samples inside a guest. */
	attr->exclude_guest |=
		attr->precise_ip && !attr->exclude_host && attr->type != PERF_TYPE_SOFTWARE && !event->pmu;
	apply_privileges(event, modifiers);
	return NULL;
}
