#include "util/suite/suite.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "util/base/file.h"
#include "util/base/parallel.h"
#include "util/base/text.h"

/* How long a test that is told to stop gets to undo what it did. */
#define GRACE_TIME (5 * NSEC_PER_SEC)

static char *find_directory(const char *program)
{
	static const char *const places[] = { "tests/shell", "../share/perf/tests/shell", "../../tests/shell" };
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		auto_free char *path = xasprintf("%.*s%s", (int)(text_basename(program) - program), program, places[i]);
		char *found = realpath(path, NULL);
		if (found)
			return found;
	}
	return NULL;
}

static struct error *add_test(struct suite *suite, const char *directory, const char *name)
{
	auto_free char *path = xasprintf("%s/%s", directory, name);
	CLEANUP(outbuf_deinit) struct outbuf script = { 0 };
	TRY(file_read(path, &script));
	const char *line = strchr(outbuf_cstring(&script), '\n');
	if (!line || line[1] != '#')
		return error_new("%s: the second line must be a comment that describes the test", path);
	auto_free char *description = xstrndup(line + 2, strcspn(line + 2, "\n"));
	vector_push(&suite->tests, (struct test){ take_pointer(path), xstrdup(text_trim(description)) });
	return NULL;
}

struct error *suite_init(struct suite *suite, const char *given_directory)
{
	*suite = (struct suite){ .program = realpath("/proc/self/exe", NULL) };
	if (!suite->program)
		return error_errno(errno, "cannot find this program through /proc/self/exe");
	auto_free char *directory = given_directory ? realpath(given_directory, NULL) : find_directory(suite->program);
	if (!directory)
		return error_new("there is no test suite %s %s", given_directory ? "in" : "beside",
				 given_directory ? given_directory : suite->program);
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	TRY(directory_list(directory, &names));
	vector_for_each(name, &names)
		if (text_ends_with(*name, ".sh"))
			TRY(add_test(suite, directory, *name));
	return NULL;
}

void suite_deinit(struct suite *suite)
{
	vector_for_each(test, &suite->tests) {
		free(test->path);
		free(test->description);
	}
	vector_deinit(&suite->tests);
	free(suite->program);
}

static _Noreturn void become_test(const struct suite *suite, const struct test *test, const char *scratch, int output,
				  const sigset_t *signal_mask)
{
	const char *home = getenv("HOME");
	/* rustc is often a launcher that looks for its toolchain in the home directory. */
	if (home)
		setenv("RUSTUP_HOME", xasprintf("%s/.rustup", home), 0);
	setenv("PERF", suite->program, 1);
	setenv("HOME", scratch, 1);
	setenv("TMPDIR", scratch, 1);
	unsetenv("XDG_CACHE_HOME");
	unsetenv("PERF_BUILDID_DIR");
	setsid();
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	/* A shell cannot catch a signal that was ignored when it started, as these are in a background job. */
	signal(SIGINT, SIG_DFL);
	signal(SIGQUIT, SIG_DFL);
	signal(SIGPIPE, SIG_DFL);
	sigprocmask(SIG_SETMASK, signal_mask, NULL);
	if (chdir(scratch) == 0)
		execlp("bash", "bash", test->path, (char *)NULL);
	perror(test->path);
	_exit(1);
}

/* Gives 0 once the test has ended, -1 if the time is up, or the signal that interrupted us. */
static int wait_for_test(pid_t test, const sigset_t *signals, uint64_t time_limit, int *status)
{
	for (uint64_t start = monotonic_nanoseconds();;) {
		/* Orphans are ours to reap, and a test may be waiting for one to be gone. */
		for (pid_t ended; (ended = waitpid(-1, status, WNOHANG)) > 0;)
			if (ended == test)
				return 0;
		uint64_t spent = monotonic_nanoseconds() - start, left = time_limit - spent;
		if (spent >= time_limit)
			return -1;
		int number =
			sigtimedwait(signals, NULL,
				     &(struct timespec){ (time_t)(left / NSEC_PER_SEC), (long)(left % NSEC_PER_SEC) });
		if (number > 0 && number != SIGCHLD)
			return number;
	}
}

/* Whatever the test started, even in another session, becomes our child when its parent dies. */
static void kill_descendants(void)
{
	for (;;) {
		auto_free char *list = file_text("/proc/self/task/%d/children", getpid());
		auto_vector int_vector children = { 0 };
		if (!list || error_discard(text_to_int_list(list, INT32_MAX, &children)) || !children.count)
			return;
		vector_for_each(child, &children)
			kill(*child, SIGKILL);
		vector_for_each(child, &children)
			waitpid(*child, NULL, 0);
	}
}

static enum verdict supervise(pid_t test, const sigset_t *signals, uint64_t time_limit, int output)
{
	int status = 0, ending = wait_for_test(test, signals, time_limit, &status);
	if (ending) {
		kill(-test, SIGTERM);
		wait_for_test(test, signals, GRACE_TIME, &status);
	}
	kill(-test, SIGKILL);
	kill_descendants();
	if (ending < 0)
		dprintf(output, "stopped at the time limit of %g s\n", (double)time_limit / 1e9);
	if (ending)
		return ending < 0 ? VERDICT_FAILED : VERDICT_INTERRUPTED;
	return status == 0 ? VERDICT_OK : WIFEXITED(status) && WEXITSTATUS(status) == 2 ? VERDICT_SKIP : VERDICT_FAILED;
}

struct error *suite_run(const struct suite *suite, const struct test *test, uint64_t time_limit, enum verdict *verdict,
			struct outbuf *output)
{
	const char *temporary = getenv("TMPDIR");
	/* Upstream, which tests compare with, takes any path that starts with /tmp/perf- for a JIT's map. */
	auto_free char *scratch = xasprintf("%s/perftest-XXXXXX", temporary && *temporary == '/' ? temporary : "/tmp");
	auto_close int log = memfd_create("test output", MFD_CLOEXEC);
	if (log < 0 || fcntl(log, F_SETFL, O_APPEND) || !mkdtemp(scratch))
		return error_errno(errno, "cannot create %s", scratch);
	sigset_t signals, before;
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, &before);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid_t child = fork();
	if (child == 0)
		become_test(suite, test, scratch, log, &before);
	if (child < 0)
		dprintf(log, "cannot start the test: %m\n");
	*verdict = child < 0 ? VERDICT_FAILED : supervise(child, &signals, time_limit, log);
	struct error *leftover = directory_remove(scratch);
	sigprocmask(SIG_SETMASK, &before, NULL);
	TRY(leftover);
	CLEANUP(mapped_file_close) struct mapped_file printed = { 0 };
	TRY(mapped_file_from_fd(&printed, log, "the test's output"));
	outbuf_bytes(output, printed.data, printed.size);
	return NULL;
}
