#include "util/cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <strings.h>
#include <sys/wait.h>

#include "util/base/parallel.h"
#include "util/base/text.h"

/* There is one standard output, so there is one pager. */
static struct {
	bool disabled;
	pid_t pid;
} pager;

static void wait_for_pager(void)
{
	close(STDOUT_FILENO);
	while (waitpid(pager.pid, NULL, 0) < 0 && errno == EINTR)
		continue;
}

static void finish_paging(void)
{
	fflush(stdout);
	wait_for_pager();
	log_release();
}

/* The pager owns the terminal, so the shell must not get it back first. */
static void wait_for_pager_and_die(int number)
{
	wait_for_pager(); // NOLINT(bugprone-signal-handler): close and waitpid are safe here
	signal(number, SIG_DFL);
	raise(number);
}

static const char *pager_command(void)
{
	const char *command = getenv("PERF_PAGER");
	if (!command)
		command = getenv("PAGER");
	if (!command && access("/usr/bin/less", X_OK) == 0)
		command = "less";
	return command && *command && !text_equal(command, "cat") ? command : NULL;
}

void pager_start(void)
{
	const char *command = pager_command();
	int ends[2];
	if (pager.disabled || pager.pid || !command || !isatty(STDOUT_FILENO) || pipe2(ends, O_CLOEXEC))
		return;
	setenv("LESS", "FRSX", 0);
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	char *const words[] = { "sh", "-c", (char *)command, NULL };
	if (posix_spawn(&pager.pid, "/bin/sh", &actions, NULL, words, environ) == 0) {
		dup2(ends[1], STDOUT_FILENO);
		log_hold();
		atexit(finish_paging);
		signal(SIGINT, wait_for_pager_and_die);
		signal(SIGTERM, wait_for_pager_and_die);
	}
	posix_spawn_file_actions_destroy(&actions);
	close(ends[0]);
	close(ends[1]);
}

void pager_disable(void)
{
	pager.disabled = true;
}

bool terminal_is_output(void)
{
	return pager.pid || isatty(STDOUT_FILENO);
}

static bool terminal_is_dumb(void)
{
	const char *name = getenv("TERM");
	return !name || text_equal(name, "dumb");
}

bool color_wanted(enum color_mode mode)
{
	const char *no_color = getenv("NO_COLOR");
	if (mode != COLOR_AUTO)
		return mode == COLOR_ALWAYS;
	return terminal_is_output() && !terminal_is_dumb() && !(no_color && *no_color);
}

struct error *option_color_mode(void *target, const char *value, bool negated)
{
	enum color_mode *mode = target;
	if (negated || (value && strcasecmp(value, "never") == 0))
		*mode = COLOR_NEVER;
	else if (!value || strcasecmp(value, "always") == 0)
		*mode = COLOR_ALWAYS;
	else if (strcasecmp(value, "auto") == 0)
		*mode = COLOR_AUTO;
	else
		return error_new("'%s' is not always, never or auto", value);
	return NULL;
}

void progress_init(struct progress *progress, const char *label)
{
	*progress = (struct progress){
		.label = label,
		.next_draw = monotonic_nanoseconds() + 500 * NSEC_PER_MSEC,
		.enabled = isatty(STDERR_FILENO) && !pager.pid && !terminal_is_dumb() && log_level() == LOG_NORMAL,
	};
}

void progress_update(struct progress *progress, uint64_t done, uint64_t total)
{
	static const char bar[] = "##############################";
	const int width = sizeof(bar) - 1;
	if (!progress->enabled || !total || monotonic_nanoseconds() < progress->next_draw)
		return;
	double share = MIN((double)done / (double)total, 1);
	fprintf(stderr, "\r%s [%-*.*s] %3.0f%%\r", progress->label, width, (int)(share * width), bar, share * 100);
	progress->next_draw = monotonic_nanoseconds() + 100 * NSEC_PER_MSEC;
	progress->drawn = true;
}

void progress_deinit(struct progress *progress)
{
	if (progress->drawn)
		fputs("\033[K", stderr);
	progress->drawn = false;
}
