#include <inttypes.h>
#include <stdio.h>

#include "tests/unit/unit.h"
#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/base/hash.h"
#include "util/base/sort.h"
#include "util/base/text.h"

static void test_numbers_print_as_printf_does(void **state)
{
	CLEANUP(outbuf_deinit) struct outbuf ours = { 0 }, theirs = { 0 };
	uint64_t seed = 1, power = 1;
	for (int i = 0; i < 20000; i++) {
		/* The first ones lie on either side of each power of ten. */
		uint64_t number = i < 40 ? power - i % 2 : unit_random(&seed) >> i % 64;
		power *= i % 2 ? 10 : 1;
		int width = (int)(unit_random(&seed) % 81) - 40;
		ours.size = theirs.size = 0;
		outbuf_unsigned(&ours, number, width);
		outbuf_signed(&ours, (int64_t)number, width);
		outbuf_hex(&ours, number, width);
		outbuf_unsigned_zeroes(&ours, number, abs(width));
		outbuf_hex_zeroes(&ours, number, abs(width));
		outbuf_printf(&theirs, "%*" PRIu64 "%*" PRId64 "%*" PRIx64 "%0*" PRIu64 "%0*" PRIx64, width, number,
			      width, (int64_t)number, width, number, abs(width), number, abs(width), number);
		assert_string_equal(outbuf_cstring(&ours), outbuf_cstring(&theirs));
	}
}

static void test_names_cannot_act_on_a_terminal_or_a_page(void **state)
{
	auto_free char *text = text_printable("caf\xc3\xa9 long enough\x7f\x1b[0m\n\xc2\x9b\xff\xc0\x80");
	assert_string_equal(text, "caf\xc3\xa9 long enough\\x7f\\x1b[0m\\x0a\\xc2\\x9b\\xff\\xc0\\x80");
	CLEANUP(outbuf_deinit) struct outbuf json = { 0 };
	outbuf_json_string(&json, "</script>\"\\\n\xff");
	assert_string_equal(outbuf_cstring(&json), "\"\\u003c/script>\\\"\\\\\\u000a\\\\xff\"");
}

static void test_overrun_sticks(void **state)
{
	struct cursor in = cursor_over("\x01\x02\xc0\xbb\x78\x05", 6, true);
	assert_int_equal(cursor_u16(&in), 0x0102);
	assert_true(cursor_sleb128(&in) == -123456);
	assert_null(cursor_array(&in, BIT(63), 2));
	assert_int_equal(cursor_u8(&in), 0);
	cursor_seek(&in, 0);
	assert_false(cursor_ok(&in));
}

static void test_intmap_follows_a_model(void **state)
{
	CLEANUP(intmap_deinit) struct intmap map = { 0 };
	uint64_t model[300] = { 0 }, seed = 2;
	for (uint64_t step = 1; step < 50000; step++) {
		uint64_t key = unit_random(&seed) % ARRAY_SIZE(model);
		const struct intmap_entry *entry = intmap_find(&map, key << 40);
		assert_int_equal(entry ? entry->number : 0, model[key]);
		model[key] = unit_random(&seed) % 2 ? step : 0;
		if (model[key])
			intmap_put(&map, key << 40)->number = step;
		else
			intmap_remove(&map, key << 40);
	}
}

static void test_interner_gives_dense_ids(void **state)
{
	CLEANUP(interner_deinit) struct interner interner = { 0 };
	for (uint32_t i = 0; i < 3000; i++) {
		uint32_t key = i % 1000;
		assert_int_equal(interner_add(&interner, &key, sizeof(key)), key);
	}
	assert_int_equal(interner_find(&interner, "absent", 6), NO_ID);
	assert_ptr_equal(interner_string(&interner, "abc", 2), interner_string(&interner, "ab", 2));
}

static void test_sort_is_stable(void **state)
{
	uint64_t seed = 3;
	for (size_t count = 1; count < 20000; count = count * 3 + 1) {
		auto_free struct sort_item *items = xcalloc(count, sizeof(*items));
		uint64_t sum = 0;
		for (size_t i = 0; i < count; i++) {
			items[i] = (struct sort_item){ unit_random(&seed) & 0x8100000000f00030, .number = i };
			sum += i;
		}
		sort_by_key(items, count);
		for (size_t i = 1; i < count; i++) {
			assert_true(items[i - 1].key < items[i].key ||
				    (items[i - 1].key == items[i].key && items[i - 1].number < items[i].number));
			sum -= items[i].number;
		}
		assert_int_equal(sum, items[0].number);
	}
}

static void test_typed_numbers(void **state)
{
	uint64_t number;
	assert_true(text_to_u64(" 010\r\n", &number) && number == 10);
	assert_false(text_to_u64("-1", &number));
	assert_false(text_to_u64("18446744073709551616", &number));
	assert_true(text_to_size("16m", &number) && number == 16 << 20);
	assert_true(text_to_duration("1234567.123456789", NSEC_PER_SEC, &number) && number == 1234567123456789);
	assert_false(text_to_duration("-1ms", 1, &number));
	auto_vector int_vector list = { 0 };
	assert_no_error(text_to_int_list("5, 1-3,2", 9, &list));
	assert_int_equal(list.count, 4);
	assert_memory_equal(list.items, ((int[]){ 1, 2, 3, 5 }), 4 * sizeof(int));
	assert_error_says(text_to_int_list("3-1", 9, &list), "'3-1' is not");
}

static void test_a_fifo_is_not_waited_on(void **state)
{
	auto_free char *path = xasprintf("%s/fifo", unit_scratch_directory());
	assert_int_equal(mkfifo(path, 0600), 0);
	struct mapped_file file;
	assert_error_says(mapped_file_open(&file, path), "not a regular file");
}

UNIT_SUITE(base, cmocka_unit_test(test_numbers_print_as_printf_does),
	   cmocka_unit_test(test_names_cannot_act_on_a_terminal_or_a_page), cmocka_unit_test(test_overrun_sticks),
	   cmocka_unit_test(test_intmap_follows_a_model), cmocka_unit_test(test_interner_gives_dense_ids),
	   cmocka_unit_test(test_sort_is_stable), cmocka_unit_test(test_typed_numbers),
	   cmocka_unit_test(test_a_fifo_is_not_waited_on))
