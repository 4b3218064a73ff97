/* perf export: writes a recording as a flame graph or in another tool's format. */
#include "builtin.h"
#include "util/export/export.h"

static struct error *option_format(void *format, const char *value, bool negated)
{
	return export_format_named(value, format);
}

static struct error *option_weight(void *target, const char *value, bool negated)
{
	enum export_weight *weight = target;
	*weight = strcasecmp(value, "period") == 0 ? WEIGHT_PERIOD : WEIGHT_SAMPLES;
	if (*weight == WEIGHT_SAMPLES && strcasecmp(value, "samples") != 0)
		return error_new("'%s' is neither 'period' nor 'samples'", value);
	return NULL;
}

static struct error *run(const struct session_options *input, const struct export_format *format,
			 const struct export_options *options, const char *path)
{
	bool spare_terminal = !path && format->default_path && isatty(STDOUT_FILENO);
	if (spare_terminal)
		path = format->default_path;
	AUTO(session_close) struct session *session = NULL;
	TRY(session_open(input, &session));
	TRY(export_write(format, session, options, path && !text_equal(path, "-") ? path : NULL));
	if (spare_terminal)
		log_note("Wrote %s", path);
	pipeline_advise(session);
	return NULL;
}

int cmd_export(int argc, char **argv)
{
	struct session_options input = SESSION_DEFAULTS;
	input.itrace.chain_depth = ITRACE_MOST_ENTRIES;
	struct export_options export = { 0 };
	const struct export_format *format = NULL;
	const char *path = NULL;
	struct session_option_table shared = session_option_table(&input);
	const struct option_spec options[] = {
		OPT_CALLBACK(0, "format", option_format, &format, "FORMAT", "flamegraph, folded, pprof or firefox"),
		OPT_STRING('o', "output", &path, "FILE", "write to FILE, whose ending can stand for --format"),
		OPT_STRING('e', "event", &export.event, "EVENT", "export this event, not the first that was sampled"),
		OPT_CALLBACK(0, "weight", option_weight, &export.weight, "period|samples",
			     "what a stack's weight adds up"),
		OPT_STRING(0, "title", &export.title, "TEXT", "give the profile this name"),
		OPT_BOOL(0, "full-names", &export.full_names, "keep parentheses, quotes and arrows in folded stacks"),
		OPT_QUIET("give no warnings or advice"),
		OPT_INCLUDE(shared.specs),
		OPT_END,
	};
	const struct command_line line = { "export", "--format FORMAT [-o FILE] [OPTIONS]", options };
	options_parse(&line, &argc, argv);
	options_refuse_arguments(&line, argc, argv);
	if (!format && path)
		format = export_format_of_path(path);
	if (!format)
		options_fail(&line, error_new("choose a format: --format flamegraph, folded, pprof or firefox"));
	return error_report(run(&input, format, &export, path));
}
