#include "util/trace/probes.h"

enum {
	REMOVAL_TRIES = 100,
	REMOVAL_PAUSE_USEC = 50000,
};

/* A tracer that was killed closes its events some time after the janitor wakes, and until then they are busy. */
static void remove_patiently(void *set)
{
	for (int i = 1; i < REMOVAL_TRIES && error_discard(probe_set_remove(set)); i++)
		usleep(REMOVAL_PAUSE_USEC);
	error_report(probe_set_remove(set));
}

/* The command, or else the program of the first process given; NULL for the kernel. */
static char *program_to_probe(const struct trace_options *options)
{
	const char *ids = options->target.pids ?: options->target.tids;
	if (!ids)
		return options->command ? xstrdup(options->command[0]) : NULL;
	auto_free char *link = xasprintf("/proc/%ld/exe", strtol(ids, NULL, 10));
	return realpath(link, NULL) ?: take_pointer(link);
}

struct error *run_probes_place(struct run_probes *probes, struct trace_options *options)
{
	if (!options->probes.count)
		return NULL;
	auto_free char *program = program_to_probe(options);
	vector_for_each(text, &options->probes)
		TRY(probe_set_define(&probes->set, &(struct probe_options){ .executable = program }, *text));
	TRY(probe_set_install(&probes->set, PROBE_RENAME));
	vector_for_each(event, &probes->set.events)
		vector_push(&options->events, (struct trace_event){ xasprintf("%s:%s", event->group, event->name) });
	return janitor_start(&probes->janitor, remove_patiently, &probes->set);
}

void run_probes_remove(struct run_probes *probes)
{
	if (!probes->janitor.pid)
		error_report(probe_set_remove(&probes->set));
	janitor_finish(&probes->janitor);
	probe_set_deinit(&probes->set);
}
