/* The syntax of -e, against a made-up sysfs with the PMUs that a test machine is unlikely to have. */
#include <linux/hw_breakpoint.h>

#include "tests/unit/unit.h"
#include "util/base/file.h"
#include "util/live/ring.h"
#include "util/live/sampling.h"

static void put(const char *machine, const char *file, const char *text)
{
	auto_free char *root = xasprintf("%s/%s", unit_scratch_directory(), machine);
	auto_free char *path = xasprintf("%s/bus/event_source/devices/%s", root, file);
	auto_free char *folder = xstrndup(path, strrchr(path, '/') - path);
	auto_close int fd = -1;
	assert_no_error(directory_create(folder, 0700));
	assert_no_error(file_create(path, 0600, &fd));
	assert_true(write_all(fd, text, strlen(text)));
	setenv("SYSFS_PATH", root, 1);
}

static int use_server(void **state)
{
	static const char *const files[][2] = {
		{ "cpu/type", "4\n" },
		{ "cpu/format/event", "config:0-7,32-35\n" },
		{ "cpu/format/umask", "config:8-15\n" },
		{ "cpu/format/edge", "config:18\n" },
		{ "cpu/format/ldlat", "config1:0-15\n" },
		{ "cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n" },
		{ "cpu/events/open-ended", "event=0x1,umask=?\n" },
		{ "uncore_imc_0/type", "20\n" },
		{ "uncore_imc_0/cpumask", "0,8\n" },
		{ "uncore_imc_0/events/reads", "config=4\n" },
		{ "uncore_imc_0/events/reads.scale", "6.103515625e-5\n" },
		{ "uncore_imc_0/events/reads.unit", "MiB\n" },
		{ "uncore_imc_1/type", "21\n" },
		{ "uncore_imc_1/cpumask", "0,8\n" },
		{ "uncore_imc_1/events/reads", "config=4\n" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		put("server", files[i][0], files[i][1]);
	return 0;
}

static int use_hybrid(void **state)
{
	put("hybrid", "../../../devices/system/cpu/online", "0-7\n");
	put("hybrid", "cpu_atom/type", "10\n");
	put("hybrid", "cpu_atom/cpus", "4-7\n");
	put("hybrid", "cpu_core/type", "4\n");
	put("hybrid", "cpu_core/cpus", "0-3\n");
	return 0;
}

static int use_this_machine(void **state)
{
	return unsetenv("SYSFS_PATH");
}

#define PARSE(events, text, expected_count)                                                                            \
	CLEANUP(event_list_deinit) event_list events = { 0 };                                                          \
	assert_no_error(event_list_parse(&events, text));                                                              \
	assert_int_equal(events.count, expected_count)

static void test_names_give_configs(void **state)
{
	static const struct {
		const char *text;
		uint32_t type;
		uint64_t config, config1;
	} cases[] = {
		{ "cycles", PERF_TYPE_HARDWARE, 0 },
		{ " Branch-Misses ", PERF_TYPE_HARDWARE, 5 },
		{ "cs:k", PERF_TYPE_SOFTWARE, 3 },
		{ "L1-dcache-load-misses", PERF_TYPE_HW_CACHE, 0x10000 },
		{ "llc-stores:u", PERF_TYPE_HW_CACHE, 0x102 },
		{ "branch-load-misses", PERF_TYPE_HW_CACHE, 0x10005 },
		{ "r1a8:pp", PERF_TYPE_RAW, 0x1a8 },
		{ "cpu/r0x1a8/", PERF_TYPE_RAW, 0x1a8 },
		{ "cpu/event=0x1c0, umask=2,edge/u", PERF_TYPE_RAW, 0x1000402c0 },
		{ "cpu/config=7,config1=9/", PERF_TYPE_RAW, 7, 9 },
		{ "mem-loads", PERF_TYPE_RAW, 0x1cd, 3 },
		{ "cpu/mem-loads,ldlat=30/P", PERF_TYPE_RAW, 0x1cd, 30 },
		{ "mem-loads/ldlat=30/", PERF_TYPE_RAW, 0x1cd, 30 },
		{ "cpu/open-ended,umask=2/", PERF_TYPE_RAW, 0x201 },
		{ "cpu/instructions/", PERF_TYPE_HARDWARE, 1 },
		{ "mem:0x1000/8:w:u", PERF_TYPE_BREAKPOINT, 0, 0x1000 },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		PARSE(events, cases[i].text, 1);
		assert_int_equal(events.items[0]->attr.type, cases[i].type);
		assert_int_equal(events.items[0]->attr.config, cases[i].config);
		assert_int_equal(events.items[0]->attr.config1, cases[i].config1);
	}
}

static void test_mistakes_are_named(void **state)
{
	static const char *const cases[][2] = {
		{ "cs,instrucions", "did you mean 'instructions'" },
		{ "cpu/umaks=1/", "did you mean 'umask'" },
		{ "cpu/umask=0x100/", "from 0 to 255" },
		{ "cpu/open-ended/", "needs a value for 'umask'" },
		{ "cpu/event=1", "closing slash" },
		{ "cycles/umask=1/", "unknown term" },
		{ "cycles/overwrite/", "not implemented" },
		{ "cycles:pppp", "three times" },
		{ "cycles:x", "not a modifier" },
		{ "iTLB-stores", "unknown event" },
		{ "cs_etm/@sink/u", "unknown event or PMU 'cs_etm'" },
		{ "{cs,{faults}}", "nested" },
		{ "{}", "names no event" },
		{ "mem:0x10:rq", "kind of access" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		PARSE(events, "faults", 1);
		assert_error_says(event_list_parse(&events, cases[i][0]), cases[i][1]);
		assert_int_equal(events.count, 1);
	}
}

static void test_groups_and_terms(void **state)
{
	PARSE(events, "mem:0x10/2:w,pair{cpu/event=1,name='a,b/c',period=7/k,cs}:uD,faults", 4);
	struct live_event **event = events.items;
	assert_int_equal(event[0]->attr.bp_len, 2);
	assert_int_equal(event[0]->attr.bp_type, HW_BREAKPOINT_W);
	assert_string_equal(event[1]->name, "a,b/c");
	assert_string_equal(event[1]->group_name, "pair");
	assert_int_equal(event[1]->attr.sample_period, 7);
	assert_true(event[1]->attr.pinned && !event[2]->attr.pinned);
	assert_true(!event[1]->attr.exclude_kernel && !event[1]->attr.exclude_user && event[2]->attr.exclude_kernel);
	assert_ptr_equal(event[2]->leader, event[1]);
	assert_ptr_equal(event[3]->leader, event[3]);
}

static void test_uncore_events_span_their_boxes(void **state)
{
	static const char *const spellings[] = { "reads", "imc/reads/", "uncore_imc/reads/", "uncore_imc_*/reads/" };
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		PARSE(events, spellings[i], 2);
		assert_int_equal(events.items[1]->attr.type, 21);
		assert_true(events.items[0]->uncore && !events.items[0]->is_twin && events.items[1]->is_twin);
		assert_int_equal(events.items[0]->cpus.items[1], 8);
		assert_string_equal(events.items[0]->unit, "MiB");
		assert_true(events.items[0]->scale * 16384 == 1);
	}
}

static void test_each_kind_of_core_gets_its_own_group(void **state)
{
	PARSE(events, "{cycles:u,instructions},cs,cpu_atom/cycles/", 6);
	struct live_event **event = events.items;
	assert_string_equal(event[0]->name, "cpu_atom/cycles/u");
	assert_string_equal(event[3]->name, "cpu_core/instructions/");
	assert_int_equal(event[3]->attr.config, UINT64_C(4) << 32 | PERF_COUNT_HW_INSTRUCTIONS);
	assert_ptr_equal(event[3]->leader, event[2]);
	assert_int_equal(event[1]->cpus.items[0], 4);
	assert_int_equal(event[5]->attr.config, UINT64_C(10) << 32);
}

/* An event of one kind of core would miss the mappings that are made on the other. */
static void test_hybrid_sampling_tracks_on_all_cores(void **state)
{
	CLEANUP(event_list_deinit) event_list events = { 0 };
	assert_no_error(sampling_configure(&events, &(struct sampling_options){ 0 }));
	assert_int_equal(events.count, 3);
	assert_true(events.items[2]->attr.mmap && !events.items[2]->cpus.count && !events.items[0]->attr.mmap);
}

static void test_branch_options(void **state)
{
	PARSE(events, "cycles,instructions/branch_type=no/,branches/branch_type=any_ret/", 3);
	struct sampling_options options = { 0 };
	assert_no_error(option_branch_types(&options.branch_types, "any_call, U", false));
	assert_no_error(sampling_configure(&events, &options));
	assert_int_equal(events.items[0]->attr.branch_sample_type,
			 PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_USER);
	assert_true(events.items[0]->attr.sample_type & PERF_SAMPLE_BRANCH_STACK);
	assert_false(events.items[1]->attr.sample_type & PERF_SAMPLE_BRANCH_STACK);
	assert_int_equal(events.items[2]->attr.branch_sample_type, PERF_SAMPLE_BRANCH_ANY_RETURN);

	PARSE(stacks, "cycles", 1);
	assert_no_error(sampling_configure(&stacks, &(struct sampling_options){ .call_graph.mode = CALL_GRAPH_LBR }));
	assert_true(stacks.items[0]->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

static uint64_t next_value(const struct outbuf *records, size_t *offset)
{
	*offset += 24;
	return *(const unaligned_u64 *)(records->data + *offset - 8);
}

static void test_records_come_whole_across_the_end_of_a_ring(void **state)
{
	enum {
		SIZE = 256
	};
	struct {
		struct perf_event_mmap_page control;
		uint64_t words[SIZE / 8];
	} memory = { .control.data_offset = sizeof(memory.control) };
	struct ring ring = { &memory.control, SIZE };
	uint64_t seed = 1, written = 0, read = 0;
	for (int round = 0; round < 200; round++) {
		for (uint64_t count = unit_random(&seed) % (SIZE / 24 + 1); count; count--, written++)
			for (int word = 0; word < 3; word++, memory.control.data_head += 8)
				memory.words[memory.control.data_head % SIZE / 8] = written;
		CLEANUP(outbuf_deinit) struct outbuf records = { 0 };
		ring_take(&ring, &records);
		for (size_t offset = 0; offset < records.size; read++)
			assert_true(next_value(&records, &offset) == read);
		assert_int_equal(read, written);
	}
}

#define ON(machine, test) cmocka_unit_test_setup_teardown(test, use_##machine, use_this_machine)

UNIT_SUITE(live_events, ON(server, test_names_give_configs), ON(server, test_mistakes_are_named),
	   ON(server, test_groups_and_terms), ON(server, test_uncore_events_span_their_boxes),
	   ON(hybrid, test_each_kind_of_core_gets_its_own_group), ON(hybrid, test_hybrid_sampling_tracks_on_all_cores),
	   ON(server, test_branch_options), cmocka_unit_test(test_records_come_whole_across_the_end_of_a_ring))
