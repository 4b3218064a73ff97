/* perf script: prints every sample of a recording. */
#include <errno.h>

#include "builtin.h"
#include "util/cli/terminal.h"
#include "util/data/describe.h"
#include "util/pipeline/inspect.h"
#include "util/pipeline/pipeline.h"
#include "util/script/script.h"
#include "util/script/trace_fields.h"

enum {
	EXIT_FIELD_NOT_RECORDED = 255
};

struct settings {
	struct session_options session;
	struct script_options script;
	bool since_first, since_previous;
	bool header, header_only, full_header, dump;
};

static void parse_arguments(struct settings *settings, int argc, char **argv)
{
	struct script_options *script = &settings->script;
	bool *shown = script->shown_records;
	const char *no_scripting = "pipe the text of perf script into your program";
	struct session_option_table shared = session_option_table(&settings->session);
	struct trace_view trace_view = { &script->fields, &settings->session.itrace, &script->nanoseconds };
	const struct option_spec options[] = {
		OPT_HEADING("Fields"),
		OPT_CALLBACK('F', "fields", field_request_option, &script->fields, "[KIND:]LIST",
			     "print these fields, or change the defaults with +FIELD and -FIELD.\n"
			     "KIND: hw sw trace raw break other\n"
			     "LIST: comm pid tid cpu misc tod time period event flags trace addr\n"
			     "data_src weight ins_lat retire_lat ip sym symoff dso dsoff srcline\n"
			     "iregs uregs brstack brstacksym brstackoff bpf-output phys_addr\n"
			     "data_page_size code_page_size callindent insn insnlen disasm"),
		OPT_BOOL(0, "ns", &script->nanoseconds, "print times to the nanosecond"),
		OPT_BOOL(0, "reltime", &settings->since_first, "count time from the first sample"),
		OPT_BOOL(0, "deltatime", &settings->since_previous, "count time from the sample before"),
		OPT_BOOL('L', "Latency", &script->narrow, "use narrow comm and cpu columns"),
		OPT_BOOL('G', "hide-call-graph", &script->hide_stacks, "print one line per sample, without its stack"),
		OPT_STRING(0, "stop-bt", &script->stack_ends, "SYMBOLS", "end each stack at any of these functions"),
		OPT_BOOL(0, "full-source-path", &script->full_source_paths, "keep the directories in srcline"),
		OPT_HEADING("Hardware traces"),
		OPT_CALLBACK(0, "call-trace", option_call_trace, &trace_view, NULL, "print the calls, as a tree"),
		OPT_CALLBACK(0, "call-ret-trace", option_call_return_trace, &trace_view, NULL,
			     "the same with the returns"),
		OPT_CALLBACK(0, "insn-trace", option_instruction_trace, &trace_view, "raw|disasm",
			     "print every instruction", .flags = OPTION_OPTIONAL_VALUE),
		OPT_UNSUPPORTED(0, "graph-function", NULL),
		OPT_UNSUPPORTED(0, "stitch-lbr", NULL),
		OPT_HEADING("Other records"),
		OPT_BOOL(0, "show-mmap-events", &shown[PERF_RECORD_MMAP], "print mappings"),
		OPT_BOOL(0, "show-task-events", &shown[PERF_RECORD_COMM], "print forks, exits and changes of name"),
		OPT_BOOL(0, "show-switch-events", &shown[PERF_RECORD_SWITCH], "print context switches"),
		OPT_BOOL(0, "show-lost-events", &shown[PERF_RECORD_LOST], "print where records were lost"),
		OPT_BOOL(0, "show-namespace-events", &shown[PERF_RECORD_NAMESPACES], "print changes of namespace"),
		OPT_BOOL(0, "show-cgroup-events", &shown[PERF_RECORD_CGROUP], "print new cgroups"),
		OPT_BOOL(0, "show-bpf-events", &shown[PERF_RECORD_BPF_EVENT], "print BPF programs as they come and go"),
		OPT_BOOL(0, "show-text-poke-events", &shown[PERF_RECORD_TEXT_POKE],
			 "print patches to the kernel's code"),
		OPT_BOOL(0, "header", &settings->header, "first describe the recording"),
		OPT_BOOL(0, "header-only", &settings->header_only, "only describe the recording"),
		OPT_BOOL('I', "show-info", &settings->full_header, "add the topology to that description"),
		OPT_BOOL('D', "dump-raw-trace", &settings->dump, "dump every record"),
		OPT_HEADING("Windows between events"),
		OPT_STRING(0, "switch-on", &script->switch_on, "EVENT", "start printing after a sample of EVENT"),
		OPT_STRING(0, "switch-off", &script->switch_off, "EVENT", "stop printing at a sample of EVENT"),
		OPT_BOOL(0, "show-on-off-events", &script->show_switching_samples, "print those samples too"),
		OPT_IGNORED('a', "all-cpus", NULL, "no effect: the recording decides"),
		OPT_UNSUPPORTED('s', "script", no_scripting),
		OPT_UNSUPPORTED('g', "gen-script", no_scripting),
		OPT_UNSUPPORTED('l', "list", no_scripting),
		OPT_UNSUPPORTED(0, "dlfilter", no_scripting),
		OPT_UNSUPPORTED(0, "dlarg", no_scripting),
		OPT_UNSUPPORTED(0, "list-dlfilters", no_scripting),
		OPT_UNSUPPORTED('d', "debug-mode", NULL),
		OPT_UNSUPPORTED(0, "addr-range", NULL),
		OPT_UNSUPPORTED(0, "dump-unsorted-raw-trace", "use -D"),
		OPT_UNSUPPORTED(0, "max-blocks", NULL),
		OPT_UNSUPPORTED(0, "per-event-dump", "choose events with -F KIND:"),
		OPT_UNSUPPORTED(0, "show-kernel-path", NULL),
		OPT_UNSUPPORTED(0, "show-round-events", "use -D"),
		OPT_UNSUPPORTED(0, "xed", "use -F +disasm"),
		OPT_QUIET("give no warnings or advice"),
		OPT_INCLUDE(shared.specs),
		OPT_END,
	};
	const struct command_line line = { "script", "[OPTIONS]", options };
	options_parse(&line, &argc, argv);
	if (argc)
		options_fail(&line, error_new("running a script ('%s') is not implemented: %s", argv[0], no_scripting));
	if (settings->since_first && settings->since_previous)
		options_fail(&line, error_new("--reltime and --deltatime exclude each other"));

	if (settings->since_first || settings->since_previous)
		script->time_origin = settings->since_first ? TIME_SINCE_FIRST : TIME_SINCE_PREVIOUS;
	settings->session.itrace.wants_flags = field_request_names(&script->fields, FIELD_FLAGS);
	settings->session.itrace.wants_call_depth = field_request_names(&script->fields, FIELD_CALLINDENT);
	shown[RECORD_AUXTRACE_ERROR] = settings->session.itrace.errors;
	shown[PERF_RECORD_MMAP2] = shown[PERF_RECORD_MMAP];
	shown[PERF_RECORD_FORK] = shown[PERF_RECORD_EXIT] = shown[PERF_RECORD_COMM];
	shown[PERF_RECORD_SWITCH_CPU_WIDE] = shown[PERF_RECORD_SWITCH];
	shown[PERF_RECORD_KSYMBOL] = shown[PERF_RECORD_BPF_EVENT];
}

static struct error *run(const struct settings *settings)
{
	AUTO(session_close) struct session *session = NULL;
	TRY(session_open(&settings->session, &session));
	if (settings->session.itrace.wants_call_depth && !session->aux)
		return error_new("%s has no branch trace to show calls from", session->recording->path);
	pager_start();
	if (settings->header || settings->header_only) {
		CLEANUP(outbuf_deinit) struct outbuf header = { 0 };
		describe_header(session->recording, settings->full_header, &header);
		outbuf_print(&header);
	}
	if (settings->header_only)
		return NULL;
	if (settings->dump)
		return inspect_dump(session);
	TRY(script_run(session, &settings->script));
	pipeline_advise(session);
	return NULL;
}

int cmd_script(int argc, char **argv)
{
	struct settings settings = { .session = SESSION_DEFAULTS };
	parse_arguments(&settings, argc, argv);
	struct error *error = run(&settings);
	bool field_not_recorded = error && error->number == ENODATA;
	int status = error_report(error);
	return field_not_recorded ? EXIT_FIELD_NOT_RECORDED : status;
}
