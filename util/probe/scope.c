#include "util/probe/scope.h"

#include "util/base/text.h"
#include "util/dwarf/qualify.h"
#include "util/probe/btf.h"
#include "util/probe/name.h"

const char scope_in_prologue[] = "not in its place until the function has set up its frame";

static void add_variables(struct scope *scope, const variable_vector *variables, bool parameters)
{
	vector_for_each(variable, variables)
		if ((variable->scope == VARIABLE_PARAMETER) == parameters)
			vector_push(&scope->variables,
				    (struct scope_variable){ *variable, type_of_die(&variable->die) });
}

/* BTF has one prototype for a name, which holds only for a function that the compiler and the linker left alone. */
static const char *read_prototype(struct scope *scope)
{
	struct target *target = scope->target;
	const struct site *site = scope->site;
	if (!site->symbol || site->symbol->address != site->point.address)
		return "BTF describes only the entry of a function";
	if (strchr(site->symbol->name, '.'))
		return "the compiler may have changed the parameters of this copy from those in BTF";
	const char *name = text_after(site->function, "abs_") ? site->symbol->name : site->function;
	vector_for_each(other, &target->symbols)
		if (other->address != site->point.address && other->kind == SYMBOL_FUNCTION &&
		    text_equal(other->name, name) && !site->symbol->is_global)
			return "BTF cannot tell the functions of this name apart";
	struct btf_function function = { 0 };
	if (!btf_find_function(target_btf(target), name, &function))
		return "BTF does not describe this function";
	scope->result = function.result;
	vector_for_each(parameter, &function.parameters)
		vector_push(&scope->variables,
			    (struct scope_variable){ { parameter->name, .scope = VARIABLE_PARAMETER },
						     parameter->type,
						     parameter->position });
	vector_deinit(&function.parameters);
	return NULL;
}

void scope_init(struct scope *scope, struct target *target, const struct site *site, bool is_return)
{
	*scope = (struct scope){ target, site, is_return };
	if (!target->arch || target->arch->word_size != 8 || (target->code && target->code->swap)) {
		scope->problem = "variables can be read only on x86-64 and arm64";
	} else if (site_has_debug_data(site)) {
		auto_vector variable_vector variables = { 0 };
		instance_variables(&site->instance, site->point.address, &variables);
		add_variables(scope, &variables, true);
		if (!is_return)
			add_variables(scope, &variables, false);
		scope->result = type_of_die(&(Dwarf_Die){ site->instance.die.addr, site->instance.die.cu });
	} else {
		const char *problem = target_btf(target) ? read_prototype(scope) : "";
		scope->problem = site->is_undescribed ? NULL : problem;
	}
}

void scope_deinit(struct scope *scope)
{
	vector_deinit(&scope->variables);
}

struct error *scope_check(const struct scope *scope)
{
	const char *problem = scope->problem;
	if (!problem)
		return NULL;
	if (site_has_debug_data(scope->site))
		return probe_error(EOPNOTSUPP, "%s", problem);
	const struct target_symbol *symbol = scope->site->symbol;
	auto_free char *purpose = xasprintf("the variables of %s%s%s", symbol ? symbol->name : scope->site->function,
					    *problem ? ", and " : "", problem);
	struct error *error = target_needs_debug_data(scope->target, purpose);
	error->number = ENODATA;
	return error;
}

void scope_add_globals(struct scope *scope)
{
	auto_vector variable_vector globals = { 0 };
	if (!scope->has_globals && !scope->problem && site_has_debug_data(scope->site))
		instance_globals(&scope->site->instance, &globals);
	scope->has_globals = true;
	add_variables(scope, &globals, false);
}

static bool is_named(struct scope_variable *candidate, const char *name)
{
	struct variable *variable = &candidate->variable;
	if (!strstr(name, "::"))
		return text_equal(variable->name, name);
	if (variable->scope != VARIABLE_GLOBAL || !text_ends_with(name, variable->name))
		return false;
	CLEANUP(qualifier_deinit) struct qualifier qualifier = { 0 };
	CLEANUP(function_name_deinit) struct function_name typed;
	function_name_init(&typed, name);
	return function_name_selects(&typed, qualifier_name(&qualifier, &variable->die) ?: "");
}

static const struct scope_variable *find(struct scope *scope, const char *name)
{
	const struct scope_variable *declaration = NULL;
	vector_for_each(candidate, &scope->variables) {
		if (!is_named(candidate, name))
			continue;
		if (candidate->variable.scope != VARIABLE_GLOBAL ||
		    dwarf_hasattr(&candidate->variable.die, DW_AT_location))
			return candidate;
		declaration = declaration ?: candidate;
	}
	return declaration;
}

static bool is_external_variable(Dwarf_Die *die, const void *context)
{
	return dwarf_tag(die) == DW_TAG_variable && die_flag(die, DW_AT_external);
}

/* A unit describes only the globals that it uses. */
static const struct scope_variable *find_in_other_units(struct scope *scope, const char *name)
{
	struct target *target = scope->target;
	const struct target_symbol *symbol = target_symbol_named(target, name);
	if (!symbol || symbol->kind != SYMBOL_DATA || !site_has_debug_data(scope->site))
		return NULL;
	struct intmap_entry *known = intmap_put(&target->globals, (uintptr_t)symbol);
	if (!known->pointer) {
		auto_vector die_vector found = { 0 };
		dwarf_search_top_level(&target->debug, name, is_external_variable, &found);
		known->pointer = found.count ? arena_memdup(&target->arena, found.items, sizeof(*found.items)) : NULL;
	}
	Dwarf_Die *die = known->pointer;
	if (die)
		vector_push(&scope->variables,
			    (struct scope_variable){ { symbol->name, *die, VARIABLE_GLOBAL }, type_of_die(die) });
	return die ? vector_last(&scope->variables) : NULL;
}

const struct scope_variable *scope_find(struct scope *scope, const char *name)
{
	const struct scope_variable *found = find(scope, name);
	if (found)
		return found;
	scope_add_globals(scope);
	return find(scope, name) ?: find_in_other_units(scope, name);
}

uint64_t scope_body_start(const struct scope *scope)
{
	Dwarf_Die function = scope->site->instance.function;
	Dwarf_Addr entry, base, end;
	if (dwarf_entrypc(&function, &entry) && dwarf_ranges(&function, 0, &base, &entry, &end) <= 0)
		return 0;
	uint64_t address = scope->site->point.address,
		 body = function_body_start(&scope->target->debug, &function, entry);
	/* Where the end of the prologue is not known, only the entry is sure to be inside it. */
	return address >= entry && address < (body ?: entry + 1) ? body ?: entry : 0;
}

/* Another unit can define it. A program can even have its own copy of a library's, which is then the one in use. */
static void locate_external(struct scope *scope, Dwarf_Die *die, struct location *location)
{
	const char *name = die_linkage_name(die) ?: dwarf_diename(die);
	struct symbolic_value address = { BASE_FILE };
	if (target_slot_of(scope->target, name, &address.loads[0])) {
		address.load_count = 1;
	} else if (location->count || !die_flag(die, DW_AT_declaration)) {
		return;
	} else {
		const struct target_symbol *symbol = target_symbol_named(scope->target, name);
		if (!symbol || symbol->kind != SYMBOL_DATA) {
			location_set_missing(location, "not defined in this file");
			return;
		}
		address.offset = symbol->address;
	}
	location_set_in_memory(location, address);
}

/* N of $argN for a DWARF register that carries an argument, or 0. */
static unsigned argument_position(const struct arch *arch, unsigned number)
{
	static const unsigned x86_64_positions[] = { [5] = 1, [4] = 2, [1] = 3, [2] = 4, [8] = 5, [9] = 6 };
	if (arch->id == ARCH_ARM64)
		return number < 8 ? number + 1 : 0;
	return number < ARRAY_SIZE(x86_64_positions) ? x86_64_positions[number] : 0;
}

/* By the return, registers have changed. The kernel can keep those that carried the arguments. */
static void carry_to_return(struct scope *scope, struct location *location)
{
	for (unsigned i = 0; i < location->count; i++) {
		struct location_piece *piece = &location->pieces[i];
		if (piece->kind == PIECE_MISSING || piece->value.base != BASE_REGISTER)
			continue;
		piece->value.base = BASE_ARGUMENT;
		piece->value.number = argument_position(scope->target->arch, piece->value.number);
		if (!piece->value.number || scope->target->kind == TARGET_USER) {
			piece->kind = PIECE_MISSING;
			piece->reason = "gone by the time the function returns";
		}
	}
}

void scope_locate(struct scope *scope, const struct scope_variable *variable, struct location *location)
{
	struct target *target = scope->target;
	struct instance instance = scope->site->instance;
	Dwarf_Die die = variable->variable.die;
	if (!die.addr) {
		if (variable->position)
			location_set_value(location, (struct symbolic_value){ BASE_ARGUMENT, variable->position });
		else
			location_set_missing(location, "passed in a way that BTF does not tell");
		return;
	}
	struct location_context context = {
		.point = scope->site->point,
		.function = &instance.function,
		.at_entry = scope->site->symbol && scope->site->symbol->address == scope->site->point.address &&
			    !strstr(scope->site->symbol->name, ".cold"),
		.at_inlined_entry = instance.depth && instance.entry.address == scope->site->point.address &&
				    instance.entry.view == scope->site->point.view,
		.callee_saved = target->arch->unwind.callee_saved,
		.lists_v4 = dwarf_search_section(&target->debug, ".debug_loc"),
		.lists_v5 = dwarf_search_section(&target->debug, ".debug_loclists"),
		.frame_address = target_frame_address,
		.source = target,
	};
	location_of_variable(&die, &context, location);
	if (die_flag(&die, DW_AT_external))
		locate_external(scope, &die, location);
	if (location->needs_prologue && scope_body_start(scope))
		location_set_missing(location, scope_in_prologue);
	if (scope->is_return)
		carry_to_return(scope, location);
}
