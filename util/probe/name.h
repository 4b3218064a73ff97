/* The names of C++ and Rust functions, as users type them and as demanglers print them. */
#pragma once

#include <ctype.h>

#include "util/base/outbuf.h"

static inline bool is_identifier_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_';
}

/* A name in the forms in which it is compared. None has white space, ABI tags or anonymous namespaces. */
struct function_name {
	char *plain;	      /* store::weigh */
	char *templated;      /* store::weigh<long> */
	char *signature;      /* (long)const, after the parameters of any functions around it */
	const char *own;      /* weigh: the end of `plain` */
	size_t own_signature; /* where its own parameters start in `signature` */
	char *clone;	      /* .isra.0 */
	bool is_glob, is_rooted, is_thunk;
};

void function_name_init(struct function_name *name, const char *text);
void function_name_deinit(struct function_name *name);

/* Whether `typed` names the function, parameters aside. Outer scopes and template arguments are optional. */
bool function_name_selects(const struct function_name *typed, const char *qualified);
/* Whether the parameters that were typed, if any, are those of a function with this mangled name, which may be NULL. */
bool function_name_selects_overload(const struct function_name *typed, const char *mangled);
/* An identifier that the mangled name of every function that `typed` selects must hold, or "". The caller frees it. */
char *function_name_keyword(const struct function_name *typed);

/* The length of the symbol of a C++ operator at `at`, if the name from `start` to there ends in `operator`. */
size_t operator_symbol_length(const char *start, size_t length, const char *at);

/* The few names nearest to a mistyped one. Zero it, and set `typed`. */
struct near_names {
	const char *typed;
	struct near_name {
		char name[128];
		size_t distance;
	} best[3];
};

bool name_is_near(const char *typed, const char *name);
/* `key` is the part of `name` to compare. */
void near_names_consider(struct near_names *near, const char *key, const char *name);
/* Appends ": did you mean 'a' or 'b'?", or nothing. */
void near_names_append(const struct near_names *near, struct outbuf *text);
