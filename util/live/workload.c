#include "util/live/workload.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "util/base/file.h"

/* The gate carries one byte that says to go, and back the errno of a failed exec. A successful one closes it. */
static _Noreturn void run_child(int gate, char *const *argv, bool output_to_stderr)
{
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_NAME, "perf-exec");
	/* What workload_end() would do, should we be killed before we can call it. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (output_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	char go;
	if (read_all(gate, &go, 1) == 1) {
		execvp(argv[0], argv);
		int number = errno;
		write_all(gate, &number, sizeof(number));
	}
	_exit(127);
}

struct error *workload_prepare(struct workload *workload, char *const *argv, bool output_to_stderr)
{
	*workload = (struct workload){ .name = argv[0] };
	int gate[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate))
		return error_errno(errno, "cannot start %s", argv[0]);
	auto_close int ours = gate[0], theirs = gate[1];
	/* If it was left ignored, the kernel would discard the exit status. */
	signal(SIGCHLD, SIG_DFL);
	pid_t pid = fork();
	if (pid < 0)
		return error_errno(errno, "cannot start %s", argv[0]);
	if (pid == 0) {
		close(ours);
		run_child(theirs, argv, output_to_stderr);
	}
	workload->pid = pid;
	workload->gate_fd = take_fd(&ours);
	workload->exit_fd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (workload->exit_fd >= 0)
		return NULL;
	return error_errno(errno, "cannot watch %s%s", argv[0], errno == ENOSYS ? " (that needs Linux 5.3)" : "");
}

struct error *workload_start(struct workload *workload)
{
	if (!workload->pid)
		return NULL;
	auto_close int gate = take_fd(&workload->gate_fd);
	int number = 0;
	if (send(gate, "", 1, MSG_NOSIGNAL) < 0 || read_all(gate, &number, sizeof(number)) < 0)
		number = errno;
	return number ? error_errno(number, "cannot run %s", workload->name) : NULL;
}

static bool reap(struct workload *workload, int flags)
{
	while (!workload->ended) {
		pid_t result = wait4(workload->pid, &workload->wait_status, flags, &workload->usage);
		if (result == 0)
			return false;
		workload->ended = result > 0 || errno != EINTR;
	}
	return true;
}

bool workload_has_ended(struct workload *workload)
{
	return workload->pid && reap(workload, WNOHANG);
}

void workload_wait(struct workload *workload)
{
	if (workload->pid)
		reap(workload, 0);
}

void workload_end(struct workload *workload)
{
	if (!workload->pid || workload_has_ended(workload))
		return;
	workload->terminated = true;
	kill(workload->pid, workload->gate_fd >= 0 ? SIGKILL : SIGTERM);
	kill(workload->pid, SIGCONT);
	reap(workload, 0);
}

int workload_exit_status(const struct workload *workload)
{
	int status = workload->wait_status;
	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	return workload->terminated && WTERMSIG(status) == SIGTERM ? 0 : 128 + WTERMSIG(status);
}

void workload_deinit(struct workload *workload)
{
	if (!workload->pid)
		return;
	workload_end(workload);
	close_on_exit(&workload->gate_fd);
	close_on_exit(&workload->exit_fd);
	*workload = (struct workload){ 0 };
}
