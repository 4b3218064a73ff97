/* An event's print format, compiled into a list of steps: some fixed text, then one converted argument. */
#pragma once

#include "util/tracepoint/arguments.h"

struct printer;

/* Names a kernel address for %ps and %pS, or gives NULL. Called from any thread. */
typedef const char *kernel_symbolizer(const void *context, uint64_t address, uint64_t *offset);

struct kernel_names {
	kernel_symbolizer *symbolize; /* may be NULL */
	const void *context;
};

/* Of the text after "print fmt:". NULL if that uses something unknown here. The result lives in the scope's arena. */
const struct printer *printer_compile(const struct expression_scope *scope, const char *print_format);
void printer_run(const struct printer *printer, struct span raw, const struct kernel_names *names, struct outbuf *out);
