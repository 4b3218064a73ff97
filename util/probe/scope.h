/* The variables that can be named at a site, from DWARF or else from BTF, and where each of them is. */
#pragma once

#include "util/dwarf/type.h"
#include "util/probe/site.h"

struct scope_variable {
	struct variable variable; /* its DIE is zeroed if it comes from BTF or from the symbols */
	struct type type;
	unsigned position; /* from BTF: N of $argN, or 0 */
};

struct scope {
	struct target *target;
	const struct site *site;
	bool is_return;
	VECTOR(struct scope_variable) variables; /* parameters, locals, and then any globals that have been added */
	struct type result;
	const char *problem; /* why nothing describes them: "" for plain lack of debug data */
	bool has_globals;
};

void scope_init(struct scope *scope, struct target *target, const struct site *site, bool is_return);
void scope_deinit(struct scope *scope);

/* Fails, with the fix, if nothing describes the variables. */
struct error *scope_check(const struct scope *scope) MUST_CHECK;

void scope_add_globals(struct scope *scope);
/* NULL if there is none. The result holds until the next look-up. */
const struct scope_variable *scope_find(struct scope *scope, const char *name);
void scope_locate(struct scope *scope, const struct scope_variable *variable, struct location *location);

/* The first address at which the site's function has its frame, or 0 if the site is not before that. */
uint64_t scope_body_start(const struct scope *scope);

/* The reason that scope_locate() gives before that address. */
extern const char scope_in_prologue[];
