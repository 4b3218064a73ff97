#include "util/base/janitor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "util/base/file.h"

/* Returns when the other end of the pipe closes. */
static void await_parent(int lifeline)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	dup2(lifeline, STDIN_FILENO);
	close(STDOUT_FILENO);
	closefrom(STDERR_FILENO + 1);
	read_all(STDIN_FILENO, &(char){ 0 }, 1);
}

struct error *janitor_start(struct janitor *janitor, void (*clean)(void *context), void *context)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC))
		return error_errno(errno, "cannot make a pipe");
	auto_close int read_end = ends[0], write_end = ends[1];
	pid_t pid = fork();
	if (pid < 0)
		return error_errno(errno, "cannot fork");
	if (pid == 0) {
		close(write_end);
		await_parent(read_end);
		clean(context);
		_exit(0);
	}
	*janitor = (struct janitor){ pid, take_fd(&write_end) };
	return NULL;
}

void janitor_finish(struct janitor *janitor)
{
	if (!janitor->pid)
		return;
	close(janitor->lifeline);
	waitpid(janitor->pid, NULL, 0);
	*janitor = (struct janitor){ 0 };
}
