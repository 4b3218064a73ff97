#include "builtin.h"
#include "util/base/text.h"
#include "util/cli/features.h"
#include "util/cli/options.h"

int cmd_check(int argc, char **argv)
{
	const struct option_spec options[] = {
		OPT_QUIET("answer with the exit status alone"),
		OPT_END,
	};
	const struct command_line line = { "check", "[-q] feature NAME[,NAME...]", options };
	options_parse(&line, &argc, argv);
	if (argc != 2 || !text_equal(argv[0], "feature"))
		options_fail(&line, error_new("expected 'feature' and a list of names"));
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	text_split(argv[1], ",", &names);
	bool all_built_in = names.count;
	vector_for_each(name, &names) {
		bool built_in = false;
		error_report(features_write_one(*name, &built_in, &out));
		all_built_in &= built_in;
	}
	if (log_level() > LOG_QUIET)
		outbuf_print(&out);
	return !all_built_in;
}
