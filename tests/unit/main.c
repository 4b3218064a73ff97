/* unit-tests [SUITE...]: runs those suites, or all. */
#include <stdio.h>

#include "tests/unit/unit.h"
#include "util/base/file.h"
#include "util/base/text.h"

static struct unit_suite *suites;
static char scratch[] = "/tmp/perf-unit-XXXXXX";

void unit_register(struct unit_suite *suite)
{
	struct unit_suite **link = &suites;
	while (*link && strcmp((*link)->name, suite->name) < 0)
		link = &(*link)->next;
	suite->next = *link;
	*link = suite;
}

void assert_no_error(struct error *error)
{
	if (error)
		fail_msg("unexpected error: %s", error->message);
}

void assert_error_says(struct error *error, const char *text)
{
	if (!error || !strstr(error->message, text))
		fail_msg("expected an error with '%s', got '%s'", text, error ? error->message : "none");
	error_free(error);
}

uint64_t unit_random(uint64_t *seed)
{
	/* SplitMix64 */
	uint64_t bits = *seed += 0x9e3779b97f4a7c15;
	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

const char *unit_scratch_directory(void)
{
	return scratch;
}

int main(int argc, char **argv)
{
	if (!mkdtemp(scratch))
		die("cannot create %s", scratch);
	int failed = 0;
	for (const struct unit_suite *suite = suites; suite; suite = suite->next) {
		bool wanted = argc == 1;
		for (int i = 1; i < argc; i++)
			wanted |= text_equal(argv[i], suite->name);
		if (wanted)
			failed += _cmocka_run_group_tests(suite->name, suite->tests, suite->count, NULL, NULL);
	}
	return error_report(directory_remove(scratch)) || failed;
}
