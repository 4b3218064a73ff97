#include <signal.h>

#include "builtin.h"
#include "util/base/text.h"
#include "util/cli/options.h"
#include "util/cli/terminal.h"
#include "util/suite/suite.h"

struct run {
	struct suite suite;
	char **wanted; /* numbers and words; ends at NULL */
	string_vector skipped;
	uint64_t time_limit;
	int description_width;
	bool only_list, failed, interrupted;
};

static void run_deinit(struct run *run)
{
	suite_deinit(&run->suite);
	string_vector_deinit(&run->skipped);
}

static bool matches(const struct run *run, const struct test *test, const char *word)
{
	uint64_t number;
	if (text_to_u64(word, &number))
		return number == (uint64_t)(test - run->suite.tests.items) + 1;
	return strcasestr(test->description, word) || text_equal(text_basename(test->path), text_basename(word));
}

static bool is_wanted(const struct run *run, const struct test *test)
{
	for (char **word = run->wanted; *word; word++)
		if (matches(run, test, *word))
			return true;
	return !*run->wanted;
}

static void print_verdict(struct outbuf *out, enum verdict verdict, const char *reason)
{
	static const char *const words[] = { "Ok", "Skip", "FAILED!", "Interrupted" };
	static const char *const colors[] = { COLOR_GREEN, COLOR_YELLOW, COLOR_RED, COLOR_RED };
	bool color = color_wanted(COLOR_AUTO);
	outbuf_printf(out, "%s%s%s", color ? colors[verdict] : "", words[verdict], color ? COLOR_RESET : "");
	if (verdict == VERDICT_SKIP) {
		outbuf_string(out, " (");
		outbuf_text(out, reason);
		outbuf_char(out, ')');
	}
	outbuf_char(out, '\n');
	outbuf_print(out);
}

static struct error *run_test(struct run *run, const struct test *test)
{
	CLEANUP(outbuf_deinit) struct outbuf line = { 0 }, output = { 0 };
	size_t number = test - run->suite.tests.items + 1;
	int number_width = run->suite.tests.count < 100 ? 2 : 3;
	if (run->only_list)
		outbuf_printf(&line, "%*zu: %s\n", number_width, number, test->description);
	else
		outbuf_printf(&line, "%*zu: %-*s : ", number_width, number, run->description_width, test->description);
	outbuf_print(&line);
	if (run->only_list)
		return NULL;
	vector_for_each(word, &run->skipped) {
		if (matches(run, test, *word)) {
			print_verdict(&line, VERDICT_SKIP, "user override");
			return NULL;
		}
	}
	enum verdict verdict = VERDICT_FAILED;
	TRY(suite_run(&run->suite, test, run->time_limit, &verdict, &output));
	outbuf_cstring(&output);
	const char *printed = text_trim(output.data), *last_line = strrchr(printed, '\n');
	/* Tools exit with 2 for their own reasons, and under `set -e` so does the script. */
	if (verdict == VERDICT_SKIP && (!*printed || strstr(last_line ? last_line : printed, " failed: ")))
		verdict = VERDICT_FAILED;
	print_verdict(&line, verdict, last_line ? last_line + 1 : printed);
	if (*printed && (verdict == VERDICT_FAILED || log_level() >= LOG_VERBOSE))
		log_note("%s", printed);
	run->failed |= verdict == VERDICT_FAILED;
	run->interrupted = verdict == VERDICT_INTERRUPTED;
	return NULL;
}

static struct error *run_tests(struct run *run, const char *directory)
{
	TRY(suite_init(&run->suite, directory));
	for (char **word = run->wanted; *word; word++) {
		bool found = false;
		vector_for_each(test, &run->suite.tests)
			found |= matches(run, test, *word);
		if (!found)
			return error_new("no test matches '%s': see 'perf test list'", *word);
	}
	vector_for_each(test, &run->suite.tests)
		if (is_wanted(run, test))
			run->description_width = MAX(run->description_width, (int)strlen(test->description));
	vector_for_each(test, &run->suite.tests)
		if (is_wanted(run, test) && !run->interrupted)
			TRY(run_test(run, test));
	return NULL;
}

static struct error *option_time_limit(void *target, const char *value, bool negated)
{
	return text_to_duration(value, NSEC_PER_SEC, target) ? NULL : error_new("'%s' is not a time in seconds", value);
}

int cmd_test(int argc, char **argv)
{
	CLEANUP(run_deinit) struct run run = { .time_limit = 300 * NSEC_PER_SEC };
	const char *skip = "", *directory = NULL;
	const struct option_spec options[] = {
		OPT_CALLBACK('v', "verbose", option_verbose, NULL, NULL,
			     "show what every test prints, not only failed ones"),
		OPT_STRING('s', "skip", &skip, "LIST", "skip the tests with these numbers or words"),
		OPT_CALLBACK(0, "timeout", option_time_limit, &run.time_limit, "SECONDS",
			     "fail a test that takes longer (300)"),
		OPT_STRING(0, "suite", &directory, "DIR", "run the scripts in DIR instead"),
		OPT_IGNORED('S', "sequential", NULL, "tests always run one at a time"),
		OPT_UNSUPPORTED('F', "dont-fork", NULL),
		OPT_UNSUPPORTED('w', "workload", NULL),
		OPT_END,
	};
	options_parse(&(struct command_line){ "test", "[OPTIONS] [list] [NUMBER|WORDS...]", options }, &argc, argv);
	text_split(skip, ",", &run.skipped);
	run.only_list = argc && text_equal(argv[0], "list");
	run.wanted = argv + run.only_list;
	if (error_report(run_tests(&run, directory)))
		return 1;
	return run.interrupted ? 128 + SIGINT : run.failed;
}
