/* Turns a definition into events: finds its sites, fetches its arguments at each, and groups those that agree. */
#include "util/probe/define.h"

#include <inttypes.h>

#include "util/base/text.h"
#include "util/elf/demangle.h"
#include "util/probe/fetch.h"
#include "util/probe/source.h"

struct definition {
	struct probe_set *set;
	struct target *target;
	const struct probe_spec *spec;
	size_t first_event;
	VECTOR(const char *) shapes; /* of its events: the function, and the fields with their types */
	struct interner warnings;    /* each is given once, however many sites it applies to */
	VECTOR(struct gap) gaps;     /* by argument */
};

/* Where a named argument cannot be fetched. */
struct gap {
	size_t count;
	const struct site *first;
	const char *reason;
};

static void definition_deinit(struct definition *definition)
{
	vector_deinit(&definition->shapes);
	vector_deinit(&definition->gaps);
	interner_deinit(&definition->warnings);
}

static void warn_once(struct definition *definition, const char *key, const char *text)
{
	size_t known = definition->warnings.keys.count;
	if (interner_add(&definition->warnings, key, strlen(key)) == known)
		log_warning("%s", text);
}

/* --- The fields at one site --- */

/* A field or a reason for each argument, with $params and $vars expanded. */
struct fetched {
	field_vector fields;
	int_vector arguments; /* for each field, the argument that names it, or -1 */
};

static void fetched_deinit(struct fetched *fetched)
{
	vector_deinit(&fetched->fields);
	vector_deinit(&fetched->arguments);
}

static bool is_wildcard(const struct probe_argument *argument)
{
	return argument->kind == ARGUMENT_ALL_PARAMETERS || argument->kind == ARGUMENT_ALL_VARIABLES;
}

static struct error *fetch_wildcard(struct scope *scope, const struct probe_argument *argument, field_vector *fields)
{
	TRY(scope_check(scope));
	vector_for_each(variable, &scope->variables)
		if (variable->variable.scope == VARIABLE_PARAMETER ||
		    (variable->variable.scope == VARIABLE_LOCAL && argument->kind == ARGUMENT_ALL_VARIABLES))
			vector_push(fields, fetch_variable(scope, variable));
	return NULL;
}

static struct error *fetch_all(struct scope *scope, const struct probe_spec *spec, struct fetched *fetched)
{
	fetched->fields.count = fetched->arguments.count = 0;
	if (scope->site->operands && !spec->argument_count)
		fetch_marker_operands(scope->target, scope->site, &fetched->fields);
	for (size_t i = 0; i <= spec->argument_count; i++) {
		while (fetched->arguments.count < fetched->fields.count)
			vector_push(&fetched->arguments, -1);
		if (i == spec->argument_count)
			break;
		const struct probe_argument *argument = &spec->arguments[i];
		if (is_wildcard(argument)) {
			TRY(fetch_wildcard(scope, argument, &fetched->fields));
			continue;
		}
		struct error *error = fetch_argument(scope, argument, vector_add(&fetched->fields));
		/* An unknown variable is named in its message. */
		TRY(error && error->number != ENOENT ? error_wrap(error, "%s", argument->expression) : error);
		vector_push(&fetched->arguments, (int)i);
	}
	return NULL;
}

static bool needs_prologue(const struct fetched *fetched)
{
	vector_for_each(field, &fetched->fields)
		if (field->missing == scope_in_prologue)
			return true;
	return false;
}

/* Unoptimised code describes its parameters only where the prologue puts them, so the site can move there. */
static struct error *fetch_at(struct definition *definition, struct site *site, struct fetched *fetched)
{
	const struct probe_spec *spec = definition->spec;
	const struct probe_point *point = &spec->point;
	CLEANUP(scope_deinit) struct scope scope = { definition->target, site };
	if (probe_spec_needs_variables(spec))
		scope_init(&scope, definition->target, site, point->is_return);
	TRY(fetch_all(&scope, spec, fetched));
	if (!needs_prologue(fetched) || point->is_return || point->is_address || point->offset)
		return NULL;
	uint64_t body = scope_body_start(&scope);
	if (body <= site->point.address)
		return NULL;
	log_verbose("%s: moving past the prologue, to %#" PRIx64, point->text, body);
	site->point = (struct code_point){ body, LAST_VIEW };
	return fetch_all(&scope, spec, fetched);
}

/* --- What the kernel cannot do --- */

static struct error *check_support(struct target *target, const struct probe_point *point, const struct field *field)
{
	static const struct {
		const char *in_field, *in_readme, *what;
	} features[] = {
		{ "ustring", "ustring", "the type ustring (Linux 5.3)" },
		{ "symstr", "symstr", "the type symstr (Linux 6.2)" },
		{ ":symbol", "symbol,", "the type symbol (Linux 4.20)" },
		{ ":char", "char, string", "the type char (Linux 6.3)" },
		{ ":%p", "%pd/%pD", "the types %pd and %pD (Linux 6.10)" },
		{ ":x", "x8/16/32/64", "hexadecimal types (Linux 4.9)" },
		{ "[", "<array-size>", "arrays (Linux 4.20)" },
		{ "+u", "[u]<offset>", "reads of user memory (Linux 5.3)" },
		{ "\\", "imm-value", "constants (Linux 5.4)" },
		{ "$arg", "$arg<N>", "$argN (Linux 4.20)" },
	};
	enum {
		LONGEST_ARGUMENT = 63
	};
	auto_free char *text = xasprintf("%s%s%s", field->fetch, field->type ? ":" : "", field->type ?: "");
	const char *name = field->name ?: field->fetch;
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		if (strstr(text, features[i].in_field) && !target_kernel_supports(target, features[i].in_readme))
			return probe_error(EOPNOTSUPP, "%s: this kernel's probes lack %s", name, features[i].what);
	if (strstr(text, "$arg") && target->kind == TARGET_USER)
		return probe_error(EOPNOTSUPP, "%s: only kernel probes have $argN: name the parameter or its register",
				   name);
	if (strstr(text, "$arg") && point->is_return && !target_kernel_supports(target, "return probes support"))
		return probe_error(EOPNOTSUPP, "%s: this kernel's return probes cannot read arguments (Linux 6.9)",
				   name);
	if (strlen(text) > LONGEST_ARGUMENT)
		return probe_error(E2BIG, "%s: it takes %zu characters to fetch, and the kernel allows %d", name,
				   strlen(text), LONGEST_ARGUMENT);
	return NULL;
}

static bool can_fetch_at(struct definition *definition, const struct site *site, const struct probe_argument *argument)
{
	CLEANUP(scope_deinit) struct scope scope;
	struct field field;
	scope_init(&scope, definition->target, site, false);
	return !error_discard(fetch_argument(&scope, argument, &field)) && field.fetch;
}

/* The lines of the site's function at whose every start an argument can be fetched. */
static void find_lines_with(struct definition *definition, const struct site *site,
			    const struct probe_argument *argument, int_vector *numbers)
{
	auto_vector site_vector others = { 0 };
	CLEANUP(intmap_deinit) struct intmap lacking = { 0 };
	sites_around(definition->target, site, &others);
	vector_for_each(other, &others)
		if (!can_fetch_at(definition, other, argument))
			intmap_put(&lacking, other->line);
	vector_for_each(other, &others) {
		/* Line 0 means the entry, and not the later code that a table can give to that line. */
		int number = site_line_number(other, &definition->spec->point);
		if (number > 0 && !intmap_find(&lacking, other->line))
			vector_push(numbers, number);
	}
}

static struct error *refuse_gap(struct definition *definition, const struct gap *gap, size_t site_count)
{
	const struct probe_point *point = &definition->spec->point;
	const struct probe_argument *argument = &definition->spec->arguments[gap - definition->gaps.items];
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	const char *symbol = gap->first->symbol ? gap->first->symbol->name : gap->first->function;
	auto_free char *plain = demangle(symbol);
	outbuf_printf(&text, "cannot read '%s' at %s", argument->expression, point->text);
	if (gap->count < site_count)
		outbuf_printf(&text, " in %zu of its %zu places, such as in %s", gap->count, site_count,
			      plain ?: symbol);
	outbuf_printf(&text, ": it is %s", gap->reason);
	auto_vector int_vector numbers = { 0 };
	find_lines_with(definition, gap->first, argument, &numbers);
	struct site entry = *gap->first;
	entry.point = entry.instance.entry;
	if (!numbers.count && site_has_debug_data(&entry) && can_fetch_at(definition, &entry, argument)) {
		outbuf_printf(&text, "\nIt can be read at the entry of %s.", entry.function);
	} else if (numbers.count) {
		outbuf_string(&text, "\nIt can be read at ");
		append_nearest_lines(&text, numbers.items, numbers.count, point->line);
		outbuf_printf(&text, " of %s.", point->file && !point->function ? point->file : gap->first->function);
	} else if (site_has_debug_data(gap->first) && !point->is_return && !strchr(gap->reason, '(')) {
		outbuf_string(&text, "\nNo other line of this copy of the function has it either.");
	}
	if (gap->count < site_count)
		outbuf_string(&text, "\nWith --partial, those places get an event of their own without it.");
	return probe_error(ENOENT, "%s", outbuf_cstring(&text));
}

/* --- The stale-read trap --- */

static void warn_of_stale_read(struct definition *definition, const struct site *site,
			       const struct probe_argument *argument)
{
	struct target *target = definition->target;
	const struct probe_point *point = &definition->spec->point;
	const struct source_file *file = source_file_get(target, site->file);
	if (!source_line_stores(source_line(file, site->line), argument->expression))
		return;
	auto_vector site_vector others = { 0 };
	sites_around(target, site, &others);
	int line = site_line_number(site, point), next = INT_MAX;
	vector_for_each(other, &others)
		if (other->line > site->line)
			next = MIN(next, site_line_number(other, point));
	auto_free char *key = xasprintf("%d %s", line, argument->expression);
	auto_free char *advice = next == INT_MAX ? xstrdup("No later line of the function has code.")
						 : xasprintf("Probe line %d for the new one.", next);
	auto_free char *text =
		xasprintf("a probe fires before its line runs, so at line %d '%s' still has its old value\n%s", line,
			  argument->expression, advice);
	warn_once(definition, key, text);
}

/* --- Events --- */

static const char *default_group(const struct definition *definition, const struct site *site)
{
	const struct target *target = definition->target;
	struct arena *arena = &definition->set->arena;
	if (target->options->group)
		return arena_strdup(arena, target->options->group);
	if (target->kind != TARGET_USER)
		return "probe";
	const char *program = text_basename(target->name);
	auto_free char *name = site->provider ? xasprintf("sdt_%s", site->provider)
					      : xasprintf("probe_%.*s", (int)strcspn(program, ".-+ "), program);
	return probe_identifier(name, PROBE_MAX_EVENT_NAME, arena);
}

static const char *default_name(const struct definition *definition, const struct site *site)
{
	enum {
		ROOM_FOR_A_NUMBER = 4
	};
	const struct probe_point *point = &definition->spec->point;
	struct arena *arena = &definition->set->arena;
	const char *suffix = point->is_return		      ? "__return"
			     : point->function && point->line ? arena_printf(arena, "_L%d", point->line)
							      : "";
	size_t limit = PROBE_MAX_EVENT_NAME - ROOM_FOR_A_NUMBER - strlen(suffix);
	return arena_printf(arena, "%s%s", probe_identifier(site->function, limit, arena), suffix);
}

static const char *describe(const struct definition *definition, const struct fetched *fetched)
{
	const struct target *target = definition->target;
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	outbuf_string(&text, definition->spec->point.text);
	if (target->kind != TARGET_KERNEL)
		outbuf_printf(&text, " in %s", target->name);
	const char *separator = " with ";
	for (size_t i = 0; i < fetched->fields.count; i++) {
		const struct field *field = &fetched->fields.items[i];
		int index = fetched->arguments.items[i];
		const struct probe_argument *argument = index < 0 ? NULL : &definition->spec->arguments[index];
		if (!field->fetch)
			continue;
		outbuf_string(&text, separator);
		separator = " ";
		if (field->name && (!argument || !text_equal(field->name, argument->expression)))
			outbuf_printf(&text, "%s%s", field->name, argument ? "=" : "");
		if (argument)
			outbuf_printf(&text, "%s%s%s", argument->expression, argument->type ? ":" : "",
				      argument->type ?: "");
	}
	return arena_strdup(&definition->set->arena, outbuf_cstring(&text));
}

static struct probe_event *event_for(struct definition *definition, const struct site *site,
				     const struct fetched *fetched, const char *fields)
{
	struct probe_set *set = definition->set;
	const struct probe_spec *spec = definition->spec;
	const char *shape = arena_printf(&definition->target->arena, "%s%s%s", spec->event ? "" : site->provider ?: "",
					 spec->event ? "" : site->function, fields);
	if (target_kernel_supports(definition->target, "Create/append/"))
		vector_for_each(known, &definition->shapes)
			if (text_equal(*known, shape))
				return &set->events.items[definition->first_event + (known - definition->shapes.items)];
	vector_push(&definition->shapes, shape);
	vector_push(&set->events,
		    (struct probe_event){
			    spec->group ? arena_strdup(&set->arena, spec->group) : default_group(definition, site),
			    spec->event ? arena_strdup(&set->arena, spec->event) : default_name(definition, site),
			    describe(definition, fetched), .is_user = definition->target->kind == TARGET_USER,
			    .is_return = spec->point.is_return, .definition = definition->first_event });
	return vector_last(&set->events);
}

/* a->count and b->count would both be called `count`. */
static void make_names_distinct(field_vector *fields, struct arena *arena)
{
	vector_for_each(field, fields) {
		const char *wanted = field->name;
		int number = 0;
		for (const struct field *earlier = fields->items; wanted && earlier < field;) {
			if (earlier->name && text_equal(earlier->name, field->name)) {
				field->name =
					arena_printf(arena, "%.*s_%d", PROBE_MAX_FIELD_NAME - 4, wanted, ++number);
				earlier = fields->items;
			} else {
				earlier++;
			}
		}
	}
}

static void note_missing(struct definition *definition, const struct site *site, const struct field *field,
			 int argument)
{
	if (argument >= 0) {
		struct gap *gap = &definition->gaps.items[argument];
		if (!gap->count++)
			*gap = (struct gap){ 1, site, field->missing };
		if (!definition->target->options->allow_partial)
			return;
	}
	auto_free char *text = xasprintf("%s: leaving out '%s' where it is %s", definition->spec->point.text,
					 field->name, field->missing);
	auto_free char *line = text_printable(text);
	warn_once(definition, line, line);
}

static void note_bytes(struct definition *definition, const struct field *field)
{
	auto_free char *text = xasprintf(
		"'%s' is read as bytes, since only Linux 6.3 has arrays of characters\nIf it always holds a NUL, give it the type string.",
		field->name);
	warn_once(definition, text, text);
}

static struct error *add_site(struct definition *definition, struct site *site)
{
	struct target *target = definition->target;
	const struct probe_spec *spec = definition->spec;
	CLEANUP(fetched_deinit) struct fetched fetched = { 0 };
	TRY(fetch_at(definition, site, &fetched));
	if (fetched.fields.count > PROBE_MAX_ARGUMENTS)
		return probe_error(E2BIG, "%s has %zu variables, and the kernel allows %d", spec->point.text,
				   fetched.fields.count, PROBE_MAX_ARGUMENTS);
	make_names_distinct(&fetched.fields, &target->arena);
	CLEANUP(outbuf_deinit) struct outbuf arguments = { 0 }, shape = { 0 };
	for (size_t i = 0; i < fetched.fields.count; i++) {
		const struct field *field = &fetched.fields.items[i];
		int argument = fetched.arguments.items[i];
		if (!field->fetch) {
			note_missing(definition, site, field, argument);
			continue;
		}
		TRY(check_support(target, &spec->point, field));
		if (field->is_text_as_bytes)
			note_bytes(definition, field);
		if (argument >= 0 && site->line && spec->arguments[argument].kind == ARGUMENT_VARIABLE)
			warn_of_stale_read(definition, site, &spec->arguments[argument]);
		outbuf_printf(&arguments, " %s%s%s%s%s", field->name ?: "", field->name ? "=" : "", field->fetch,
			      field->type ? ":" : "", field->type ?: "");
		outbuf_printf(&shape, " %s:%s", field->name ?: "", field->type ?: "");
	}
	const char *where = target_spell_place(target, site->point.address, site->semaphore);
	if (!where)
		return probe_error(ENOENT, "the kernel has no unique name from which to find %s", spec->point.text);
	struct probe_event *event = event_for(definition, site, &fetched, outbuf_cstring(&shape));
	struct arena *arena = &definition->set->arena;
	if (!event->places.count || !text_equal(vector_last(&event->places)->where, where))
		vector_push(&event->places, (struct probe_place){ arena_strdup(arena, where),
								  arena_strdup(arena, outbuf_cstring(&arguments)) });
	return NULL;
}

/* The events of one definition can share a name. The one with the most fields keeps it. */
static void number_namesakes(struct probe_set *set, size_t first)
{
	CLEANUP(interner_deinit) struct interner names = { 0 };
	auto_vector int_vector uses = { 0 };
	auto_vector VECTOR(struct sort_item) order = { 0 };
	for (size_t i = first; i < set->events.count; i++)
		vector_push(&order, (struct sort_item){ ~strlen(set->events.items[i].description), .number = i });
	sort_by_key(order.items, order.count);
	vector_for_each(item, &order) {
		struct probe_event *event = &set->events.items[item->number];
		auto_free char *whole = xasprintf("%s:%s", event->group, event->name);
		uint32_t id = interner_add(&names, whole, strlen(whole));
		vector_extend_to(&uses, id + 1);
		if (uses.items[id]++)
			event->name = probe_numbered_name(event->name, uses.items[id] - 1, &set->arena);
	}
}

struct error *probe_set_define_in(struct probe_set *set, struct target *target, const struct probe_spec *spec)
{
	CLEANUP(definition_deinit) struct definition definition = { set, target, spec, set->events.count };
	auto_vector site_vector sites = { 0 };
	TRY(sites_find(target, &spec->point, &sites));
	if (target->kind == TARGET_USER && strpbrk(target->name, " \t\n#") && !target->options->offline)
		return probe_error(EINVAL, "the kernel cannot probe a file whose path holds a space or a '#': %s",
				   target->name);
	vector_extend_to(&definition.gaps, spec->argument_count);
	vector_for_each(site, &sites)
		TRY(add_site(&definition, site));
	vector_for_each(gap, &definition.gaps)
		if (gap->count && (gap->count == sites.count || !target->options->allow_partial))
			return refuse_gap(&definition, gap, sites.count);
	number_namesakes(set, definition.first_event);
	return NULL;
}

struct error *probe_set_define(struct probe_set *set, const struct probe_options *options, const char *text)
{
	struct probe_spec spec;
	TRY(error_wrap(probe_spec_parse(&spec, text, &set->arena), "%s", text));
	CLEANUP(target_close) struct target target;
	TRY(target_open(&target, options));
	return probe_set_define_in(set, &target, &spec);
}

void probe_place_command(const struct probe_event *event, const struct probe_place *place, struct outbuf *command)
{
	outbuf_printf(command, "%c:%s/%s %s%s", event->is_return ? 'r' : 'p', event->group, event->name, place->where,
		      place->arguments);
}

void probe_set_deinit(struct probe_set *set)
{
	janitor_finish(&set->janitor);
	vector_for_each(event, &set->events)
		vector_deinit(&event->places);
	vector_deinit(&set->events);
	arena_deinit(&set->arena);
}
