/* From an argument as the user wrote it to what the kernel is to fetch. */
#pragma once

#include "util/probe/scope.h"

/* One field of an event. Its strings live as long as the target. */
struct field {
	const char *name;  /* or NULL */
	const char *fetch; /* +8(%di) */
	const char *type;  /* s32, or NULL */
	/* If there is no `fetch`: why the value cannot be had at this site, in words that follow "it is". */
	const char *missing;
	bool is_text_as_bytes; /* because the kernel may lack the type char */
};

typedef VECTOR(struct field) field_vector;

/* Fails for an argument that is wrong wherever it is used, such as an unknown member. */
struct error *fetch_argument(struct scope *scope, const struct probe_argument *typed, struct field *field) MUST_CHECK;
/* A whole variable as its own type. */
struct field fetch_variable(struct scope *scope, const struct scope_variable *variable);
/* Appends arg1, arg2 and so on for the operands of an SDT marker. */
void fetch_marker_operands(struct target *target, const struct site *site, field_vector *fields);

/* Sets `fetch` to the kernel's syntax for a value, or else `missing`. */
void field_spell(struct field *field, struct target *target, const struct site *site,
		 const struct symbolic_value *value);
