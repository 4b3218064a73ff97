#include "tests/unit/unit.h"
#include "util/hwtrace/fragment.h"
#include "util/hwtrace/frames.h"
#include "util/hwtrace/itrace.h"
#include "util/hwtrace/metadata.h"

static void test_itrace_letters(void **state)
{
	struct itrace_options options = { 0 };
	assert_no_error(itrace_parse(&options, "i100usl16 g, cs7xwp"));
	assert_true(options.instructions && options.branches && options.calls && !options.returns);
	assert_int_equal(options.unit, ITRACE_NANOSECONDS);
	assert_int_equal(options.period, 100000);
	assert_int_equal(options.last_branches, 16);
	assert_int_equal(options.chain_depth, ITRACE_MOST_ENTRIES);
	assert_int_equal(options.skip, 7);

	assert_no_error(itrace_parse(&options, "i0ns"));
	assert_true(options.unit == ITRACE_INSTRUCTIONS && options.period == 1);
	assert_error_says(itrace_parse(&options, "i99999999999999999999ms"), "too long");
	assert_error_says(itrace_parse(&options, "s"), "number");
}

static struct error *parse_words(struct trace_metadata *metadata, const uint64_t *words, size_t count)
{
	struct cursor body = cursor_over(words, count * sizeof(*words), false);
	return trace_metadata_parse(metadata, &body);
}

/* The second unit has a parameter that we do not know, and a VMID that is a virtual machine's. */
static const uint64_t two_units[] = {
	3,
	1,
	UINT64_C(9) << 32 | 2,
	0,
	ETM_MAGIC_V4,
	0,
	7,
	0x80c0,
	0x10,
	0,
	0,
	0,
	0,
	0,
	ETM_MAGIC_V4,
	5,
	9,
	0xc0,
	0x12,
	0,
	0,
	0,
	0,
	0,
	1,
	99,
};

static void test_each_unit_has_its_pid_format(void **state)
{
	CLEANUP(trace_metadata_deinit) struct trace_metadata metadata = { 0 };
	assert_no_error(parse_words(&metadata, two_units, ARRAY_SIZE(two_units)));
	assert_int_equal(trace_metadata_unit(&metadata, 0)->pid_format, ETM_PID_VMID);
	assert_int_equal(trace_metadata_unit(&metadata, 5)->pid_format, ETM_PID_CONTEXT_ID);
	assert_true(trace_metadata_unit(&metadata, 5)->kernel_clock);

	assert_no_error(trace_metadata_set_id(&metadata, 5, 0x310));
	assert_int_equal(trace_metadata_unit(&metadata, 5)->trace_id, 0x10);
	assert_int_equal(trace_metadata_unit(&metadata, 5)->sink, 3);
	assert_int_equal(trace_metadata_unit(&metadata, 0)->trace_id, 0);
}

static void test_cut_metadata_is_refused(void **state)
{
	CLEANUP(trace_metadata_deinit) struct trace_metadata metadata = { 0 };
	for (size_t count = 1; count < ARRAY_SIZE(two_units); count++)
		assert_error_says(parse_words(&metadata, two_units, count), "cut short");
}

static void test_buffers_are_cut_at_aux_records(void **state)
{
	static const uint8_t bytes[104];
	CLEANUP(fragment_cutter_deinit) struct fragment_cutter cutter = { 0 };
	auto_vector fragment_vector fragments = { 0 };
	vector_push(&cutter.buffers, (struct trace_buffer){ { bytes, 104 }, 1000, .cpu = 1, .tid = 7, .time = 90 });
	vector_push(&cutter.extents, (struct trace_extent){ 1000, 32, .cpu = 1, .tid = 8, .time = 10 });
	vector_push(&cutter.extents, (struct trace_extent){ 1000, 64, .cpu = 2, .tid = 9, .time = 15 });
	/* The record of bytes 32 to 64 was lost, and the last 4 are padding. */
	vector_push(&cutter.extents, (struct trace_extent){ 1064, 36, .cpu = 1, .tid = 9, .time = 95 });
	fragment_cutter_cut(&cutter, &fragments);

	const int expected[][3] = { { 0, 32, 8 }, { 32, 32, 7 }, { 64, 36, 9 } };
	assert_int_equal(fragments.count, ARRAY_SIZE(expected));
	for (size_t i = 0; i < fragments.count; i++) {
		assert_int_equal(fragments.items[i].data.data - bytes, expected[i][0]);
		assert_int_equal(fragments.items[i].data.size, expected[i][1]);
		assert_int_equal(fragments.items[i].tid, expected[i][2]);
	}
}

typedef VECTOR(uint16_t) byte_log;

static void log_bytes(void *log, uint8_t source, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		vector_push((byte_log *)log, source << 8 | bytes[i]);
}

static void log_restart(void *log)
{
	vector_push((byte_log *)log, UINT16_MAX);
}

static void test_frames_name_their_sources(void **state)
{
	/* Source 2; a data byte with its low bit apart; source 3, one byte late; source 4 in the last place. */
	static const uint8_t frames[] = {
		0x05, 0xa0, 0xa0, 0xa2, 0x07, 0xa3, 0xb0, 0xb1, 0xb2, 0xb3, 0xb4, 0xb5, 0xb6, 0xb7, 0x09, 0x06,
		0xff, 0xff, 0xff, 0x7f, 0xff, 0xff, 0xff, 0x7f, 0xff, 0xff, 0xff, 0x7f, 0xff, 0xff, 0xff, 0x7f,
	};
	static const uint16_t expected[] = { 0x2a0, 0x2a1, 0x2a2, 0x2a3, 0x3b0, 0x3b1,
					     0x3b2, 0x3b3, 0x3b4, 0x3b5, 0x3b6, 0x3b7 };
	auto_vector byte_log log = { 0 };
	struct frame_reader reader = { log_bytes, log_restart, &log };
	frame_reader_read(&reader, (struct span){ frames, FRAME_SIZE });
	assert_int_equal(log.count, ARRAY_SIZE(expected));
	assert_memory_equal(log.items, expected, sizeof(expected));
	assert_int_equal(reader.source, 4);

	frame_reader_read(&reader, (struct span){ frames + FRAME_SIZE, FRAME_SIZE });
	assert_int_equal(*vector_last(&log), UINT16_MAX);
	assert_int_equal(reader.source, 0);
}

UNIT_SUITE(hwtrace, cmocka_unit_test(test_itrace_letters), cmocka_unit_test(test_each_unit_has_its_pid_format),
	   cmocka_unit_test(test_cut_metadata_is_refused), cmocka_unit_test(test_buffers_are_cut_at_aux_records),
	   cmocka_unit_test(test_frames_name_their_sources))
