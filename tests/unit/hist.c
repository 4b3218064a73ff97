#include "tests/unit/unit.h"

#include <stdio.h>

#include "util/hist/ranking.h"
#include "util/ui/layout.h"
#include "util/ui/shorten.h"

static int compare_optional(const char *a, const char *b)
{
	return a && b ? COMPARE(strcmp(a, b), 0) : COMPARE(a != NULL, b != NULL);
}

static int compare_values(const struct key_value *a, const struct key_value *b)
{
	const int orders[] = { compare_optional(a->text, b->text), COMPARE(a->number, b->number),
			       compare_optional(a->detail, b->detail), COMPARE(a->tag, b->tag) };
	for (size_t i = 0; i < ARRAY_SIZE(orders); i++)
		if (orders[i])
			return orders[i];
	return 0;
}

static void test_ranks_order_as_values_do(void **state)
{
	char copy[] = "long shared prefix a";
	const char *const texts[] = { NULL, "", "a", "long shared prefix a", copy, "long shared prefix b", "\xc3\xa9" };
	const uint64_t numbers[] = { 0, 1, 4096, UINT64_MAX, BIT(63), BIT(40) + 1 };
	uint64_t seed = 1;
	for (size_t count = 0; count < 5000; count = count * 4 + 1) {
		auto_free struct key_value *values = xcalloc(count, sizeof(*values));
		for (size_t i = 0; i < count; i++) {
			values[i].text = texts[unit_random(&seed) % ARRAY_SIZE(texts)];
			values[i].number = numbers[unit_random(&seed) % ARRAY_SIZE(numbers)];
			values[i].detail = texts[unit_random(&seed) % ARRAY_SIZE(texts)];
			values[i].tag = unit_random(&seed) % 3 * (UINT32_MAX / 2);
		}
		CLEANUP(ranking_deinit) struct ranking ranking;
		ranking_init(&ranking, values, count);
		for (size_t i = 0; i < count; i++)
			assert_int_equal(compare_values(&values[i], &ranking.values[ranking.rank_of[i]]), 0);
		for (uint32_t rank = 1; rank < ranking.count; rank++)
			assert_int_equal(compare_values(&ranking.values[rank - 1], &ranking.values[rank]), -1);
	}
}

static void test_refined_classes_order_as_pairs_do(void **state)
{
	enum {
		ITEMS = 200,
		CLASSES = 5,
		PARTS = 20
	};
	uint64_t seed = 2;
	for (int nested = 0; nested < 2; nested++) {
		uint32_t before[ITEMS], after[ITEMS], parts[ITEMS];
		for (size_t i = 0; i < ITEMS; i++) {
			parts[i] = unit_random(&seed) % PARTS;
			after[i] = before[i] = (nested ? parts[i] * 7 : unit_random(&seed)) % CLASSES;
		}
		uint32_t count = classes_refine(after, CLASSES, parts, PARTS, ITEMS);
		for (size_t a = 0; a < ITEMS; a++) {
			assert_true(after[a] < count);
			for (size_t b = 0; b < ITEMS; b++)
				assert_int_equal(COMPARE(after[a], after[b]),
						 COMPARE(before[a] * PARTS + parts[a], before[b] * PARTS + parts[b]));
		}
	}
}

static void test_percentages_round_as_printf_does(void **state)
{
	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	for (uint64_t part = 0; part <= 40000; part++) {
		char expected[16];
		snprintf(expected, sizeof(expected), "%7.2f%%", percent_of(part, 40000));
		out.size = 0;
		print_percent(&out, percent_of(part, 40000), 8);
		assert_string_equal(outbuf_cstring(&out), expected);
	}
}

static int byte_width(const char *text)
{
	return (int)strlen(text);
}

static const struct shortener shortener = { byte_width, "~" };

/* The first step is the whole name. */
static void expect_shortenings(const char *const *steps)
{
	for (size_t i = 0; steps[i]; i++) {
		CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
		shorten_name(steps[0], byte_width(steps[i]), &shortener, &out);
		assert_string_equal(outbuf_cstring(&out), steps[i]);
	}
}

static void test_names_lose_the_least_telling_part_first(void **state)
{
	static const char *const steps[][8] = {
		{
			"[.] std::map<int, std::less<int> >::operator<< (inlined)",
			"[.] std::map<int, std::less<~> >::operator<< (inlined)",
			"[.] std::map<~>::operator<< (inlined)",
			"[.] ~map<~>::operator<< (inlined)",
			"[.] operator<< (inlined)",
			"[.] operator<<",
			"[.] oper~",
		},
		{
			"<core::iter::Map<I,fn() -> core::Unit> as core::iter::Iterator>::next",
			"<Map<I,fn() -> Unit> as Iterator>::next",
			"<Map<~> as Iterator>::next",
			"next",
		},
		{
			"brown::entry::<impl brown::map::HashMap<K,V>>::entry",
			"brown::entry::<impl HashMap<K,V>>::entry",
			"brown::entry::<impl HashMap<~>>::entry",
			"~<impl HashMap<~>>::entry",
			"entry",
		},
	};
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		expect_shortenings(steps[i]);
	static const char *const pieces[] = { "<",  "<impl ", "->", ">",	"(",	")",
					      "::", " ",      "a",  "operator", "[k] ", " (inlined)" };
	uint64_t seed = 3;
	for (int round = 0; round < 5000; round++) {
		CLEANUP(outbuf_deinit) struct outbuf random = { 0 };
		CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
		for (uint64_t count = unit_random(&seed) % 12; count; count--)
			outbuf_string(&random, pieces[unit_random(&seed) % ARRAY_SIZE(pieces)]);
		int width = 1 + (int)(unit_random(&seed) % 30);
		shorten_name(outbuf_cstring(&random), width, &shortener, &out);
		assert_in_range(byte_width(outbuf_cstring(&out)), 0, width);
	}
}

UNIT_SUITE(hist, cmocka_unit_test(test_ranks_order_as_values_do),
	   cmocka_unit_test(test_refined_classes_order_as_pairs_do),
	   cmocka_unit_test(test_percentages_round_as_printf_does),
	   cmocka_unit_test(test_names_lose_the_least_telling_part_first))
