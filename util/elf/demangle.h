/* Names as programmers write them. */
#pragma once

#include "util/base/compiler.h"

/* Whether the name has the look of a C++ or Rust symbol. */
static inline bool name_is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/*
 * A C++ or Rust name, qualified, without parameter list or hash, for the caller to free. NULL for any other name.
 * A final "@plt" is kept.
 */
char *demangle(const char *name);
/* The same with the parameter list, which tells overloads apart. */
char *demangle_with_parameters(const char *name);
