/* What only hardware counters and large machines show: multiplexing, ratios and topology, on made-up readings. */
#include <sys/mman.h>

#include "tests/unit/unit.h"
#include "util/base/file.h"
#include "util/stat/print.h"

struct bench {
	event_list events;
	struct tally tally;
};

static void bench_deinit(struct bench *bench)
{
	tally_deinit(&bench->tally);
	event_list_deinit(&bench->events);
}

static void bench_init(struct bench *bench, const char *events, enum aggregation aggregation)
{
	*bench = (struct bench){ .tally = { &bench->events, aggregation, true } };
	/* With no PMUs in sight, the events are the same on any machine. */
	setenv("SYSFS_PATH", unit_scratch_directory(), 1);
	assert_no_error(event_list_parse(&bench->events, events));
	unsetenv("SYSFS_PATH");
}

static void add(struct bench *bench, size_t event, int cpu, uint64_t value, uint64_t running)
{
	tally_add(&bench->tally, event, cpu, 0, &(struct counter_reading){ value, 1000, running });
}

static void assert_prints(struct bench *bench, struct stat_printer printer, const char *expected)
{
	auto_close int fd = printer.fd = memfd_create("counts", 0);
	char text[4096] = "";
	assert_no_error(stat_print_totals(&printer, &bench->tally, "'job'", NULL));
	assert_true(pread(fd, text, sizeof(text) - 1, 0) > 0);
	assert_string_equal(text, expected);
}

static void test_ratios_and_multiplexing(void **state)
{
	CLEANUP(bench_deinit) struct bench bench;
	bench_init(&bench, "task-clock,cycles,instructions,instructions:u,branches,branch-misses,LLC-loads,ref-cycles",
		   AGGREGATE_ALL);
	add(&bench, 0, -1, 500000000, 1000);
	add(&bench, 1, -1, 750000000, 500);
	add(&bench, 2, -1, 3000000000, 1000);
	add(&bench, 3, -1, 1000000000, 1000);
	add(&bench, 4, -1, 4000000, 1000);
	add(&bench, 5, -1, 25000, 250);
	add(&bench, 6, -1, 0, 0);
	bench.events.items[7]->unsupported = true;
	tally_end_round(&bench.tally, NSEC_PER_SEC);
	assert_prints(
		&bench, (struct stat_printer){ 0 },
		"\n Performance counter stats for 'job':\n\n"
		"            500.00 msec task-clock                       #    0.500 CPUs utilized\n"
		"        1500000000      cycles                           #    3.000 GHz                      (50.00%)\n"
		"        3000000000      instructions                     #    2.00  insn per cycle\n"
		"        1000000000      instructions:u                   #    2.000 G/sec\n"
		"           4000000      branches                         #    8.000 M/sec\n"
		"            100000      branch-misses                    #    2.50% of all branches          (25.00%)\n"
		"     <not counted>      LLC-loads                                                            (0.00%)\n"
		"   <not supported>      ref-cycles\n"
		"\n       1.000000000 seconds time elapsed\n\n");
}

static void test_each_counter_is_scaled_by_its_own_time(void **state)
{
	for (int scale = 0; scale < 2; scale++) {
		CLEANUP(bench_deinit) struct bench bench;
		bench_init(&bench, "cycles", AGGREGATE_ALL);
		bench.tally.scale = scale;
		add(&bench, 0, 0, 900, 100);
		add(&bench, 0, 1, 7, 1000);
		tally_end_round(&bench.tally, 1000);
		assert_prints(&bench, (struct stat_printer){ .separator = ";" },
			      scale ? "9007;;cycles;1100;55.00;;\n" : "907;;cycles;1100;55.00;;\n");
	}
}

static void test_time_on_other_cores_is_not_made_up_for(void **state)
{
	CLEANUP(bench_deinit) struct bench bench;
	bench_init(&bench, "cycles", AGGREGATE_ALL);
	bench.events.items[0]->attr.config |= UINT64_C(10) << 32;
	add(&bench, 0, -1, 900, 100);
	tally_end_round(&bench.tally, 1000);
	assert_prints(&bench, (struct stat_printer){ .separator = ";" }, "900;;cycles;100;10.00;;\n");
}

static void test_topology(void **state)
{
	static const struct cpu_place places[] = { { 1, 0, 0, 2 }, { 0, 0, 0, 0 }, { 0, 1, 4, 1 }, { 0, 0, 0, 0 } };
	static const char *const expected[] = {
		[AGGREGATE_BY_SOCKET] = "S0,3,14,,cs,3000,100.00,,\nS1,1,1,,cs,1000,100.00,,\n",
		[AGGREGATE_BY_DIE] = ("S0-D0,2,10,,cs,2000,100.00,,\nS0-D1,1,4,,cs,1000,100.00,,\n"
				      "S1-D0,1,1,,cs,1000,100.00,,\n"),
		[AGGREGATE_BY_CORE] = ("S0-D0-C0,2,10,,cs,2000,100.00,,\nS0-D1-C4,1,4,,cs,1000,100.00,,\n"
				       "S1-D0-C0,1,1,,cs,1000,100.00,,\n"),
		[AGGREGATE_BY_NODE] = "N0,2,10,,cs,2000,100.00,,\nN1,1,4,,cs,1000,100.00,,\nN2,1,1,,cs,1000,100.00,,\n",
	};
	for (size_t aggregation = 0; aggregation < ARRAY_SIZE(expected); aggregation++) {
		if (!expected[aggregation])
			continue;
		CLEANUP(bench_deinit) struct bench bench;
		bench_init(&bench, "cs", aggregation);
		vector_append(&bench.tally.places, places, ARRAY_SIZE(places));
		for (int cpu = 0; cpu < (int)ARRAY_SIZE(places); cpu++)
			add(&bench, 0, cpu, BIT(cpu), 1000);
		tally_end_round(&bench.tally, 1000);
		assert_prints(&bench, (struct stat_printer){ .separator = "," }, expected[aggregation]);
	}
}

static void test_boxes_add_up_in_their_unit(void **state)
{
	CLEANUP(bench_deinit) struct bench bench;
	bench_init(&bench, "cs/name=reads/,cs/name=reads/", AGGREGATE_ALL);
	bench.events.items[0]->unit = xstrdup("MiB");
	bench.events.items[0]->scale = 0.25;
	bench.events.items[1]->is_twin = true;
	add(&bench, 0, 0, 3, 1000);
	add(&bench, 1, 0, 4, 1000);
	tally_end_round(&bench.tally, 1000);
	assert_prints(&bench, (struct stat_printer){ .separator = "," }, "1.75,MiB,reads,2000,100.00,,\n");
}

UNIT_SUITE(stat, cmocka_unit_test(test_ratios_and_multiplexing),
	   cmocka_unit_test(test_each_counter_is_scaled_by_its_own_time),
	   cmocka_unit_test(test_time_on_other_cores_is_not_made_up_for), cmocka_unit_test(test_topology),
	   cmocka_unit_test(test_boxes_add_up_in_their_unit))
