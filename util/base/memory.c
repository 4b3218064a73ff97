#include "util/base/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#include "util/base/error.h"

enum {
	HUGE_PAGE_SIZE = 2 << 20,
	HEAP_STEP = 16 * HUGE_PAGE_SIZE,
	LARGE_BLOCK = 1 << 19,
};

/* By default, large blocks go back to the kernel when freed, and the next ones are faulted in anew. */
void memory_tune(void)
{
	mallopt(M_MMAP_THRESHOLD, 4 * HUGE_PAGE_SIZE);
	mallopt(M_TRIM_THRESHOLD, 32 * HUGE_PAGE_SIZE);
	mallopt(M_TOP_PAD, HEAP_STEP);
}

static void *checked(void *memory)
{
	if (!memory)
		die("out of memory");
	return memory;
}

/*
 * Faulting memory in page by page can cost more than the work done in it. A large block shows that more will follow,
 * so the advice also covers the untouched heap after it. Short runs never get here, and stay small.
 */
static void *with_huge_pages(void *memory, size_t size)
{
	if (size >= LARGE_BLOCK) {
		uintptr_t page = (uintptr_t)getpagesize(), start = (uintptr_t)memory / page * page;
		size_t after = size < 4 * HUGE_PAGE_SIZE ? HEAP_STEP : 0;
		madvise((void *)start, (uintptr_t)memory + size + after - start, MADV_HUGEPAGE);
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
	return with_huge_pages(checked(reallocarray(old, count ? count : 1, size ? size : 1)), count * size);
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
