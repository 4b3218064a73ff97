#include "util/probe/function.h"

#include <ctype.h>
#include <fnmatch.h>

#include "util/base/text.h"
#include "util/dwarf/qualify.h"
#include "util/elf/demangle.h"
#include "util/probe/name.h"

/* --- Matching DIEs and symbols --- */

struct query {
	const char *typed;
	struct function_name name;
	char *keyword;
	size_t own_length;
	bool is_mangled, is_qualified;
	bool has_any_name; /* the last component is a glob */
};

static void query_init(struct query *query, const char *typed)
{
	auto_free char *demangled = demangle(typed);
	*query = (struct query){ typed, .is_mangled = demangled };
	function_name_init(&query->name, demangled ?: typed);
	query->keyword = function_name_keyword(&query->name);
	query->own_length = strlen(query->name.own);
	query->is_qualified = !text_equal(query->name.own, typed);
	query->has_any_name = query->name.is_glob && strpbrk(query->name.own, "*?[");
}

static void query_deinit(struct query *query)
{
	function_name_deinit(&query->name);
	free(query->keyword);
}

static bool is_old_rust(const char *symbol)
{
	return text_after(symbol, "_ZN") && strstr(symbol, "17h");
}

/* `arguments` are those of the function's template, which Rust's older mangling leaves out, or NULL. */
static bool mangled_name_matches(const struct query *query, const char *mangled, const char *arguments)
{
	auto_free char *own = demangle(mangled);
	auto_free char *name =
		own && arguments && is_old_rust(mangled) ? xasprintf("%s%s", own, arguments) : take_pointer(own);
	return name && function_name_selects(&query->name, name) &&
	       function_name_selects_overload(&query->name, mangled);
}

/* DWARF spells `operator new` and `operator bool` with their spaces, and Rust's closures in its own way. */
static bool is_spelled_otherwise(const struct query *query)
{
	const char *rest = text_after(query->name.own, "operator");
	return (rest && isalpha((unsigned char)*rest)) || *query->name.own == '{';
}

/* A quick test of the last component alone. */
static bool may_be_named(const struct query *query, const char *name)
{
	if (query->has_any_name)
		return fnmatch(query->name.own, name, 0) == 0 || strchr(name, '<');
	if (is_spelled_otherwise(query))
		return *name == *query->name.own && (*name == '{' || strchr(name, ' '));
	return strncmp(name, query->name.own, query->own_length) == 0 && strchr("< ", name[query->own_length]);
}

static bool die_matches(Dwarf_Die *die, const void *context)
{
	const struct query *query = context;
	const char *name = dwarf_diename(die);
	if (!name || !may_be_named(query, name))
		return false;
	if (!query->is_qualified)
		return text_equal(name, query->typed) || function_name_selects(&query->name, name);
	const char *mangled = die_linkage_name(die);
	if (query->is_mangled)
		return mangled && text_equal(mangled, query->typed);
	if (mangled)
		return mangled_name_matches(query, mangled, strchr(name, '<'));
	CLEANUP(qualifier_deinit) struct qualifier qualifier = { 0 };
	return function_name_selects(&query->name, qualifier_name(&qualifier, die) ?: name) &&
	       function_name_selects_overload(&query->name, NULL);
}

/* The length of a symbol without the suffixes of compilers (.isra.0) and linkers (@VERSION). */
static size_t stem_length(const char *symbol)
{
	if (is_old_rust(symbol))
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
	if (query->is_mangled || (!mangled && !query->name.is_glob)) {
		const char *rest = *symbol == *query->typed ? text_after(symbol, query->typed) : NULL;
		return rest && (!*rest || rest == symbol + stem_length(symbol));
	}
	if (!strstr(symbol, query->keyword))
		return false;
	auto_free char *stem = xstrndup(symbol, stem_length(symbol));
	if (!mangled)
		return fnmatch(query->typed, stem, 0) == 0 && !is_padding(stem);
	return (!*query->name.clone || text_equal(symbol + strlen(stem), query->name.clone)) &&
	       mangled_name_matches(query, stem, NULL);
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
		if ((*symbol)->is_global && !query->name.is_glob && !unit.addr)
			dwarf_search_unit_at(&target->debug, (*symbol)->address, &unit);
	const char *producer = unit.addr ? die_string(&unit, DW_AT_producer) : NULL;
	if (!producer || !text_after(producer, "GNU C") || text_after(producer, "GNU C++") ||
	    target->kind != TARGET_KERNEL)
		return false;
	dwarf_search_unit(&target->debug, &unit, !target->options->no_inlines, die_matches, query, instances);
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
	CLEANUP(function_name_deinit) struct function_name parts;
	function_name_init(&parts, plain ?: stem);
	return arena_strdup(&target->arena, parts.own);
}

static void search_instances(struct target *target, const struct query *query, bool with_inlined,
			     instance_vector *instances)
{
	const char *name = query->has_any_name || is_spelled_otherwise(query) ? NULL : query->name.own;
	dwarf_search_instances(&target->debug, name, with_inlined, die_matches, query, instances);
}

static void add_instances(struct target *target, const struct query *query, const symbol_vector *symbols,
			  site_vector *copies)
{
	auto_vector instance_vector instances = { 0 };
	if (!find_in_own_unit(target, query, symbols, &instances))
		search_instances(target, query, !target->options->no_inlines, &instances);
	const char *name = query->has_any_name ? NULL : arena_strdup(&target->arena, query->name.own);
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

static bool is_thunk(const char *symbol)
{
	return text_after(symbol, "_ZT") && symbol[3] && strchr("hvc", symbol[3]);
}

/* Whether the first branch of a C++ symbol leads to another form of the same function. */
static bool branches_to_variant(struct target *target, const struct target_symbol *symbol)
{
	uint64_t destination;
	const struct target_symbol *other =
		target_first_branch(target, symbol, &destination) ? target_function_at(target, destination) : NULL;
	if (!other || other->address != destination || destination == symbol->address)
		return false;
	auto_free char *own = demangle_with_parameters(symbol->name), *called = demangle_with_parameters(other->name);
	return own && called && (is_thunk(symbol->name) ? text_ends_with(own, called) : text_equal(own, called));
}

/*
 * A thunk, a deleting destructor and some other constructors and destructors run the function proper. Debug data shows
 * where it is inlined in them. Without that, one that does not branch to it must hold a copy.
 */
static void mark_wrappers(struct target *target, const struct query *query, site_vector *copies)
{
	if (query->is_mangled || query->name.is_thunk || copies->count == 1)
		return;
	vector_for_each(copy, copies) {
		const char *name = copy->symbol && !copy->instance.depth ? copy->symbol->name : "";
		bool always_wraps = is_thunk(name) || text_ends_with(name, "D0Ev");
		copy->is_wrapper =
			name_is_mangled(name) && ((always_wraps && site_has_debug_data(copy)) ||
						  ((always_wraps || strstr(name, "C1") || strstr(name, "D1E")) &&
						   branches_to_variant(target, copy->symbol)));
	}
}

/* --- Unknown functions --- */

static bool die_is_near(Dwarf_Die *die, const void *typed)
{
	return name_is_near(typed, dwarf_diename(die) ?: "");
}

static void consider_functions(struct target *target, struct near_names *near)
{
	vector_for_each(symbol, &target->symbols) {
		if (symbol->kind == SYMBOL_DATA)
			continue;
		auto_free char *stem = xstrndup(symbol->name, stem_length(symbol->name)), *plain = demangle(stem);
		CLEANUP(function_name_deinit) struct function_name parts = { .own = stem };
		if (plain)
			function_name_init(&parts, plain);
		near_names_consider(near, parts.own, plain ?: stem);
	}
	/* Functions that are always inlined have no symbols. */
	auto_vector instance_vector instances = { 0 };
	if (!*near->best->name && target->debug.file &&
	    dwarf_search_may_hold(&target->debug, name_is_near, near->typed))
		dwarf_search_instances(&target->debug, NULL, true, die_is_near, near->typed, &instances);
	vector_for_each(instance, &instances)
		near_names_consider(near, dwarf_diename(&instance->die), dwarf_diename(&instance->die));
}

static struct error *unknown_function(struct target *target, const struct query *query)
{
	const char *module = target_module_with(target, query->typed);
	if (module)
		return probe_error(ENOENT, "'%s' is in a module: add -m %s", query->typed, module);
	auto_vector instance_vector inlined = { 0 };
	if (target->options->no_inlines && target->debug.file)
		search_instances(target, query, true, &inlined);
	if (inlined.count)
		return probe_error(ENODEV, "'%s' is always inlined, and --no-inlines leaves nothing", query->typed);
	struct near_names near = { query->name.own };
	CLEANUP(outbuf_deinit) struct outbuf advice = { 0 };
	if (!query->has_any_name)
		consider_functions(target, &near);
	near_names_append(&near, &advice);
	if (!target->debug.file && !advice.size)
		return probe_error(
			ENOENT,
			"%s has no function '%s'\nIt has no debug data, without which inlined functions cannot be found.",
			target->name, query->typed);
	return probe_error(target->debug.file ? ENODEV : ENOENT, "%s has no function '%s'%s", target->name,
			   query->typed, outbuf_cstring(&advice));
}

/* --- All copies --- */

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
	CLEANUP(query_deinit) struct query query;
	query_init(&query, point->function);
	auto_vector symbol_vector symbols = { 0 };
	bool is_indirect = false;
	vector_for_each(symbol, &target->symbols) {
		if (symbol->kind == SYMBOL_DATA || !symbol_matches(&query, symbol->name))
			continue;
		is_indirect |= symbol->kind == SYMBOL_INDIRECT;
		if (symbol->kind == SYMBOL_FUNCTION)
			vector_push(&symbols, symbol);
	}
	if (is_indirect && !query.name.is_glob)
		return probe_error(
			EINVAL,
			"'%s' only chooses an implementation when %s is loaded, so a probe on it would not see "
			"its calls\nProbe the implementations: -F '*%s*' lists them.",
			query.typed, target->name, query.name.own);
	if (target->debug.file && !*query.name.clone)
		add_instances(target, &query, &symbols, copies);
	add_symbols(target, &symbols, copies);
	if (!copies->count)
		return unknown_function(target, &query);
	mark_wrappers(target, &query, copies);
	return point->file ? keep_those_from(target, point, copies) : NULL;
}

bool function_copy_starts_calls(const struct site *copy, const struct probe_point *point)
{
	if (copy->instance.depth)
		return !copy->instance.is_rest;
	if (copy->symbol && is_continuation(copy->symbol->name))
		return text_equal(copy->symbol->name, point->function) || strstr(point->function, "[clone ");
	return !copy->is_wrapper;
}
