/* perf probe: defines events at functions and source lines, and lists what can be probed. */
#include "builtin.h"
#include "util/base/text.h"
#include "util/cli/options.h"
#include "util/cli/terminal.h"
#include "util/probe/define.h"
#include "util/probe/installed.h"
#include "util/probe/show.h"

struct request {
	const struct command_line *line;
	argument_vector additions, definitions, deletions, points;
	const char *list, *lines, *functions;
	struct probe_options options;
	struct variable_listing variables;
	bool force, dry_run, bootconfig, demangle, demangle_kernel;
	struct arena arena;
	struct outbuf out;
};

static void request_deinit(struct request *request)
{
	vector_deinit(&request->additions);
	vector_deinit(&request->definitions);
	vector_deinit(&request->deletions);
	vector_deinit(&request->points);
	arena_deinit(&request->arena);
	outbuf_deinit(&request->out);
}

/* A mistake in the syntax is one in the command line. */
static void check_syntax(struct request *request, const char *text, struct error *mistake)
{
	if (mistake)
		options_fail(request->line, error_wrap(mistake, "%s", text));
}

static struct error *define_all(struct request *request, const argument_vector *texts, struct probe_set *set)
{
	request->options.reads = READS_PLACES;
	struct probe_spec *specs = arena_new_array(&request->arena, struct probe_spec, texts->count);
	for (size_t i = 0; i < texts->count; i++) {
		check_syntax(request, texts->items[i], probe_spec_parse(&specs[i], texts->items[i], &request->arena));
		if (probe_spec_needs_variables(&specs[i]))
			request->options.reads = READS_VARIABLES;
		const struct probe_point *point = &specs[i].point;
		if (point->marker && point->file && request->options.executable &&
		    !text_equal(point->file, request->options.executable))
			return probe_error(EINVAL, "%s: one command probes one file", point->text);
		if (point->marker && point->file)
			request->options.executable = point->file;
	}
	CLEANUP(target_close) struct target target;
	TRY(target_open(&target, &request->options));
	for (size_t i = 0; i < texts->count; i++)
		TRY(probe_set_define_in(set, &target, &specs[i]));
	return NULL;
}

static struct error *add_probes(struct request *request)
{
	CLEANUP(probe_set_deinit) struct probe_set set = { 0 };
	TRY(define_all(request, &request->additions, &set));
	TRY(probe_set_install(&set, (request->force ? PROBE_RENAME : 0) | (request->dry_run ? PROBE_DRY_RUN : 0)));
	CLEANUP(outbuf_deinit) struct outbuf added = { 0 }, names = { 0 };
	size_t places = 0;
	vector_for_each(event, &set.events) {
		for (size_t i = 0; i < event->places.count; i++, places++)
			show_event(event, event->description, &added);
		outbuf_printf(&names, "%s%s:%s", names.size ? "," : "", event->group, event->name);
	}
	log_note("%s new event%s:", request->dry_run ? "Would add" : "Added", places > 1 ? "s" : "");
	log_note("%s", outbuf_cstring(&added));
	if (!request->dry_run)
		log_note("To record:\n\n\tperf record -e %s -aR sleep 1\n", outbuf_cstring(&names));
	return NULL;
}

static struct error *print_definitions(struct request *request)
{
	if (request->bootconfig && request->options.executable)
		return probe_error(EINVAL, "--bootconfig cannot describe probes on user programs");
	CLEANUP(probe_set_deinit) struct probe_set set = { 0 };
	TRY(define_all(request, &request->definitions, &set));
	show_definitions(&set, request->bootconfig, &request->out);
	return NULL;
}

/* Removes all that can be removed, and reports each that cannot. */
static struct error *delete_probes(struct request *request)
{
	CLEANUP(outbuf_deinit) struct outbuf filter = { 0 };
	vector_for_each(deletion, &request->deletions) {
		check_syntax(request, "--del", probe_filter_check(*deletion));
		outbuf_printf(&filter, "%s%s", filter.size ? " | " : "", *deletion);
	}
	CLEANUP(probe_set_deinit) struct probe_set set = { 0 };
	TRY(probe_set_read_installed(&set, outbuf_cstring(&filter)));
	if (!set.events.count && !request->additions.count)
		return probe_error(ENOENT, "no probe matches '%s'", outbuf_cstring(&filter));
	struct error *last = NULL;
	vector_for_each(event, &set.events) {
		struct error *error = request->dry_run ? NULL : probe_event_remove(event);
		if (error) {
			error_report(last);
			last = error;
		} else {
			log_note("%s event: %s:%s", request->dry_run ? "Would remove" : "Removed", event->group,
				 event->name);
		}
	}
	return last;
}

static struct error *list_probes(struct request *request)
{
	check_syntax(request, "--list", probe_filter_check(request->list));
	CLEANUP(probe_set_deinit) struct probe_set set = { 0 };
	TRY(probe_set_read_installed(&set, request->list));
	show_installed(&set, &request->options, &request->out);
	return NULL;
}

static struct error *list_lines(struct request *request)
{
	struct probe_line_range range;
	check_syntax(request, request->lines, probe_line_range_parse(&range, request->lines, &request->arena));
	request->options.reads = READS_PLACES;
	CLEANUP(target_close) struct target target;
	TRY(target_open(&target, &request->options));
	return show_lines(&target, &range, &request->out);
}

static struct error *list_variables(struct request *request)
{
	request->variables.filter = request->variables.filter ?: "!__k???tab_* & !__crc_*";
	CLEANUP(target_close) struct target target;
	TRY(target_open(&target, &request->options));
	vector_for_each(text, &request->points) {
		struct probe_spec spec;
		check_syntax(request, *text, probe_spec_parse(&spec, *text, &request->arena));
		if (spec.argument_count)
			check_syntax(request, *text, error_new("--vars takes a probe point without arguments"));
		TRY(show_variables(&target, &spec.point, &request->variables, &request->out));
	}
	return NULL;
}

static struct error *list_functions(struct request *request)
{
	const char *filter = *request->functions ? request->functions : request->variables.filter ?: "!_* | _Z* | _R*";
	check_syntax(request, "--funcs", probe_filter_check(filter));
	request->options.reads = READS_SYMBOLS;
	CLEANUP(target_close) struct target target;
	TRY(target_open(&target, &request->options));
	show_functions(&target, filter, target.kind == TARGET_USER ? request->demangle : request->demangle_kernel,
		       &request->out);
	return NULL;
}

static struct error *run(struct request *request)
{
	bool changes = request->additions.count || request->deletions.count;
	int actions = changes + !!request->definitions.count + !!request->points.count + !!request->list +
		      !!request->lines + !!request->functions;
	if (actions != 1)
		options_fail(request->line,
			     error_new(actions ? "give only one of -a or -d, -D, -l, -L, -V and -F"
					       : "give a probe's definition, or one of -d, -D, -l, -L, -V and -F"));
	if (request->options.executable && request->options.module)
		options_fail(request->line, error_new("-x and -m cannot go together"));
	if (request->variables.filter)
		check_syntax(request, "--filter", probe_filter_check(request->variables.filter));
	request->options.offline = !changes && !request->list;
	if (request->deletions.count)
		TRY(delete_probes(request));
	if (changes)
		return request->additions.count ? add_probes(request) : NULL;
	TRY(request->list	    ? list_probes(request)
	    : request->lines	    ? list_lines(request)
	    : request->functions    ? list_functions(request)
	    : request->points.count ? list_variables(request)
				    : print_definitions(request));
	if (!request->definitions.count)
		pager_start();
	outbuf_print(&request->out);
	return NULL;
}

/* The shell splits an unquoted definition into words. Only words that each hold a space are several definitions. */
static void add_loose_words(struct request *request, int argc, char **argv)
{
	CLEANUP(outbuf_deinit) struct outbuf joined = { 0 };
	bool each_is_whole = true;
	for (int i = 0; i < argc; i++) {
		each_is_whole &= strchr(argv[i], ' ') != NULL;
		outbuf_printf(&joined, "%s%s", i ? " " : "", argv[i]);
	}
	if (each_is_whole)
		vector_append(&request->additions, argv, argc);
	else
		vector_push(&request->additions, arena_strdup(&request->arena, outbuf_cstring(&joined)));
}

int cmd_probe(int argc, char **argv)
{
	CLEANUP(request_deinit) struct request request = { .demangle = true, .demangle_kernel = true };
	struct probe_options *where = &request.options;
	uint64_t max_places = PROBE_DEFAULT_MAX_PLACES;
	const struct option_spec options[] = {
		OPT_HEADING("What to do"),
		OPT_STRINGS('a', "add", &request.additions, "DEFINITION",
			    "add a probe: [[GROUP:]EVENT=]POINT [ARGUMENT...]"),
		OPT_STRINGS('D', "definition", &request.definitions, "DEFINITION",
			    "print what would be written to tracefs"),
		OPT_STRINGS('d', "del", &request.deletions, "FILTER", "remove the probes that match [GROUP:]EVENT"),
		OPT_STRING('l', "list", &request.list, "FILTER", "list the kernel's probes",
			   .flags = OPTION_VALUE_IF_WORD, .preset = "*"),
		OPT_STRING('L', "line", &request.lines, "LINES",
			   "show the lines that can be probed: FUNC or SRC, then [:FIRST[-LAST|+COUNT]]"),
		OPT_STRINGS('V', "vars", &request.points, "POINT", "list the variables at a probe point"),
		OPT_STRING('F', "funcs", &request.functions, "FILTER", "list the functions",
			   .flags = OPTION_VALUE_IF_WORD, .preset = ""),
		OPT_HEADING("Where"),
		OPT_STRING('x', "exec", &where->executable, "FILE", "probe a program or a library, not the kernel"),
		OPT_STRING('m', "module", &where->module, "NAME|FILE", "probe a kernel module"),
		OPT_STRING('k', "vmlinux", &where->vmlinux, "FILE",
			   "read the kernel's symbols and debug data from FILE"),
		OPT_STRING('s', "source", &where->source_directory, "DIR", "look for source files under DIR"),
		OPT_HEADING("How"),
		OPT_BOOL('f', "force", &request.force, "give a number to a new event whose name is taken"),
		OPT_BOOL('n', "dry-run", &request.dry_run, "say what -a or -d would do, and do nothing"),
		OPT_BOOL(0, "no-inlines", &where->no_inlines, "leave out inlined copies of a function"),
		OPT_U64(0, "max-probes", &max_places, "N", "allow one definition N places (128)"),
		OPT_BOOL(0, "partial", &where->allow_partial,
			 "give places that lack a named variable an event without it"),
		OPT_STRING(0, "filter", &request.variables.filter, "FILTER",
			   "with -V or -F, list only the names that match"),
		OPT_BOOL(0, "externs", &request.variables.with_globals, "with -V, list global variables too"),
		OPT_BOOL(0, "range", &request.variables.with_ranges,
			 "with -V, show over which offsets each variable lives"),
		OPT_BOOL(0, "bootconfig", &request.bootconfig, "with -D, print in the syntax of a boot configuration"),
		OPT_BOOL(0, "demangle", &request.demangle, "with -F, show C++ and Rust names as written (the default)"),
		OPT_BOOL(0, "demangle-kernel", &request.demangle_kernel, "the same for the kernel (the default)"),
		OPT_QUIET("print only results and errors"),
		OPT_VERBOSE,
		OPT_UNSUPPORTED(0, "cache", "definitions are worked out anew each time; save those of -D instead"),
		OPT_UNSUPPORTED(0, "symfs", "name the file with -x, -m or -k"),
		OPT_UNSUPPORTED(0, "target-ns", "name the file as -x /proc/PID/root/PATH"),
		OPT_END,
	};
	const struct command_line line = { "probe", "[OPTIONS] DEFINITION\n[OPTIONS] -a|-D|-d|-l|-L|-V|-F ...",
					   options };
	request.line = &line;
	options_parse(&line, &argc, argv);
	if (!max_places)
		options_fail(&line, error_new("--max-probes must be at least 1"));
	where->max_places = max_places;
	add_loose_words(&request, argc, argv);
	struct error *error = run(&request);
	/* Upstream exits with the negated errno. */
	int status = error ? 256 - (error->number ?: EINVAL) : 0;
	error_report(error);
	return status;
}
