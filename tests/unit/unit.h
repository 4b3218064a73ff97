/*
 * Each file of unit tests ends in one line that names its suite and its tests:
 *
 *	UNIT_SUITE(cursor, cmocka_unit_test(test_overrun_sticks), ...)
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "util/base/error.h"

struct unit_suite {
	const char *name;
	const struct CMUnitTest *tests;
	size_t count;
	struct unit_suite *next;
};

void unit_register(struct unit_suite *suite);

#define UNIT_SUITE(name, ...)                                                                                          \
	__attribute__((constructor)) static void register_##name(void)                                                 \
	{                                                                                                              \
		static const struct CMUnitTest tests[] = { __VA_ARGS__ };                                              \
		static struct unit_suite suite = { #name, tests, ARRAY_SIZE(tests) };                                  \
		unit_register(&suite);                                                                                 \
	}

void assert_no_error(struct error *error);
/* There is an error, and its message holds the text. */
void assert_error_says(struct error *error, const char *text);

/* The next of a sequence of pseudo-random numbers, which any seed starts. */
uint64_t unit_random(uint64_t *seed);
/* A directory that is removed when the tests end. */
const char *unit_scratch_directory(void);
