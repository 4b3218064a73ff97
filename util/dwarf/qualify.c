#include "util/dwarf/qualify.h"

#include <dwarf.h>

#include "util/base/text.h"
#include "util/dwarf/die.h"
#include "util/elf/demangle.h"

/* A bound on nesting and on chains of references, which a damaged file may close into a loop. */
enum {
	DEEPEST = 32
};

struct child {
	uintptr_t address;
};

/* An entry does not know its parent, so we keep the children of each scope on the way down to one. */
struct children {
	size_t count;
	struct child items[];
};

static const struct children *children_of(struct qualifier *qualifier, Dwarf_Die *scope)
{
	struct intmap_entry *entry = intmap_put(&qualifier->children, (uintptr_t)scope->addr);
	if (entry->pointer)
		return entry->pointer;
	auto_vector VECTOR(struct child) found = { 0 };
	Dwarf_Die child;
	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child))
		vector_push(&found, (struct child){ (uintptr_t)child.addr });
	struct children *children =
		arena_alloc(&qualifier->arena, sizeof(*children) + found.count * sizeof(struct child));
	children->count = found.count;
	if (found.count)
		memcpy(children->items, found.items, found.count * sizeof(struct child));
	return entry->pointer = children;
}

static bool names_a_scope(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type || tag == DW_TAG_subprogram;
}

/* The nearest namespace, type or function around an entry. */
static bool find_scope(struct qualifier *qualifier, Dwarf_Die *die, Dwarf_Die *scope)
{
	bool found = false;
	Dwarf_Die around;
	if (!dwarf_diecu(die, &around, NULL, NULL))
		return false;
	for (int depth = 0; depth < DEEPEST; depth++) {
		const struct children *children = children_of(qualifier, &around);
		size_t before = count_at_most(children->items, children->count, address, (uintptr_t)die->addr);
		if (!before || children->items[before - 1].address == (uintptr_t)die->addr)
			return found;
		around = (Dwarf_Die){ .addr = (void *)children->items[before - 1].address, .cu = die->cu };
		if (names_a_scope(dwarf_tag(&around))) {
			*scope = around;
			found = true;
		}
	}
	return false;
}

static bool follow(Dwarf_Die *die, unsigned attribute_name)
{
	Dwarf_Attribute attribute;
	Dwarf_Die target;
	if (!dwarf_formref_die(dwarf_attr(die, attribute_name, &attribute), &target))
		return false;
	*die = target;
	return true;
}

/* What an entry and those that it completes say about its name. */
struct naming {
	const char *plain, *mangled;
	Dwarf_Die declaration;
};

static struct naming naming_of(Dwarf_Die *die)
{
	struct naming naming = { .declaration = *die };
	Dwarf_Die *next = &naming.declaration;
	for (int step = 0; step < DEEPEST; step++) {
		const char *linkage =
			die_own_string(next, DW_AT_linkage_name) ?: die_own_string(next, DW_AT_MIPS_linkage_name);
		if (!naming.mangled && linkage && name_is_mangled(linkage))
			naming.mangled = linkage;
		naming.plain = naming.plain ?: die_own_string(next, DW_AT_name);
		if (!follow(next, DW_AT_abstract_origin) && !follow(next, DW_AT_specification) &&
		    !follow(next, DW_AT_signature))
			break;
	}
	return naming;
}

static bool has_scoped_names(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : DW_LANG_C;
	return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 && language != DW_LANG_C11 &&
	       language != DW_LANG_Go;
}

/* In the demangler's words, as far as DWARF tells. */
static const char *name_of_unnamed(int tag)
{
	return tag == DW_TAG_subprogram ? NULL : tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
}

static const char *name_at_depth(struct qualifier *qualifier, Dwarf_Die *die, int depth);

static const char *work_out_name(struct qualifier *qualifier, Dwarf_Die *die, int depth)
{
	struct naming naming = naming_of(die);
	int tag = dwarf_tag(&naming.declaration);
	if (naming.mangled && tag == DW_TAG_subprogram) {
		auto_free char *demangled = qualifier->binary ? binary_demangle(qualifier->binary, naming.mangled)
							      : demangle(naming.mangled);
		return demangled ? arena_strdup(&qualifier->arena, demangled) : naming.mangled;
	}
	/* Compilers give no mangled name to what other units cannot see. */
	const char *own = naming.plain ?: name_of_unnamed(tag);
	Dwarf_Die scope;
	if (!own || depth == DEEPEST || !has_scoped_names(&naming.declaration) ||
	    !find_scope(qualifier, &naming.declaration, &scope))
		return own;
	const char *outer = name_at_depth(qualifier, &scope, depth + 1);
	if (!outer)
		return own;
	const char *unnamed = "{unnamed type}";
	if (text_after(own, "operator()") && text_ends_with(outer, unnamed))
		return arena_printf(&qualifier->arena, "%.*s{lambda}::%s", (int)(strlen(outer) - strlen(unnamed)),
				    outer, own);
	return arena_printf(&qualifier->arena, "%s::%s", outer, own);
}

static const char *name_at_depth(struct qualifier *qualifier, Dwarf_Die *die, int depth)
{
	const struct intmap_entry *known = intmap_find(&qualifier->names, (uintptr_t)die->addr);
	if (known)
		return known->pointer;
	const char *name = work_out_name(qualifier, die, depth);
	intmap_put(&qualifier->names, (uintptr_t)die->addr)->pointer = (void *)name;
	return name;
}

const char *qualifier_name(struct qualifier *qualifier, Dwarf_Die *function)
{
	Dwarf_Die origin = *function;
	follow(&origin, DW_AT_abstract_origin);
	return name_at_depth(qualifier, &origin, 0);
}

void qualifier_deinit(struct qualifier *qualifier)
{
	intmap_deinit(&qualifier->names);
	intmap_deinit(&qualifier->children);
	arena_deinit(&qualifier->arena);
}
