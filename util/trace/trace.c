#include "util/trace/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/utsname.h>

#include "util/base/file.h"
#include "util/base/place.h"
#include "util/trace/live.h"

static struct error *make_catalog(const struct trace_options *options, const char *recorded_arch,
				  struct syscall_catalog **catalog)
{
	struct utsname host;
	uname(&host);
	const char *name = recorded_arch ?: host.machine;
	const struct syscall_arch *arch = syscall_arch_find(name);
	if (!arch)
		return error_new("the system calls of %s are not known: only those of x86_64 and aarch64 are", name);
	*catalog = syscall_catalog_new(arch);
	if (options->syscalls && !options->syscall_words.count)
		return NULL;
	return syscall_catalog_select(*catalog, options->syscalls ? &options->syscall_words : &(string_vector){ 0 });
}

static struct error *check_recording(const struct trace_options *options, const struct recording *recording)
{
	vector_for_each(event, &recording->events) {
		const struct event_attr *attr = &(*event)->attr;
		if (attr->type == PERF_TYPE_TRACEPOINT ||
		    (attr->type == PERF_TYPE_SOFTWARE &&
		     (attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ || attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN)))
			return NULL;
	}
	return error_new("%s has no system calls, tracepoints or page faults: make one with 'perf trace record'",
			 recording->path);
}

static void advise(const struct trace_options *options, const struct sample_source *source)
{
	const struct listing *listing = source->listing;
	if (listing->lost)
		log_warning("%" PRIu64 " events were lost: %s with a larger -m, or select fewer with -e", listing->lost,
			    source->live ? "run again" : "record again");
	if (!options->listing.lines && !options->listing.paths.count)
		return;
	if (source->probes.refused && (source->lacked_names || !source->live))
		log_warning(
			"probe:vfs_getname does not give the name of the current call, so paths are shown as pointers.\n"
			"Define it with pathname=result->name:string.");
	else if (source->lacked_names)
		log_note(
			"perf: paths are shown as pointers. Their names need BPF (root, and no --no-bpf or -i), or a probe:\n"
			"  perf probe 'vfs_getname=getname_flags:LINE pathname=result->name:string'\n"
			"where 'perf probe -L getname_flags' shows LINE to be 'result->uptr = filename'.");
}

static struct error *run(struct trace_options *options, int *status)
{
	AUTO(session_close) struct session *session = NULL;
	if (options->session.input) {
		TRY(refuse_overwriting(options->session.input, options->output));
		TRY(session_open(&options->session, &session));
		TRY(check_recording(options, session->recording));
	}
	AUTO(syscall_catalog_free) struct syscall_catalog *catalog = NULL;
	TRY(make_catalog(options, session ? session->recording->arch : NULL, &catalog));
	auto_close int file = -1;
	if (options->output)
		TRY(file_create(options->output, 0666, &file));

	CLEANUP(listing_deinit) struct listing listing;
	listing_init(&listing, &options->listing, catalog, options->output ? file : STDERR_FILENO,
		     options->output ?: "the trace");
	CLEANUP(sample_source_deinit) struct sample_source source = { options, &listing, .live = !session };
	if (session) {
		source.descriptors.disabled = options->target.tids || options->target.cpus;
		TRY(sample_source_run(&source, session));
		TRY(listing_finish(&listing));
	} else {
		TRY(trace_live(options, &source, status));
	}
	advise(options, &source);
	return NULL;
}

int trace_run(struct trace_options *options)
{
	int status = 0;
	struct error *error = run(options, &status);
	if (error && error->number == EPIPE) {
		error_free(error);
		return 128 + SIGPIPE;
	}
	return error_report(error) ?: status;
}

int trace_record(int (*record)(int argc, char **argv), int argc, char **argv)
{
	static const char *const preset[] = {
		"record", "-R", "-m", "1024", "-c", "1", "-e", SYSCALL_ENTER_EVENT, "-e", SYSCALL_EXIT_EVENT,
	};
	CLEANUP(getname_probes_deinit) struct getname_probes probes = { 0 };
	auto_vector argument_vector words = { 0 };
	getname_probes_find(&probes);
	vector_append(&words, preset, ARRAY_SIZE(preset));
	vector_for_each(name, &probes.trusted)
		vector_append(&words, ((const char *[]){ "-e", *name }), 2);
	vector_append(&words, argv, argc);
	vector_push(&words, NULL);
	return record(words.count - 1, (char **)words.items);
}

void trace_options_deinit(struct trace_options *options)
{
	vector_for_each(event, &options->events)
		free(event->text);
	vector_deinit(&options->events);
	string_vector_deinit(&options->syscall_words);
	vector_deinit(&options->probes);
	vector_deinit(&options->excluded_pids);
	vector_deinit(&options->listing.paths);
}
