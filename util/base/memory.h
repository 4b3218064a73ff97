/* Allocation that ends the program with a message when memory runs out. Bound sizes from input before passing them. */
#pragma once

#include "util/base/cleanup.h"
#include "util/base/compiler.h"

void *xmalloc(size_t size) __attribute__((malloc, returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *data, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t limit) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

/* Sets the allocator up for a short run with large tables. Call it first. */
void memory_tune(void);

/* One zeroed object. */
#define xnew(type) ((type *)xcalloc(1, sizeof(type)))
