#include "util/live/signals.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "util/base/cleanup.h"
#include "util/base/error.h"

static sigset_t stop_signals(void)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	/* A blocked signal is queued even if it is ignored, which would defeat nohup. */
	struct sigaction hangup;
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	return set;
}

int stop_signals_open(void)
{
	sigset_t set = stop_signals();
	int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		die("cannot watch for signals: %m");
	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	return fd;
}

int stop_signals_take(int fd)
{
	struct signalfd_siginfo info;
	return read(fd, &info, sizeof(info)) == sizeof(info) ? (int)info.ssi_signo : 0;
}

void stop_signals_unblock(int fd)
{
	/* timeout(1) and terminals may send one twice. */
	while (stop_signals_take(fd))
		continue;
	sigset_t set = stop_signals();
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

int measurement_outcome(struct error *error, int signal_fd, struct workload *workload)
{
	int failed = error_report(error), number = stop_signals_take(signal_fd);
	stop_signals_unblock(signal_fd);
	workload_end(workload);
	if (failed || number)
		return failed ?: -number;
	int status = workload_exit_status(workload);
	return status && WIFSIGNALED(workload->wait_status) ? -WTERMSIG(workload->wait_status) : status;
}

int exit_status_of(int outcome)
{
	if (outcome >= 0)
		return outcome;
	int number = -outcome;
	fflush(NULL);
	/* If the signal is a workload's, its core is the one that matters. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, number);
	signal(number, SIG_DFL);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	raise(number);
	_exit(128 + number);
}
