#include <inttypes.h>

#include "builtin.h"
#include "util/data/describe.h"
#include "util/pipeline/session.h"

struct evlist_options {
	bool frequency, groups, attrs, trace_fields;
};

static void write_trace_fields(const struct event *event, struct outbuf *out)
{
	if (!event->tracepoint) {
		outbuf_string(out, " (not a tracepoint)");
		return;
	}
	size_t count;
	const struct tracepoint_field *fields = tracepoint_fields(event->tracepoint, &count);
	outbuf_string(out, count ? ": trace_fields: " : " (no trace field)");
	for (size_t i = 0; i < count; i++) {
		outbuf_string(out, i ? "," : "");
		outbuf_text(out, fields[i].name);
	}
}

static void write_event(const struct evlist_options *options, const struct recording *recording,
			const struct event *event, struct outbuf *out)
{
	if (options->groups && event->group_size > 1)
		describe_group(recording, event, out);
	if (options->groups && event->leader->group_size > 1)
		return;
	outbuf_text(out, event->name);
	if (options->attrs) {
		outbuf_string(out, ": ");
		describe_attr(&event->attr, ": ", ", ", out);
	} else if (options->frequency) {
		outbuf_printf(out, ": sample_%s=%" PRIu64, event->attr.freq ? "freq" : "period",
			      event->attr.sample_period);
	}
	if (options->trace_fields)
		write_trace_fields(event, out);
	outbuf_char(out, '\n');
}

int cmd_evlist(int argc, char **argv)
{
	struct session_options input = SESSION_DEFAULTS;
	struct evlist_options shown = { 0 };
	const struct option_spec options[] = {
		OPT_STRING('i', "input", &input.input, "FILE", "read FILE, not perf.data; - is standard input"),
		OPT_BOOL('F', "freq", &shown.frequency, "show each event's frequency or period"),
		OPT_BOOL('g', "group", &shown.groups, "show groups in braces"),
		OPT_BOOL('v', "verbose", &shown.attrs, "show every attribute that is set"),
		OPT_BOOL(0, "trace-fields", &shown.trace_fields, "show the fields of tracepoints"),
		OPT_IGNORED('f', "force", NULL, "not needed: a recording's owner is never checked"),
		OPT_END,
	};
	const struct command_line line = { "evlist", "[OPTIONS]", options };
	options_parse(&line, &argc, argv);
	options_refuse_arguments(&line, argc, argv);
	if (shown.groups && (shown.attrs || shown.frequency || shown.trace_fields))
		options_fail(&line, error_new("--group shows only names: give it alone"));
	AUTO(session_close) struct session *session = NULL;
	if (error_report(session_open(&input, &session)))
		return 1;
	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	for (size_t i = 0; i < session->recorded_event_count; i++)
		write_event(&shown, session->recording, session->recording->events.items[i], &out);
	outbuf_print(&out);
	return 0;
}
