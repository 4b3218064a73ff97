#include "builtin.h"
#include "util/base/text.h"
#include "util/pipeline/session.h"

static struct error *run_archive(const struct session_options *options, const char *output, bool dwarf)
{
	AUTO(session_close) struct session *session = NULL;
	TRY(session_open(options, &session));
	auto_free char *input = xstrdup(options->input);
	while (text_ends_with(input, "/"))
		input[strlen(input) - 1] = '\0';
	auto_free char *path = output ? xstrdup(output) : xasprintf("%s.tar.zst", input);
	size_t count;
	TRY(archive_write(session, path, dwarf ? SLIM_NO_VARIABLES : SLIM_NO_DWARF, &count));
	struct stat status = { 0 };
	stat(path, &status);
	log_note("Wrote %s (%.2f MB, %zu %s). 'perf report -i' reads it anywhere.", path, (double)status.st_size / 1e6,
		 count, count == 1 ? "binary" : "binaries");
	return NULL;
}

int cmd_archive(int argc, char **argv)
{
	struct session_options session = SESSION_DEFAULTS;
	struct binary_search_options *search = &session.search;
	const char *output = NULL;
	bool dwarf = true;
	const struct option_spec options[] = {
		OPT_STRING('i', "input", &session.input, "FILE", "pack this recording, not perf.data"),
		OPT_STRING('o', "output", &output, "FILE", "write FILE, not the recording's name with .tar.zst"),
		OPT_BOOL(0, "dwarf", &dwarf, "keep what inlined functions and lines need (the default)"),
		OPT_STRING(0, "symfs", &search->symfs, "DIR", "look for binaries under DIR"),
		OPT_STRING('k', "vmlinux", &search->vmlinux, "FILE", "pack this kernel image"),
		OPT_STRING(0, "kallsyms", &search->kallsyms, "FILE", "pack these kernel symbols"),
		OPT_BOOL(0, "ignore-vmlinux", &search->ignore_vmlinux, "pack the kernel's symbols, never its image"),
		OPT_BOOL('f', "force", &search->force, "use JIT maps that belong to other users"),
		OPT_IGNORED(0, "all", NULL, "no effect: the recording is always included"),
		OPT_UNSUPPORTED(0, "unpack", "give the archive to -i as it is, or unpack it with tar"),
		OPT_UNSUPPORTED(0, "exclude-buildids", NULL),
		OPT_VERBOSE,
		OPT_QUIET("print no warnings and no summary"),
		OPT_END,
	};
	const struct command_line line = { "archive", "[OPTIONS] [RECORDING]", options };
	options_parse(&line, &argc, argv);
	int used = argc && !session.input;
	options_refuse_arguments(&line, argc - used, argv + used);
	session.input = used ? argv[0] : session.input ?: "perf.data";
	return error_report(run_archive(&session, output, dwarf));
}
