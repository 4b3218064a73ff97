#include "util/cli/features.h"

#include <strings.h>

#include "util/base/text.h"

/* Nothing is optional in the build, so these are constants. */
static const struct feature_row {
	const char *name, *macro;
	bool built_in;
} features[] = {
	{ "aio", "HAVE_AIO_SUPPORT", true },
	{ "bpf", "HAVE_LIBBPF_SUPPORT", true },
	{ "bpf_skeletons", "HAVE_BPF_SKEL", false },
	{ "debuginfod", "HAVE_DEBUGINFOD_SUPPORT", true },
	{ "dwarf", "HAVE_LIBDW_SUPPORT", true },
	{ "dwarf_getlocations", "HAVE_LIBDW_SUPPORT", true },
	{ "dwarf-unwind", "HAVE_DWARF_UNWIND_SUPPORT", true },
	{ "libbfd", "HAVE_LIBBFD_SUPPORT", false },
	{ "libcapstone", "HAVE_LIBCAPSTONE_SUPPORT", true },
	{ "libdw-dwarf-unwind", "HAVE_LIBDW_SUPPORT", true },
	{ "libelf", "HAVE_LIBELF_SUPPORT", true },
	{ "libLLVM", "HAVE_LIBLLVM_SUPPORT", false },
	{ "libnuma", "HAVE_LIBNUMA_SUPPORT", false },
	{ "libopencsd", "HAVE_CSTRACE_SUPPORT", true },
	{ "libperl", "HAVE_LIBPERL_SUPPORT", false },
	{ "libpfm4", "HAVE_LIBPFM", true },
	{ "libpython", "HAVE_LIBPYTHON_SUPPORT", false },
	{ "libslang", "HAVE_SLANG_SUPPORT", true },
	{ "libtraceevent", "HAVE_LIBTRACEEVENT", true },
	{ "libunwind", "HAVE_LIBUNWIND_SUPPORT", true },
	{ "lzma", "HAVE_LZMA_SUPPORT", true },
	{ "zlib", "HAVE_ZLIB_SUPPORT", true },
	{ "zstd", "HAVE_ZSTD_SUPPORT", true },
};

static void write_row(const struct feature_row *row, struct outbuf *out)
{
	outbuf_printf(out, "%22s: [ %s ]  # %s\n", row->name, row->built_in ? "on " : "OFF", row->macro);
}

void features_write_all(struct outbuf *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		write_row(&features[i], out);
}

struct error *features_write_one(const char *name, bool *built_in, struct outbuf *out)
{
	struct suggestion suggestion = { .typed = name };
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		if (strcasecmp(name, features[i].name) == 0 || strcasecmp(name, features[i].macro) == 0) {
			write_row(&features[i], out);
			*built_in = features[i].built_in;
			return NULL;
		}
		suggestion_consider(&suggestion, features[i].name);
	}
	return suggestion_error(&suggestion, "feature");
}
