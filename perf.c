/* The table of subcommands, and the options that come before one. */
#include <stdio.h>

#include "builtin.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/cli/terminal.h"
#include "util/cli/usage.h"

static int cmd_help(int argc, char **argv);

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "record", cmd_record, "sample a command, a process or the system into perf.data" },
	{ "report", cmd_report, "show where the samples fell, with call graphs" },
	{ "script", cmd_script, "print every sample or branch" },
	{ "annotate", cmd_annotate, "show a function's instructions with their samples" },
	{ "export", cmd_export, "write a flame graph, folded stacks, pprof or a Firefox profile" },
	{ "diff", cmd_diff, "compare recordings" },
	{ "top", cmd_top, "watch a live profile" },
	{ "stat", cmd_stat, "count events" },
	{ "trace", cmd_trace, "print system calls with their arguments" },
	{ "probe", cmd_probe, "define events at a function or a source line" },
	{ "list", cmd_list, "list the events of this machine" },
	{ "evlist", cmd_evlist, "list the events of a recording" },
	{ "archive", cmd_archive, "pack a recording with what is needed to read it elsewhere" },
	{ "buildid-list", cmd_buildid_list, "list the binaries of a recording" },
	{ "buildid-cache", cmd_buildid_cache, "manage the saved copies of binaries" },
	{ "test", cmd_test, "run the test suite" },
	{ "check", cmd_check, "ask whether a feature is built in" },
	{ "version", cmd_version, "print the version" },
	{ "help", cmd_help, "list the commands, or the options of one" },
};

static const char *const upstream_only[] = {
	"bench",    "c2c",  "config", "daemon", "data", "ftrace", "inject", "iostat",
	"kallsyms", "kmem", "kvm",    "kwork",	"lock", "mem",	  "sched",  "timechart",
};

static int run_command(int argc, char **argv)
{
	struct suggestion suggestion = { .typed = argv[0] };
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (text_equal(commands[i].name, argv[0]))
			return commands[i].run(argc, argv);
		suggestion_consider(&suggestion, commands[i].name);
	}
	for (size_t i = 0; i < ARRAY_SIZE(upstream_only); i++)
		if (text_equal(upstream_only[i], argv[0]))
			return error_report(error_new("'%s' is an upstream command that is not implemented", argv[0]));
	return error_report(suggestion_error(&suggestion, "command"));
}

static int cmd_help(int argc, char **argv)
{
	if (argc > 1 && argv[1][0] != '-')
		return run_command(2, (char *[]){ argv[1], "--help", NULL });
	puts("Usage: perf [--buildid-dir DIR] [--no-pager] COMMAND [ARGUMENTS]\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-15s %s\n", commands[i].name, commands[i].summary);
	puts("\nRun 'perf COMMAND -h' for a command's options.");
	return 0;
}

int main(int argc, char **argv)
{
	bool help = false, version = false, list_commands = false, paginate = true;
	const char *buildid_dir = NULL;
	const struct option_spec options[] = {
		OPT_STRING(0, "buildid-dir", &buildid_dir, "DIR", "keep copies of binaries in DIR, not ~/.debug"),
		OPT_BOOL('p', "pager", &paginate, "page long output on a terminal"),
		OPT_BOOL(0, "paginate", &paginate, NULL, .flags = OPTION_HIDDEN),
		OPT_BOOL(0, "list-cmds", &list_commands, "print the names of the commands"),
		OPT_BOOL('v', "version", &version, "print the version"),
		OPT_BOOL('h', "help", &help, "list the commands"),
		OPT_UNSUPPORTED(0, "debug", "give -v to the command"),
		OPT_UNSUPPORTED(0, "debugfs-dir", NULL),
		OPT_UNSUPPORTED(0, "exec-path", NULL),
		OPT_END,
	};
	options_parse(&(struct command_line){ "", "COMMAND", options, .stop_at_argument = true }, &argc, argv);
	memory_tune();
	mapped_file_report_shrinking();
	if (buildid_dir)
		setenv("PERF_BUILDID_DIR", buildid_dir, 1);
	if (!paginate)
		pager_disable();
	if (version)
		return run_command(1, (char *[]){ "version", NULL });
	if (list_commands) {
		for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
			printf("%s%c", commands[i].name, i + 1 < ARRAY_SIZE(commands) ? ' ' : '\n');
		return 0;
	}
	if (help || !argc)
		return cmd_help(argc ? 2 : 1, (char *[]){ "help", argv[0], NULL }) || !help;
	return run_command(argc, argv);
}
