#include "builtin.h"
#include "util/cli/features.h"
#include "util/cli/options.h"

int cmd_version(int argc, char **argv)
{
	bool build_options = false;
	const struct option_spec options[] = {
		OPT_BOOL(0, "build-options", &build_options, "list the features that are built in"),
		OPT_END,
	};
	const struct command_line line = { "version", "[--build-options]", options };
	options_parse(&line, &argc, argv);
	options_refuse_arguments(&line, argc, argv);
	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	outbuf_string(&out, "perf version " PERF_VERSION "\n");
	if (build_options)
		features_write_all(&out);
	outbuf_print(&out);
	return 0;
}
