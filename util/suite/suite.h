/* The shell tests that `perf test` runs: finding them, and running one so that it leaves nothing behind. */
#pragma once

#include "util/base/outbuf.h"
#include "util/base/vector.h"

struct test {
	char *path;
	char *description; /* the script's second line */
};

struct suite {
	char *program; /* this binary */
	VECTOR(struct test) tests;
};

/* `directory` is NULL for the suite beside this binary, in its checkout or its installation. */
struct error *suite_init(struct suite *suite, const char *directory) MUST_CHECK;
void suite_deinit(struct suite *suite);

enum verdict {
	VERDICT_OK,
	VERDICT_SKIP,
	VERDICT_FAILED,
	VERDICT_INTERRUPTED,
};

/* Appends what the test printed to `output`. A skipped test's last line is its reason. */
struct error *suite_run(const struct suite *suite, const struct test *test, uint64_t time_limit, enum verdict *verdict,
			struct outbuf *output) MUST_CHECK;
