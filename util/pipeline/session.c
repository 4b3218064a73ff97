#include "util/pipeline/session.h"

#include <fcntl.h>

#include "util/pipeline/aux.h"

struct session_option_table session_option_table(struct session_options *options)
{
	struct binary_search_options *search = &options->search;
	struct filter_options *filter = &options->filter;
	return (struct session_option_table){ {
		OPT_HEADING("Input"),
		OPT_STRING('i', "input", &options->input, "FILE", "read FILE, not perf.data; - is standard input"),
		OPT_BOOL('f', "force", &search->force, "use JIT maps that belong to other users"),
		OPT_ITRACE(&options->itrace),
		OPT_VERBOSE,
		OPT_HEADING("Names and stacks"),
		OPT_STRING(0, "symfs", &search->symfs, "DIR", "look for binaries and debug files under DIR"),
		OPT_STRING('k', "vmlinux", &search->vmlinux, "FILE", "take the kernel's symbols from this image"),
		OPT_BOOL(0, "ignore-vmlinux", &search->ignore_vmlinux, "do not search for a kernel image"),
		OPT_STRING(0, "kallsyms", &search->kallsyms, "FILE", "take the kernel's symbols from this list"),
		OPT_BOOL(0, "demangle", &search->demangle, "show C++ and Rust names as the source has them (default)"),
		OPT_BOOL(0, "inline", &options->inlines, "show inlined functions in call chains (default)"),
		OPT_INT(0, "max-stack", &options->max_stack, "N", "keep the innermost N frames of each stack"),
		OPT_BOOL(0, "leaf-callers", &options->leaf_callers,
			 "restore the caller that frame pointers skip above a frameless function (default)"),
		OPT_CALLBACK(0, "unwind-style", option_unwind_style, &options->unwind_style, "STYLE",
			     "unwind copied stacks with libdw (default) or libunwind"),
		OPT_IGNORED(0, "addr2line", "PATH", "not needed: lines are looked up in process"),
		OPT_HEADING("Filters (lists are comma-separated)"),
		OPT_STRING('c', "comms", &filter->comms, "LIST", "only threads with these names"),
		OPT_STRING('d', "dsos", &filter->dsos, "LIST", "only samples in these binaries"),
		OPT_STRING('S', "symbols", &filter->symbols, "LIST", "only samples in these functions"),
		OPT_STRING(0, "pid", &filter->pids, "LIST", "only these processes"),
		OPT_STRING(0, "tid", &filter->tids, "LIST", "only these threads"),
		OPT_STRING('C', "cpu", &filter->cpus, "LIST", "only these CPUs, such as 0,2-5"),
		OPT_STRING(0, "time", &filter->time, "RANGE",
			   "only START,END in seconds, or shares such as 10%/2 or 20%-50%"),
		OPT_END,
	} };
}

static struct error *open_input(const struct session_options *options, struct recording **recording)
{
	if (options->input_fd > 0)
		return recording_open_fd(options->input_fd, options->input ? options->input : "the recording",
					 recording);
	if (options->input)
		return recording_open(options->input, recording);
	struct stat status;
	bool piped = fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
	return recording_open(piped ? "-" : "perf.data", recording);
}

/* The space is the kernel's as it was at the sample, since BPF programs take over each other's addresses. */
static const char *name_kernel_address(const void *space, uint64_t address, uint64_t *offset)
{
	const struct mapping *mapping = space_find(space, address);
	const struct symbol *symbol = mapping ? binary_find_symbol(mapping->binary, address) : NULL;
	if (!symbol)
		return NULL;
	*offset = address - symbol->start;
	return binary_symbol_name(mapping->binary, symbol);
}

static void attach_tracepoints(struct session *session)
{
	struct recording *recording = session->recording;
	session->formats = tracepoint_formats_new(name_kernel_address);
	if (recording->features[FEATURE_TRACING_DATA].size) {
		struct error *error =
			tracepoint_formats_load(session->formats, recording->features[FEATURE_TRACING_DATA]);
		if (error)
			log_warning("%s: %s", recording->path, error->message);
		error_free(error);
	}
	vector_for_each(item, &recording->events) {
		struct event *event = *item;
		if (event->attr.type == PERF_TYPE_TRACEPOINT)
			event->tracepoint = tracepoint_formats_find(session->formats, event->attr.config);
		if (event->tracepoint && !event->has_recorded_name)
			event->name = tracepoint_name(event->tracepoint);
	}
}

struct error *session_open(const struct session_options *options, struct session **result)
{
	AUTO(session_close) struct session *session = xnew(struct session);
	session->options = *options;
	if (options->input && options->input_fd <= 0)
		TRY(archive_unpack(options->input, &session->archive));
	TRY(session->archive.folder ? recording_open(session->archive.recording, &session->recording)
				    : open_input(options, &session->recording));
	struct recording *recording = session->recording;
	if (session->archive.folder)
		recording->path = options->input;
	struct binary_search_options *search = &session->options.search;
	search->hostname = recording->hostname;
	search->origin_unknown = !recording->hostname;
	search->os_release = recording->os_release;
	search->arch = recording->arch;
	search->archive = session->archive.folder;
	search->written = recording->modified;
	session->binaries = binaries_new(search);
	session->machine = machine_new(session->binaries);
	session->sites = sites_new();
	session->prefetcher = prefetcher_new();
	session->recorded_event_count = recording->events.count;
	vector_for_each(binary, &recording->binaries)
		machine_add_build_id(session->machine, binary->path, &binary->build_id, binary->cpumode);
	attach_tracepoints(session);
	TRY(aux_open(session));
	TRY(unwind_check_style(options->unwind_style, session_arch(session)));
	TRY(filter_init(&session->filter, &options->filter, recording));
	session->counts = xcalloc(recording->events.count, sizeof(*session->counts));
	*result = take_pointer(session);
	return NULL;
}

void session_close(struct session *session)
{
	if (session->recording) {
		aux_close(session);
		filter_deinit(&session->filter);
		tracepoint_formats_free(session->formats);
		prefetcher_free(session->prefetcher);
		sites_free(session->sites);
		machine_free(session->machine);
		binaries_free(session->binaries);
		recording_close(session->recording);
	}
	archive_remove(&session->archive);
	health_deinit(&session->health);
	free(session->counts);
	free(session);
}
