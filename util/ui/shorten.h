/*
 * Fits a function's name into some columns, giving up the least telling parts first: the modules within Rust's
 * <Type as Trait>, the deepest template and function arguments, then the outer namespaces, and only then the end.
 */
#pragma once

#include "util/base/outbuf.h"

struct shortener {
	int (*width_of)(const char *text);
	const char *ellipsis; /* one column wide */
};

/* `out` must be empty. A leading mark such as "[k] " and a final " (inlined)" stay while they can. */
void shorten_name(const char *name, int width, const struct shortener *shortener, struct outbuf *out);
