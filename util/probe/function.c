#include "util/probe/function.h"

#include <fnmatch.h>

#include "util/base/text.h"
#include "util/dwarf/qualify.h"
#include "util/elf/demangle.h"

/* --- Names --- */

static bool is_glob(const char *name)
{
	return strpbrk(name, "*?[") && !strstr(name, "operator") && !strchr(name, '(');
}

/* Whether an operator's name starts here. Its punctuation is not to be taken for brackets. */
static bool starts_operator(const char *name, const char *at)
{
	const char *after = text_after(at, "operator");
	return after && *after && strchr("+-*/%<>=!&|^~,([ ", *after) && (at == name || at[-1] == ':');
}

/* Leaves out white space and ABI tags, and the arguments of templates and the parameters unless they are wanted. */
static char *simplified(const char *name, bool with_templates, bool with_parameters)
{
	struct outbuf text = { 0 };
	int angles = 0;
	for (const char *at = name; *at; at++) {
		const char *anonymous = text_after(at, "(anonymous namespace)::");
		if (anonymous) {
			at = anonymous - 1;
		} else if (text_after(at, "[abi:") && strchr(at, ']')) {
			at = strchr(at, ']');
		} else if (!angles && starts_operator(name, at)) {
			const char *symbols = at + strlen("operator");
			size_t length = text_after(symbols, "()") ? 2 : strspn(symbols, "+-*/%<>=!&|^~,[]");
			if (length && text_after(symbols + length - 1, "[abi:"))
				length--;
			outbuf_bytes(&text, at, symbols + length - at);
			at = symbols + length - 1;
		} else if (*at == '(' && !angles && !with_parameters) {
			break;
		} else {
			/* Rust's <T as Trait>::f starts with a bracket that holds no arguments. */
			bool opens = *at == '<' && (angles || at > name), closes = *at == '>' && angles;
			angles += opens;
			if (*at != ' ' && (with_templates || !angles))
				outbuf_char(&text, *at);
			angles -= closes;
		}
	}
	return outbuf_take(&text);
}

char *function_short_name(const char *qualified)
{
	auto_free char *plain = simplified(qualified, false, false);
	const char *last = plain;
	for (const char *colons; (colons = strstr(last, "::"));)
		last = colons + 2;
	return xstrdup(last);
}

/* <T as Trait>::f and <T>::f also go by T::f. */
static char *without_rust_trait(const char *name)
{
	const char *end = *name == '<' ? strstr(name, ">::") : NULL, *trait = strstr(name, " as ");
	if (!end)
		return NULL;
	return xasprintf("%.*s%s", (int)((trait && trait < end ? trait : end) - name - 1), name + 1, end + 1);
}

bool function_name_matches(const char *typed, const char *qualified)
{
	auto_free char *inherent = without_rust_trait(qualified);
	if (inherent && function_name_matches(typed, inherent))
		return true;
	bool rooted = text_after(typed, "::"), glob = is_glob(typed);
	auto_free char *wanted = simplified(typed + (rooted ? 2 : 0), true, false);
	auto_free char *bare = simplified(typed + (rooted ? 2 : 0), false, false);
	auto_free char *name = simplified(qualified, !text_equal(wanted, bare), false);
	for (const char *tail = name; tail; tail = rooted || !strstr(tail, "::") ? NULL : strstr(tail, "::") + 2)
		if (glob ? fnmatch(wanted, tail, 0) == 0 : text_equal(wanted, tail))
			return true;
	return false;
}

void near_names_consider(struct near_names *near, const char *key, const char *name)
{
	size_t limit = MIN(1 + strlen(near->typed) / 4, 3);
	struct near_name found = { .distance = text_distance(near->typed, key, limit) };
	if (found.distance > limit || strlen(name) >= sizeof(found.name))
		return;
	memcpy(found.name, name, strlen(name));
	for (size_t i = 0; i < ARRAY_SIZE(near->best) && *found.name; i++) {
		struct near_name *slot = &near->best[i], displaced = *slot;
		int order = COMPARE(found.distance, slot->distance) ?: strcmp(found.name, slot->name);
		if (!order)
			return;
		if (!*slot->name || order < 0) {
			*slot = found;
			found = displaced;
		}
	}
}

void near_names_append(const struct near_names *near, struct outbuf *text)
{
	size_t count = 0;
	while (count < ARRAY_SIZE(near->best) && *near->best[count].name)
		count++;
	for (size_t i = 0; i < count; i++)
		outbuf_printf(text, "%s'%s'%s",
			      !i	      ? ": did you mean "
			      : i + 1 < count ? ", "
					      : " or ",
			      near->best[i].name, i + 1 < count ? "" : "?");
}

/* --- Matching DIEs and symbols --- */

struct query {
	const char *typed;
	char *short_name;
	size_t short_length;
	bool is_glob, is_qualified, is_mangled;
};

static void query_deinit(struct query *query)
{
	free(query->short_name);
}

static struct query query_for(const char *typed)
{
	auto_free char *plain = demangle(typed);
	struct query query = { typed, function_short_name(plain ?: typed), .is_glob = is_glob(typed),
			       .is_mangled = plain };
	query.short_length = strlen(query.short_name);
	query.is_qualified = !text_equal(query.short_name, typed);
	return query;
}

/* A typed list of parameters picks one overload. */
static bool parameters_match(const char *typed, const char *mangled)
{
	auto_free char *bare = simplified(typed, true, false), *whole = simplified(typed, true, true);
	const char *parameters = whole + strlen(bare);
	if (!*parameters)
		return true;
	auto_free char *signature = mangled ? demangle_with_parameters(mangled) : NULL;
	auto_free char *name = signature ? simplified(signature, true, false) : NULL;
	auto_free char *actual = signature ? simplified(signature, true, true) : NULL;
	return actual && text_after(actual + strlen(name), parameters);
}

static bool mangled_name_matches(const struct query *query, const char *mangled)
{
	auto_free char *name = demangle(mangled);
	return name && function_name_matches(query->typed, name) && parameters_match(query->typed, mangled);
}

static bool die_matches(Dwarf_Die *die, const void *context)
{
	const struct query *query = context;
	const char *name = dwarf_diename(die);
	if (!name)
		return false;
	if (query->is_glob ? fnmatch(query->short_name, name, 0) && !strchr(name, '<')
			   : strncmp(name, query->short_name, query->short_length) != 0 ||
				     (name[query->short_length] && name[query->short_length] != '<'))
		return false;
	if (!query->is_qualified)
		return !query->is_glob || function_name_matches(query->typed, name);
	const char *mangled = die_linkage_name(die);
	if (query->is_mangled)
		return mangled && text_equal(mangled, query->typed);
	if (mangled && mangled_name_matches(query, mangled))
		return true;
	CLEANUP(qualifier_deinit) struct qualifier qualifier = { 0 };
	return !mangled && function_name_matches(query->typed, qualifier_name(&qualifier, die) ?: name) &&
	       parameters_match(query->typed, NULL);
}

/* The length of a symbol without the suffixes of compilers (.isra.0) and linkers (@VERSION). */
static size_t stem_length(const char *symbol)
{
	if (text_after(symbol, "_ZN") && strstr(symbol, "17h"))
		return (size_t)((strstr(symbol, ".llvm.") ?: symbol + strlen(symbol)) - symbol);
	return strcspn(symbol, ".@");
}

static bool is_continuation(const char *symbol)
{
	const char *suffixes = symbol + stem_length(symbol);
	return strstr(suffixes, ".part") || strstr(suffixes, ".cold");
}

/* Labels for the padding before a function. */
static bool is_padding(const char *symbol)
{
	return text_after(symbol, "__pfx_") || text_after(symbol, "__cfi_");
}

static bool symbol_matches(const struct query *query, const char *symbol)
{
	bool mangled = name_is_mangled(symbol);
	if (!mangled && !query->is_glob && *symbol != *query->typed)
		return false;
	if (text_equal(symbol, query->typed))
		return true;
	if (mangled && !query->is_glob && !query->is_mangled && !strstr(symbol, query->short_name) &&
	    !text_after(query->short_name, "operator") && *query->short_name != '~')
		return false;
	if (!mangled && !query->is_glob)
		return text_after(symbol, query->typed) == symbol + stem_length(symbol);
	auto_free char *stem = xstrndup(symbol, stem_length(symbol));
	if (query->is_mangled)
		return text_equal(stem, query->typed);
	return mangled ? mangled_name_matches(query, stem) : fnmatch(query->typed, stem, 0) == 0 && !is_padding(stem);
}

/* --- Copies --- */

typedef VECTOR(const struct target_symbol *) symbol_vector;

/*
 * The unit that holds every copy, if there is one. A global C function that is written in the unit's own file
 * cannot have been inlined elsewhere, short of link-time optimisation, whose units have another producer.
 */
static bool find_in_own_unit(struct target *target, const struct query *query, const symbol_vector *symbols,
			     instance_vector *instances)
{
	Dwarf_Die unit = { 0 };
	vector_for_each(symbol, symbols)
		if ((*symbol)->is_global && !query->is_glob && !unit.addr)
			dwarf_search_unit_at(&target->debug, (*symbol)->address, &unit);
	const char *producer = unit.addr ? die_string(&unit, DW_AT_producer) : NULL;
	if (!producer || !text_after(producer, "GNU C") || text_after(producer, "GNU C++") ||
	    target->kind != TARGET_KERNEL)
		return false;
	instances_in_unit(&unit, !target->options->no_inlines, die_matches, query, instances);
	bool is_alone = instances->count &&
			source_path_matches(dwarf_search_declaring_file(&target->debug, &instances->items->die),
					    dwarf_diename(&unit));
	vector_for_each(symbol, symbols)
		is_alone = is_alone && dwarf_haspc(&unit, (*symbol)->address) > 0;
	if (!is_alone)
		instances->count = 0;
	return is_alone;
}

static const char *source_name(struct target *target, const char *name)
{
	auto_free char *stem = xstrndup(name, stem_length(name)), *plain = demangle(stem);
	auto_free char *short_name = function_short_name(plain ?: stem);
	return arena_strdup(&target->arena, short_name);
}

static void add_instances(struct target *target, const struct query *query, const symbol_vector *symbols,
			  site_vector *copies)
{
	auto_vector instance_vector instances = { 0 };
	if (!find_in_own_unit(target, query, symbols, &instances))
		dwarf_search_instances(&target->debug, query->is_glob ? NULL : query->short_name,
				       !target->options->no_inlines, die_matches, query, &instances);
	const char *name = query->is_glob ? NULL : arena_strdup(&target->arena, query->short_name);
	vector_for_each(instance, &instances)
		if (target_holds_code(target, instance->entry.address))
			vector_push(copies,
				    (struct site){ instance->entry,
						   name ?: source_name(target, dwarf_diename(&instance->die)),
						   target_function_at(target, instance->entry.address), *instance });
}

/* Aliases, assembly, and functions that the debug data knows under another name or not at all. */
static void add_symbols(struct target *target, const symbol_vector *symbols, site_vector *copies)
{
	CLEANUP(intmap_deinit) struct intmap known = { 0 };
	vector_for_each(copy, copies)
		if (!copy->instance.depth)
			intmap_put(&known, copy->point.address);
	vector_for_each(match, symbols) {
		const struct target_symbol *symbol = *match;
		if (intmap_find(&known, symbol->address) || (known.count && strstr(symbol->name, ".cold")))
			continue;
		intmap_put(&known, symbol->address);
		struct site site = { { symbol->address }, source_name(target, symbol->name), symbol };
		struct instance inner;
		if (target_instance_at(target, symbol->address, &inner))
			site.instance = (struct instance){ inner.function, inner.function, site.point };
		vector_push(copies, site);
	}
}

static struct error *unknown_function(struct target *target, const struct query *query)
{
	const char *module = target_module_with(target, query->typed);
	if (module)
		return probe_error(ENOENT, "'%s' is in a module: add -m %s", query->typed, module);
	struct near_names near = { query->short_name };
	vector_for_each(symbol, &target->symbols) {
		if (symbol->kind == SYMBOL_DATA || query->is_glob)
			continue;
		auto_free char *stem = xstrndup(symbol->name, stem_length(symbol->name)), *plain = demangle(stem);
		auto_free char *short_name = plain ? function_short_name(plain) : NULL;
		near_names_consider(&near, short_name ?: stem, plain ?: stem);
	}
	/* Functions that are always inlined have no symbols. */
	auto_vector instance_vector instances = { 0 };
	if (!*near.best->name && !query->is_glob && target->debug.file)
		dwarf_search_instances(&target->debug, NULL, true, NULL, NULL, &instances);
	vector_for_each(instance, &instances)
		near_names_consider(&near, dwarf_diename(&instance->die) ?: "", dwarf_diename(&instance->die) ?: "");
	CLEANUP(outbuf_deinit) struct outbuf advice = { 0 };
	if (target->options->no_inlines && text_equal(near.best->name, query->typed))
		return probe_error(ENODEV, "'%s' is always inlined, and --no-inlines leaves nothing", query->typed);
	near_names_append(&near, &advice);
	if (!target->debug.file && !advice.size)
		return probe_error(
			ENOENT,
			"%s has no function '%s'\nIt has no debug data, without which inlined functions cannot be found.",
			target->name, query->typed);
	return probe_error(target->debug.file ? ENODEV : ENOENT, "%s has no function '%s'%s", target->name,
			   query->typed, outbuf_cstring(&advice));
}

static struct error *keep_those_from(struct target *target, const struct probe_point *point, site_vector *copies)
{
	if (!target->debug.file)
		return target_needs_debug_data(target, "a source file");
	size_t kept = 0;
	vector_for_each(copy, copies)
		if (site_has_debug_data(copy) &&
		    source_path_matches(dwarf_search_declaring_file(&target->debug, &copy->instance.die), point->file))
			copies->items[kept++] = *copy;
	if (!kept)
		return probe_error(ENODEV, "'%s' is not defined in %s", point->function, point->file);
	copies->count = kept;
	return NULL;
}

struct error *function_copies(struct target *target, const struct probe_point *point, site_vector *copies)
{
	CLEANUP(query_deinit) struct query query = query_for(point->function);
	auto_vector symbol_vector symbols = { 0 };
	bool is_indirect = false;
	vector_for_each(symbol, &target->symbols) {
		if (symbol->kind == SYMBOL_DATA || !symbol_matches(&query, symbol->name))
			continue;
		is_indirect |= symbol->kind == SYMBOL_INDIRECT;
		if (symbol->kind == SYMBOL_FUNCTION)
			vector_push(&symbols, symbol);
	}
	if (is_indirect && !query.is_glob)
		return probe_error(
			EINVAL,
			"'%s' only chooses an implementation when %s is loaded, so a probe on it would not see "
			"its calls\nProbe the implementations: -F '*%s*' lists them.",
			query.typed, target->name, query.short_name);
	if (target->debug.file)
		add_instances(target, &query, &symbols, copies);
	add_symbols(target, &symbols, copies);
	if (!copies->count)
		return unknown_function(target, &query);
	return point->file ? keep_those_from(target, point, copies) : NULL;
}

bool function_copy_starts_calls(const struct site *copy, const struct probe_point *point)
{
	if (copy->instance.depth)
		return !copy->instance.is_rest;
	return !copy->symbol || !is_continuation(copy->symbol->name) || text_equal(copy->symbol->name, point->function);
}
