#include "util/trace/probes.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "util/base/file.h"

enum {
	REMOVAL_TRIES = 100,
	REMOVAL_PAUSE_USEC = 50000,
};

/* A tracer that was killed closes its events some time after it closes the pipe, and until then they are busy. */
static _Noreturn void run_janitor(struct probe_set *set, int fd)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	read_all(fd, &(char){ 0 }, 1);
	for (int i = 1; i < REMOVAL_TRIES && error_discard(probe_set_remove(set)); i++)
		usleep(REMOVAL_PAUSE_USEC);
	_exit(error_report(probe_set_remove(set)));
}

static struct error *start_janitor(struct run_probes *probes)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC))
		return error_errno(errno, "cannot make a pipe");
	auto_close int read_end = ends[0], write_end = ends[1];
	pid_t pid = fork();
	if (pid < 0)
		return error_errno(errno, "cannot fork");
	if (!pid) {
		close(write_end);
		run_janitor(&probes->set, read_end);
	}
	probes->janitor = pid;
	probes->janitor_fd = take_fd(&write_end);
	return NULL;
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
	return start_janitor(probes);
}

void run_probes_remove(struct run_probes *probes)
{
	if (probes->janitor) {
		close(probes->janitor_fd);
		waitpid(probes->janitor, NULL, 0);
	} else {
		error_report(probe_set_remove(&probes->set));
	}
	probe_set_deinit(&probes->set);
}
