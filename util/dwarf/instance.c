#include "util/dwarf/instance.h"

#include "util/base/text.h"

struct walk {
	bool with_inlined;
	bool types_hold_code; /* as in Rust */
	instance_filter *wanted;
	const void *context;
	instance_vector *instances;
};

static bool has_code(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

static bool find_entry(Dwarf_Die *die, struct code_point *entry)
{
	Dwarf_Attribute attribute;
	Dwarf_Word view;
	Dwarf_Addr base, end;
	bool has_view = !dwarf_formudata(dwarf_attr(die, DW_AT_GNU_entry_view, &attribute), &view);
	entry->view = has_view ? view : dwarf_tag(die) == DW_TAG_subprogram ? 0 : LAST_VIEW;
	/* A function's first range holds its entry, even when its cold part lies lower. */
	return !dwarf_entrypc(die, &entry->address) || dwarf_ranges(die, 0, &base, &entry->address, &end) > 0;
}

/*
 * gcc gives the call of a function's second half the position of the function's own name. The caller is the first
 * half, or that of another function whose second half was identical. Functions that one macro defines share a
 * position, and their calls are real.
 */
static bool is_rest_of(Dwarf_Die *die, Dwarf_Die *caller)
{
	uint64_t line = die_number(die, DW_AT_decl_line, UINT64_MAX), column = die_number(die, DW_AT_decl_column, 0);
	if (die_number(die, DW_AT_call_line, 0) != line || die_number(die, DW_AT_call_column, 0) != column)
		return false;
	return die_origin(die).addr == die_origin(caller).addr ||
	       (column && die_number(caller, DW_AT_decl_line, 0) != line);
}

static bool is_closure_type(Dwarf_Die *type)
{
	const char *name = dwarf_diename(type);
	return !name || *name == '<';
}

/* Types are most of a unit. In C and C++, only closures and the types inside functions have their code within them. */
static void walk_children(const struct walk *walk, Dwarf_Die *parent, struct instance *around, bool is_local,
			  int nesting);

static void walk_instance(const struct walk *walk, Dwarf_Die *die, struct instance *caller, int nesting)
{
	struct instance instance = { *die, caller ? caller->function : *die, .depth = caller ? caller->depth + 1 : 0 };
	if ((!walk->wanted || walk->wanted(die, walk->context)) && find_entry(die, &instance.entry)) {
		instance.is_rest = caller && is_rest_of(die, &caller->die);
		instance.entry_is_a_guess = caller && !dwarf_hasattr(die, DW_AT_entry_pc);
		vector_push(walk->instances, instance);
	}
	walk_children(walk, die, &instance, true, nesting + 1);
}

static void walk_children(const struct walk *walk, Dwarf_Die *parent, struct instance *around, bool is_local,
			  int nesting)
{
	if (nesting > DIE_MAX_DEPTH)
		return;
	die_for_each_child(child, parent) {
		switch (dwarf_tag(child)) {
		case DW_TAG_subprogram:
			if (has_code(child))
				walk_instance(walk, child, NULL, nesting);
			else if (dwarf_haschildren(child) > 0 && dwarf_hasattr(child, DW_AT_inline))
				walk_children(walk, child, NULL, true, nesting + 1); /* for its lambdas */
			break;
		case DW_TAG_inlined_subroutine:
			if (walk->with_inlined && around)
				walk_instance(walk, child, around, nesting);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
		case DW_TAG_namespace:
		case DW_TAG_module:
			walk_children(walk, child, around, is_local, nesting + 1);
			break;
		case DW_TAG_structure_type:
		case DW_TAG_class_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
			if (is_local || walk->types_hold_code || is_closure_type(child))
				walk_children(walk, child, NULL, true, nesting + 1);
			break;
		}
	}
}

static bool is_c_or_cxx(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);
	return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11 ||
	       language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14;
}

void instances_in_unit(Dwarf_Die *unit, bool with_inlined, instance_filter *wanted, const void *context,
		       instance_vector *instances)
{
	walk_children(&(struct walk){ with_inlined, !is_c_or_cxx(unit), wanted, context, instances }, unit, NULL, false,
		      0);
}

void instances_in_function(Dwarf_Die *function, instance_vector *instances)
{
	size_t kept = instances->count, first = kept;
	walk_instance(&(struct walk){ true, .instances = instances }, function, NULL, 1);
	for (size_t i = first; i < instances->count; i++)
		if (instances->items[i].function.addr == function->addr)
			instances->items[kept++] = instances->items[i];
	instances->count = kept;
}

static bool covers(Dwarf_Die *die, const void *address)
{
	return dwarf_haspc(die, *(const uint64_t *)address) > 0;
}

bool instance_at(Dwarf_Die *unit, uint64_t address, struct instance *instance)
{
	auto_vector instance_vector found = { 0 };
	instances_in_unit(unit, false, covers, &address, &found);
	if (!found.count)
		return false;
	*instance = found.items[0];
	found.count = 0;
	instances_in_function(&instance->function, &found);
	vector_for_each(inner, &found)
		if (inner->depth > instance->depth && covers(&inner->die, &address))
			*instance = *inner;
	return true;
}

/* --- Variables --- */

static void add_variable(Dwarf_Die *die, size_t first, variable_vector *variables)
{
	int tag = dwarf_tag(die);
	const char *name = tag == DW_TAG_formal_parameter || tag == DW_TAG_variable ? dwarf_diename(die) : NULL;
	/* gcc gives these to constructors and destructors. */
	if (!name || text_equal(name, "__in_chrg") || text_equal(name, "__vtt_parm"))
		return;
	struct variable variable = { name, *die, tag == DW_TAG_variable ? VARIABLE_LOCAL : VARIABLE_PARAMETER };
	for (size_t i = first; i < variables->count; i++) {
		if (text_equal(variables->items[i].name, name)) {
			variables->items[i] = variable;
			return;
		}
	}
	vector_push(variables, variable);
}

/* A copy can leave out variables and change their order, so the original's come first and the copy's replace them. */
static void add_scope(Dwarf_Die *scope, uint64_t address, size_t first, int nesting, variable_vector *variables)
{
	Dwarf_Die origin = die_origin(scope);
	if (origin.addr != scope->addr)
		die_for_each_child(child, &origin)
			add_variable(child, first, variables);
	die_for_each_child(child, scope) {
		add_variable(child, first, variables);
		if (dwarf_tag(child) == DW_TAG_GNU_formal_parameter_pack)
			die_for_each_child(parameter, child)
				add_variable(parameter, first, variables);
	}
	die_for_each_child(child, scope)
		if (dwarf_tag(child) == DW_TAG_lexical_block && nesting < DIE_MAX_DEPTH &&
		    (!has_code(child) ? origin.addr != scope->addr && !dwarf_hasattr(child, DW_AT_abstract_origin)
				      : covers(child, &address)))
			add_scope(child, address, first, nesting + 1, variables);
}

void instance_variables(const struct instance *instance, uint64_t address, variable_vector *variables)
{
	Dwarf_Die die = instance->die;
	add_scope(&die, address, variables->count, 0, variables);
}

static void add_globals(Dwarf_Die *scope, int nesting, variable_vector *variables)
{
	die_for_each_child(child, scope) {
		int tag = dwarf_tag(child);
		Dwarf_Die imported;
		if (tag == DW_TAG_variable && dwarf_diename(child))
			vector_push(variables, (struct variable){ dwarf_diename(child), *child, VARIABLE_GLOBAL });
		else if (tag == DW_TAG_namespace && nesting < DIE_MAX_DEPTH)
			add_globals(child, nesting + 1, variables);
		else if (tag == DW_TAG_imported_unit && !nesting && die_reference(child, DW_AT_import, &imported))
			add_globals(&imported, nesting + 1, variables);
	}
}

void instance_globals(const struct instance *instance, variable_vector *variables)
{
	Dwarf_Die die = instance->die, origin = die_origin(&die), unit, origin_unit;
	if (!dwarf_diecu(&die, &unit, NULL, NULL))
		return;
	add_globals(&unit, 0, variables);
	/* After link-time optimisation, the declarations are in the unit that the function came from. */
	if (dwarf_diecu(&origin, &origin_unit, NULL, NULL) && origin_unit.addr != unit.addr)
		add_globals(&origin_unit, 0, variables);
}
