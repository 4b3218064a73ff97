/* perf.data in every form, with its tracepoint formats, hardware traces and stacks to unwind. */
#include "tests/fuzz/fuzz.h"
#include "util/data/describe.h"
#include "util/hist/profile.h"
#include "util/script/script.h"

static struct session *open_session(const uint8_t *data, size_t size, const char *itrace)
{
	struct session_options options = SESSION_DEFAULTS;
	struct session *session = NULL;
	options.input_fd = fuzz_file(data, size);
	options.search.offline = options.search.ignore_vmlinux = true;
	options.search.kallsyms = "/dev/null";
	error_discard(itrace_parse(&options.itrace, itrace));
	error_discard(session_open(&options, &session));
	return session;
}

static void print_everything(struct session *session)
{
	CLEANUP(outbuf_deinit) struct outbuf header = { 0 };
	describe_header(session->recording, true, &header);
	struct script_options options = { 0 };
	memset(options.shown_records, true, sizeof(options.shown_records));
	error_discard(script_run(session, &options));
}

static void add_up(struct session *session)
{
	AUTO(profile_free) struct profile *profile = NULL;
	if (!error_discard(
		    profile_read(session, &(struct profile_options){ .stacks = true, .by_trace = true }, &profile)))
		pipeline_advise(session);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(session_close) struct session *for_script = open_session(data, size, "be");
	if (!for_script)
		return 0;
	print_everything(for_script);
	AUTO(session_close) struct session *for_report = open_session(data, size, "i10igl");
	if (for_report)
		add_up(for_report);
	return 0;
}
