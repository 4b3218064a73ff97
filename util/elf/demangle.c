#include "util/elf/demangle.h"

#include <setjmp.h>

/* Keeps out the rest of libiberty's declarations, whose xmalloc() and kin clash with ours. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>

#include "util/base/memory.h"
#include "util/base/outbuf.h"
#include "util/base/text.h"

enum {
	/* libiberty refuses names above 1 kB to protect the stack. Real ones are longer, and ours has room. */
	LONGEST_MANGLED = 8 << 10,
	/* Back references let a short name expand without bound. */
	LONGEST_DEMANGLED = 256 << 10,
};

struct output {
	struct outbuf text;
	jmp_buf too_long;
};

static void append(const char *piece, size_t length, void *context)
{
	struct output *output = context;
	if (output->text.size + length > LONGEST_DEMANGLED)
		longjmp(output->too_long, 1);
	outbuf_bytes(&output->text, piece, length);
}

static bool run_demanglers(const char *name, int options, struct output *output)
{
	if (setjmp(output->too_long))
		return false;
	/* Rust's older scheme is also valid C++, so Rust goes first. Such a name ends in a hash. */
	if ((name[1] == 'R' || strstr(name, "17h")) && rust_demangle_callback(name, DMGL_NO_OPTS, append, output))
		return true;
	output->text.size = 0;
	return cplus_demangle_v3_callback(name, options | DMGL_NO_RECURSE_LIMIT, append, output);
}

static char *demangle_with(const char *name, int options)
{
	if (!name_is_mangled(name))
		return NULL;
	size_t length = strcspn(name, "@");
	if (length > LONGEST_MANGLED)
		return NULL;
	auto_free char *bare = xstrndup(name, length);
	struct output output = { 0 };
	if (!run_demanglers(bare, options, &output)) {
		outbuf_deinit(&output.text);
		return NULL;
	}
	if (text_ends_with(name, "@plt"))
		outbuf_string(&output.text, "@plt");
	return outbuf_take(&output.text);
}

char *demangle(const char *name)
{
	return demangle_with(name, DMGL_NO_OPTS);
}

char *demangle_with_parameters(const char *name)
{
	return demangle_with(name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
}
