#include "util/machine/site.h"
#include "tests/unit/unit.h"
#include "util/base/parallel.h"

enum {
	THREADS = 4,
	KEYS = 50000,
};

struct racer {
	struct sites *sites;
	struct site_supply supply;
	struct site *found[KEYS];
};

static struct site_key key_number(size_t number)
{
	return (struct site_key){ .offset = number / 2, .is_return = number % 2 };
}

static void *get_every_key(void *argument)
{
	struct racer *racer = argument;
	for (size_t i = 0; i < KEYS; i++)
		racer->found[i] = sites_get(racer->sites, &racer->supply, key_number(i));
	return NULL;
}

static void test_racing_threads_agree_while_the_table_grows(void **state)
{
	struct sites *sites = sites_new();
	auto_free struct racer *racers = xcalloc(THREADS, sizeof(*racers));
	pthread_t threads[THREADS];
	for (uint32_t i = 0; i < THREADS; i++) {
		racers[i].sites = sites;
		racers[i].supply.step = i * 20;
		threads[i] = thread_start(get_every_key, &racers[i]);
	}
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	for (size_t key = 0; key < KEYS; key++) {
		struct site *site = racers[0].found[key];
		assert_true(site_has_key(site, key_number(key)));
		assert_ptr_equal(sites_at(sites, site->id), site);
		for (size_t i = 1; i < THREADS; i++)
			assert_ptr_equal(racers[i].found[key], site);
	}
	assert_in_range(sites_count(sites), KEYS, KEYS + THREADS * 60);
	sites_free(sites);
}

UNIT_SUITE(site, cmocka_unit_test(test_racing_threads_agree_while_the_table_grows))
