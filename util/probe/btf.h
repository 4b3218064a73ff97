/* The types that a kernel carries in itself, for probes without a debug package. */
#pragma once

#include "util/dwarf/type.h"

struct btf_parameter {
	const char *name;
	struct type type;
	unsigned position; /* N of $argN, or 0 if the calling convention puts it elsewhere */
};

struct btf_function {
	struct type result;
	VECTOR(struct btf_parameter) parameters;
};

/* The caller frees `function->parameters`. */
bool btf_find_function(const struct btf *btf, const char *name, struct btf_function *function);
