#include "util/unwind/root.h"

#include <fnmatch.h>

#include "util/dwarf/cfi.h"

/* Where processes, threads and coroutines start. Frame pointers seldom lead further. */
static const char *const entry_functions[] = {
	"main",
	"_start",
	"__libc_start_*",
	"generic_start_main",
	"_dl_start*",
	"start_thread",
	"clone",
	"clone3",
	"__clone*",
	"thread_start",
	"__start_context",
	"execute_native_thread_routine",
	"std::rt::lang_start*",
	"*::thread_start",
	"runtime.goexit*",
	"runtime.mstart*",
	"runtime.rt0_go*",
	"runtime.mcall*",
	"runtime.morestack*",
	"runtime.systemstack*",
};

/* The libraries that hold such functions, which have no names once they are stripped. */
static const char *const runtime_libraries[] = {
	"libc.so*", "libc-*.so", "libpthread[.-]*", "libstdc++.so*", "ld-linux*", "ld-musl-*", "ld-*.so",
};

static bool is_one_of(const char *name, const char *const *patterns, size_t count)
{
	for (size_t i = 0; name && i < count; i++)
		if (fnmatch(patterns[i], name, 0) == 0)
			return true;
	return false;
}

bool frame_is_root(struct site *last, struct site *before_last)
{
	const struct cfi_row *row = cfi_find(last->binary, last->offset - last->is_return);
	if (row && row->is_outermost)
		return true;
	/* The loader's entry has no table. */
	if (before_last && (before_last->binary != last->binary || !row) &&
	    is_one_of(last->binary->short_name, runtime_libraries, ARRAY_SIZE(runtime_libraries)))
		return true;
	return is_one_of(site_symbol_name(last), entry_functions, ARRAY_SIZE(entry_functions));
}
