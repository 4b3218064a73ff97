#include "util/base/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#include "util/base/error.h"

#define HUGE_PAGE_SIZE ((uintptr_t)2 << 20)

/* By default, freed blocks go back to the kernel, and the next ones are faulted in anew. */
void memory_tune(void)
{
	mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE_SIZE);
	mallopt(M_TRIM_THRESHOLD, 16 * HUGE_PAGE_SIZE);
	mallopt(M_TOP_PAD, HUGE_PAGE_SIZE);
}

static void *checked(void *memory)
{
	if (!memory)
		die("out of memory");
	return memory;
}

/* Faulting a large block in page by page can cost more than the work done in it. */
static void *with_huge_pages(void *memory, size_t size)
{
	if (size >= 2 * HUGE_PAGE_SIZE) {
		uintptr_t page = (uintptr_t)getpagesize();
		uintptr_t start = (uintptr_t)memory / page * page;
		madvise((void *)start, (uintptr_t)memory + size - start, MADV_HUGEPAGE);
	}
	return memory;
}

void *xmalloc(size_t size)
{
	return with_huge_pages(checked(malloc(size ? size : 1)), size);
}

void *xcalloc(size_t count, size_t size)
{
	return with_huge_pages(checked(calloc(count ? count : 1, size ? size : 1)), count * size);
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, count ? count : 1, size ? size : 1));
}

void *xmemdup(const void *data, size_t size)
{
	void *copy = xmalloc(size);
	return size ? memcpy(copy, data, size) : copy;
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t limit)
{
	return checked(strndup(text, limit));
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;
	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return checked(length < 0 ? NULL : text);
}
