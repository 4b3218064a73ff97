#include "util/base/janitor.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "util/base/file.h"

/* Returns when the other end of the lifeline closes. */
static void await_parent(int lifeline)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	dup2(lifeline, STDIN_FILENO);
	close(STDOUT_FILENO);
	closefrom(STDERR_FILENO + 1);
	write_all(STDIN_FILENO, "", 1);
	read_all(STDIN_FILENO, &(char){ 0 }, 1);
}

struct error *janitor_start(struct janitor *janitor, void (*clean)(void *context), void *context)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno(errno, "cannot make a socket");
	auto_close int ours = ends[0], theirs = ends[1];
	pid_t pid = fork();
	if (pid < 0)
		return error_errno(errno, "cannot fork");
	if (pid == 0) {
		close(ours);
		await_parent(theirs);
		clean(context);
		_exit(0);
	}
	/* Until it answers, a signal to our process group would end it too. */
	close(take_fd(&theirs));
	read_all(ours, &(char){ 0 }, 1);
	*janitor = (struct janitor){ pid, take_fd(&ours) };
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

void janitor_dismiss(struct janitor *janitor)
{
	if (janitor->pid)
		kill(janitor->pid, SIGKILL);
	janitor_finish(janitor);
}
