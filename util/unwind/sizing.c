#include "util/unwind/sizing.h"

#include <linux/capability.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/live/limits.h"

enum {
	SMALLEST_COPY = 8 << 10,
	LARGEST_COPY = 60 << 10, /* a record ends at 64 KiB */
	SMALLEST_RING = 512 << 10,
	LARGEST_RING = 16 << 20,
	ALL_RINGS = 256 << 20,
	/* How long a ring must last while the recorder waits for a CPU, and how long we would like it to. */
	LEAST_MILLISECONDS = 30,
	WISHED_MILLISECONDS = 120,
	/* For events that come when they please. */
	UNKNOWN_RATE = 20000,
};

/* Bytes a second of copied stack: about 2% of a CPU's time, and what one thread can take out of all the rings. */
#define CPU_BANDWIDTH (UINT64_C(128) << 20)
#define TOTAL_BANDWIDTH (UINT64_C(2) << 30)

uint64_t unwind_expected_rate(const struct event_attr *attr)
{
	if (attr->freq || !attr->sample_period)
		return attr->sample_freq;
	bool is_clock = attr->type == PERF_TYPE_SOFTWARE &&
			(attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
	if (is_clock)
		return NSEC_PER_SEC / attr->sample_period + 1;
	/* Hardware counts a few events a nanosecond at most. */
	bool is_hardware = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_RAW;
	return is_hardware ? MIN(4 * NSEC_PER_SEC / attr->sample_period + 1, UNKNOWN_RATE) : UNKNOWN_RATE;
}

static bool may_lock_any_amount(void)
{
	return has_capability(CAP_IPC_LOCK) || kernel_setting("perf_event_paranoid", 0) < 0;
}

uint64_t unwind_lockable_bytes(void)
{
	struct rlimit limit;
	if (may_lock_any_amount() || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur >= ALL_RINGS)
		return UINT64_MAX;
	uint64_t per_cpu = (uint64_t)kernel_setting("perf_event_mlock_kb", 516) << 10;
	return limit.rlim_cur + per_cpu * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
}

struct unwind_sizes unwind_choose_sizes(const struct unwind_load *load)
{
	const uint64_t control_page = 4096, rate = MAX(load->rate, 1);
	uint64_t copy = MIN(CPU_BANDWIDTH, TOTAL_BANDWIDTH / load->cpus) / rate;
	copy = MAX(MIN(copy, LARGEST_COPY), SMALLEST_COPY);
	uint64_t bytes_a_second = MAX(copy, load->chosen_copy) * rate;

	uint64_t ring = load->chosen_ring ?: SMALLEST_RING;
	while (!load->chosen_ring && ring < bytes_a_second * WISHED_MILLISECONDS / 1000 && ring < LARGEST_RING &&
	       2 * ring * load->rings <= ALL_RINGS)
		ring *= 2;
	uint64_t granted = ring;
	while (granted > control_page && (granted + control_page) * load->rings > load->lockable)
		granted /= 2;

	/* The kernel takes the room for a whole copy, however little stack there is. */
	copy = MAX(MIN(copy, granted * 1000 / LEAST_MILLISECONDS / rate), SMALLEST_COPY);
	/* A tiny ring must still hold a few samples. */
	copy = MIN(copy, granted / 8);
	return (struct unwind_sizes){ load->chosen_ring ?: granted, copy / 512 * 512 };
}
