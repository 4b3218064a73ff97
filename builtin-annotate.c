/* perf annotate: the instructions of sampled functions. */
#include "builtin.h"
#include "util/cli/terminal.h"
#include "util/ui/annotate_pages.h"
#include "util/ui/browser.h"

struct annotate_command {
	struct session_options session;
	struct annotator annotator;
	struct annotate_page_options text;
	const char *symbol; /* NULL for every function with samples */
	double percent_limit;
	enum color_mode color;
	bool tui, wants_text;
};

static struct error *option_percent_type(void *target, const char *value, bool negated)
{
	static const char *const names[] = { "local-period", "local-hits", "global-period", "global-hits" };
	struct annotate_command *command = target;
	struct suggestion suggestion = { .typed = value };
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (strcasecmp(value, names[i]) == 0) {
			command->text.view.percent_of_samples = i % 2;
			command->text.global_percent = i / 2;
			return NULL;
		}
		suggestion_consider(&suggestion, names[i]);
	}
	return suggestion_error(&suggestion, "percent type");
}

static struct error *option_syntax(void *target, const char *value, bool negated)
{
	if (strcasecmp(value, "att") != 0 && strcasecmp(value, "intel") != 0)
		return error_new("'%s' is neither att nor intel", value);
	*(enum assembly_syntax *)target = strcasecmp(value, "att") == 0 ? SYNTAX_ATT : SYNTAX_INTEL;
	return NULL;
}

static void parse_arguments(struct annotate_command *command, int argc, char **argv)
{
	struct annotate_view *view = &command->text.view;
	struct session_option_table shared = session_option_table(&command->session);
	bool samples = false, period = false, source = true, stdio = false;
	const struct option_spec options[] = {
		OPT_HEADING("Functions"),
		OPT_STRING('s', "symbol", &command->symbol, "NAME", "only this function, not each one with samples"),
		OPT_CALLBACK(0, "percent-limit", view_option_percent, &command->percent_limit, "PERCENT",
			     "leave out functions with a smaller share"),
		OPT_BOOL(0, "skip-missing", &command->text.skip_missing,
			 "pass over functions whose code is not at hand, silently"),
		OPT_HEADING("Output"),
		OPT_BOOL(0, "tui", &command->tui, "open the browser (the default on a terminal)"),
		OPT_BOOL(0, "stdio", &stdio, "print text, also on a terminal"),
		OPT_BOOL(0, "stdio2", &stdio, "the same as --stdio"),
		OPT_CALLBACK(0, "stdio-color", option_color_mode, &command->color, "WHEN", "always, never or auto",
			     .flags = OPTION_VALUE_IF_WORD, .preset = "always"),
		OPT_BOOL('n', "show-nr-samples", &samples, "show numbers of samples, not percentages"),
		OPT_BOOL(0, "show-total-period", &period, "show sums of periods, not percentages"),
		OPT_CALLBACK(0, "percent-type", option_percent_type, command, "TYPE",
			     "local-period (default), local-hits, global-period or global-hits"),
		OPT_BOOL(0, "inline", &command->session.inlines, "label the code of inlined functions (default)"),
		OPT_BOOL(0, "source", &source, "show source lines among the instructions (default)"),
		OPT_BOOL('l', "print-line", &view->hot_lines, "list the costliest source lines first"),
		OPT_BOOL('P', "full-paths", &view->full_paths, "show whole paths of source files, and whole names"),
		OPT_STRING(0, "prefix", &view->sources.prefix, "DIR", "look for source files under DIR"),
		OPT_INT(0, "prefix-strip", &view->sources.strip, "N",
			"with --prefix, drop N folders from their paths first"),
		OPT_BOOL(0, "asm-raw", &view->raw_bytes, "show each instruction's bytes"),
		OPT_CALLBACK('M', "disassembler-style", option_syntax, &command->annotator.options.syntax, "STYLE",
			     "att (default) or intel"),
		OPT_QUIET("give no warnings or advice"),
		OPT_IGNORED(0, "objdump", "PATH", "not needed: code is disassembled in process"),
		OPT_IGNORED('m', "modules", NULL, "not needed: modules are always read"),
		OPT_IGNORED(0, "skip-empty", NULL, "not needed: events without samples are never shown"),
		OPT_UNSUPPORTED('D', "dump-raw-trace", "use perf report -D"),
		OPT_UNSUPPORTED(0, "group", "each event is shown on its own"),
		OPT_UNSUPPORTED(0, "gtk", NULL),
		OPT_UNSUPPORTED(0, "data-type", NULL),
		OPT_UNSUPPORTED(0, "code-with-type", NULL),
		OPT_UNSUPPORTED(0, "type-stat", NULL),
		OPT_UNSUPPORTED(0, "insn-stat", NULL),
		OPT_INCLUDE(shared.specs),
		OPT_END,
	};
	const struct command_line line = { "annotate", "[OPTIONS] [SYMBOL]", options };
	options_parse(&line, &argc, argv);
	if (argc > 1 || (argc && command->symbol))
		options_fail(&line, error_new("name one function at most"));
	if (view->sources.strip && !view->sources.prefix)
		options_fail(&line, error_new("--prefix-strip needs --prefix"));
	command->symbol = argc ? argv[0] : command->symbol;
	command->annotator.options.no_inlines = !command->session.inlines;
	command->annotator.options.no_source = !source;
	command->annotator.options.lines_wanted = view->hot_lines;
	view->measure = period ? MEASURE_PERIOD : samples ? MEASURE_SAMPLES : MEASURE_PERCENT;
	view->restyle = color_wanted(command->color) ? annotate_restyle_ansi : NULL;
	command->wants_text = stdio || view->measure || view->percent_of_samples || command->text.global_percent ||
			      !source || view->hot_lines || view->full_paths || view->raw_bytes ||
			      view->sources.prefix || command->annotator.options.syntax || command->color ||
			      command->percent_limit > 0;
	if (command->tui && command->wants_text)
		options_fail(&line, error_new("--tui cannot go with the options that shape text, such as --stdio"));
}

static struct error *explain_no_match(const struct annotate_command *command, const struct session *session,
				      const sampled_function_vector *functions)
{
	const char *path = session->recording->path;
	if (!command->symbol)
		return error_new("%s has no samples in a known function", path);
	struct suggestion suggestion = { .typed = command->symbol, .may_be_part = true };
	vector_for_each(function, functions)
		suggestion_consider(&suggestion, binary_symbol_name(function->binary, function->symbol));
	if (suggestion.best)
		return error_new("%s has no samples in '%s': did you mean '%s'?", path, command->symbol,
				 suggestion.best);
	return error_new("%s has no samples in '%s'\nIf it was inlined, name the function that it was inlined into.",
			 path, command->symbol);
}

/* Says whether any function has the name that was asked for, if one was, whatever its share. */
static bool select_functions(const struct annotate_command *command, const struct profile *profile,
			     const sampled_function_vector *functions, sampled_function_list *wanted)
{
	bool found = false;
	vector_for_each(function, functions) {
		if (command->symbol && !function_is_named(function->binary, function->symbol, command->symbol))
			continue;
		found = true;
		if (percent_of(function->count.period, profile_event_count(profile, function->event).period) >=
		    command->percent_limit)
			vector_push(wanted, function);
	}
	return found;
}

static struct error *browse(const struct annotate_command *command, const struct view *rows,
			    const struct profile *profile, const sampled_function_list *wanted, bool *shown)
{
	for (size_t i = 0; i < wanted->count; i++) {
		const struct sampled_function *function = wanted->items[i];
		if (!binary_code(function->binary, function->symbol->start).size)
			continue;
		struct error *error = browser_run_annotation(rows, profile, function->site, !command->symbol);
		*shown = !error;
		if (command->tui)
			return error;
		error_free(error);
		break;
	}
	return NULL;
}

/* `rows` is NULL for text. */
static struct error *show(struct annotate_command *command, const struct view *rows, const struct profile *profile)
{
	CLEANUP(sampled_function_vector_deinit) sampled_function_vector functions = { 0 };
	auto_vector sampled_function_list wanted = { 0 };
	/* Names without code only serve to explain a failure, and the kernel takes long to list its own. */
	profile_functions(profile, command->symbol, &functions);
	bool found = select_functions(command, profile, &functions, &wanted);
	if (!found && command->symbol) {
		sampled_function_vector_deinit(&functions);
		profile_functions(profile, false, &functions);
		found = select_functions(command, profile, &functions, &wanted);
	}
	if (!found)
		return explain_no_match(command, profile->session, &functions);
	bool shown = false;
	if (rows)
		TRY(browse(command, rows, profile, &wanted, &shown));
	if (shown)
		return NULL;
	pager_start();
	return annotate_print_functions(&command->annotator, profile, &wanted, &command->text);
}

static struct error *read_and_show(struct annotate_command *command, struct session *session)
{
	struct view rows = VIEW_DEFAULTS;
	bool browses = command->tui || (!command->wants_text && terminal_is_output());
	if (browses) {
		rows.columns.children = false;
		TRY(view_prepare(&rows, session));
	}
	command->annotator.expected = command->symbol;
	rows.profile.preview = command->symbol ? annotator_preview : NULL;
	rows.profile.preview_context = &command->annotator;
	rows.profile.merges_threads = !browses;
	rows.profile.symbols_on_demand = command->symbol && !browses;
	AUTO(profile_free) struct profile *profile = NULL;
	TRY(profile_read(session, &rows.profile, &profile));
	TRY(show(command, browses ? &rows : NULL, profile));
	if (!command->symbol)
		pipeline_advise(session);
	return NULL;
}

static struct error *run(struct annotate_command *command)
{
	AUTO(session_close) struct session *session = NULL;
	TRY(session_open(&command->session, &session));
	struct error *error = read_and_show(command, session);
	annotator_deinit(&command->annotator);
	return error;
}

int cmd_annotate(int argc, char **argv)
{
	struct annotate_command command = { .session = SESSION_DEFAULTS };
	parse_arguments(&command, argc, argv);
	return error_report(run(&command));
}
