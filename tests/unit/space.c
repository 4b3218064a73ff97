#include "util/machine/space.h"
#include "tests/unit/unit.h"

enum {
	ADDRESSES = 200,
	VERSIONS = 400,
};

static void test_every_version_keeps_its_mappings(void **state)
{
	static uint64_t biases[VERSIONS][ADDRESSES]; /* 0 where nothing is mapped */
	const struct address_space *spaces[VERSIONS] = { 0 };
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	uint64_t seed = 4;
	for (size_t version = 1; version < VERSIONS; version++) {
		size_t parent = version - 1 - unit_random(&seed) % MIN(version, 3);
		uint64_t start = unit_random(&seed) % ADDRESSES,
			 end = start + unit_random(&seed) % (version % 9 ? 6 : 60);
		struct mapping mapping = { start, MIN(end, ADDRESSES), .bias = 1 + version % 7 };
		spaces[version] = space_map(spaces[parent], &mapping, &arena);
		for (uint64_t address = 0; address < ADDRESSES; address++)
			biases[version][address] =
				address >= start && address < end ? mapping.bias : biases[parent][address];
	}
	for (size_t version = 0; version < VERSIONS; version++) {
		for (uint64_t address = 0; address < ADDRESSES; address++) {
			const struct mapping *found = space_find(spaces[version], address);
			assert_int_equal(found ? found->bias : 0, biases[version][address]);
			uint64_t length = 1 + unit_random(&seed) % 8;
			bool any = false;
			for (uint64_t other = address; other < MIN(address + length, ADDRESSES); other++)
				any |= biases[version][other] != 0;
			assert_int_equal(space_overlaps(spaces[version], address, length), any);
		}
	}
}

static size_t height(const struct address_space *space)
{
	size_t below = space ? height(space->below) : 0, above = space ? height(space->above) : 0;
	return space ? 1 + MAX(below, above) : 0;
}

static void test_rising_addresses_stay_balanced(void **state)
{
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	const struct address_space *space = NULL;
	for (uint64_t page = 0; page < 10000; page++)
		space = space_map(space, &(struct mapping){ page << 12, (page + 1) << 12, .bias = page }, &arena);
	assert_in_range(height(space), 14, 100);
}

UNIT_SUITE(space, cmocka_unit_test(test_every_version_keeps_its_mappings),
	   cmocka_unit_test(test_rising_addresses_stay_balanced))
