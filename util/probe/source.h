/* The source text, for what the debug data does not tell: which pointers are __user, and what a line stores. */
#pragma once

#include "util/base/outbuf.h"
#include "util/probe/target.h"

struct source_file {
	const char *name;   /* as the debug data spells it */
	const char *path;   /* where it was found, or NULL */
	struct outbuf text; /* with a NUL in place of each line's end */
	VECTOR(const char *) lines;
};

/* The file that the debug data calls `name`. It lives as long as the target, and has no lines if it was not found. */
const struct source_file *source_file_get(struct target *target, const char *name);
void source_file_free(struct source_file *file);
struct error *source_file_missing(const struct target *target, const struct source_file *file) MUST_CHECK;

/* "" past either end. */
static inline const char *source_line(const struct source_file *file, int number)
{
	return number > 0 && (size_t)number <= file->lines.count ? file->lines.items[number - 1] : "";
}

/* The line of the brace that closes the function declared on line `first`, or 0. */
int source_function_end(const struct source_file *file, int first);

/* Bit 0 is set if the variable or member points to user memory, bit 1 if what it points to does, and so on. */
unsigned source_user_pointers(struct target *target, Dwarf_Die *declaration);
/* The same for the first declaration of `name` in a text. */
unsigned source_text_user_pointers(const char *text, const char *name);

/* Whether the line assigns to the expression, such as "a->b[2]", or to something on the way to it. */
bool source_line_stores(const char *line, const char *expression);
/* A glob against a whole line, with white space left out of both. */
bool source_line_matches(const char *line, const char *pattern);
