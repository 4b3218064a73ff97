#include "util/stat/ratio.h"

#define CACHE_READS(cache, result) (PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16)
#define HARDWARE_SHARE(part, whole, unit)                                                                              \
	{                                                                                                              \
		PERF_TYPE_HARDWARE, PERF_COUNT_HW_##part, PERF_COUNT_HW_##whole, unit, true                            \
	}
#define MISS_SHARE(cache, unit)                                                                                        \
	{                                                                                                              \
		PERF_TYPE_HW_CACHE, CACHE_READS(cache, MISS), CACHE_READS(cache, ACCESS), unit, true                   \
	}

static const struct quotient {
	uint32_t type;
	uint64_t dividend, divisor;
	const char *unit;
	bool is_percent;
} quotients[] = {
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, "insn per cycle" },
	HARDWARE_SHARE(BRANCH_MISSES, BRANCH_INSTRUCTIONS, "of all branches"),
	HARDWARE_SHARE(CACHE_MISSES, CACHE_REFERENCES, "of all cache refs"),
	HARDWARE_SHARE(STALLED_CYCLES_FRONTEND, CPU_CYCLES, "frontend cycles idle"),
	HARDWARE_SHARE(STALLED_CYCLES_BACKEND, CPU_CYCLES, "backend cycles idle"),
	MISS_SHARE(L1D, "of all L1-dcache accesses"),
	MISS_SHARE(L1I, "of all L1-icache accesses"),
	MISS_SHARE(LL, "of all LL-cache accesses"),
	MISS_SHARE(DTLB, "of all dTLB cache accesses"),
	MISS_SHARE(ITLB, "of all iTLB cache accesses"),
};

/* Such an event counts nanoseconds of CPU time. */
static bool is_clock(const struct live_event *event)
{
	return live_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) ||
	       live_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
}

const char *unit_of(const struct live_event *event)
{
	return is_clock(event) ? "msec" : event->tool ? "ns" : event->unit;
}

double scale_of(const struct live_event *event)
{
	return is_clock(event) ? 1e-6 : event->scale;
}

static bool same_cgroup(const struct live_event *a, const struct live_event *b)
{
	return text_equal(a->cgroup ?: "", b->cgroup ?: "");
}

/* Only counts from the same PMU and the same privilege levels can be divided. */
static bool same_scope(const struct event_attr *a, const struct event_attr *b)
{
	return a->config >> 32 == b->config >> 32 && a->exclude_user == b->exclude_user &&
	       a->exclude_kernel == b->exclude_kernel && a->exclude_hv == b->exclude_hv &&
	       a->exclude_host == b->exclude_host && a->exclude_idle == b->exclude_idle;
}

/* One in the event's own group is best, since it ran at the same times. */
static double find_divisor(const struct tally *tally, const struct slot *slot, const struct live_event *event,
			   const struct quotient *quotient)
{
	double found = 0;
	for (size_t i = 0; i < tally->events->count; i++) {
		const struct live_event *other = tally->events->items[i];
		if (live_event_is(other, quotient->type, quotient->divisor) && same_scope(&event->attr, &other->attr) &&
		    same_cgroup(event, other) && (found == 0 || other->leader == event->leader))
			found = slot->cells[i].values.mean;
	}
	return found;
}

static double cpu_seconds(const struct tally *tally, const struct slot *slot, const struct live_event *event)
{
	for (size_t i = 0; i < tally->events->count; i++)
		if (is_clock(tally->events->items[i]) && same_cgroup(event, tally->events->items[i]) &&
		    slot->cells[i].values.mean > 0)
			return slot->cells[i].values.mean / NSEC_PER_SEC;
	return 0;
}

struct ratio ratio_of(const struct tally *tally, const struct slot *slot, size_t index)
{
	const struct live_event *event = tally->events->items[index];
	double count = slot->cells[index].values.mean;
	if (event->tool || slot->cells[index].running <= 0)
		return (struct ratio){ 0 };
	if (is_clock(event))
		return tally->elapsed.mean > 0
			       ? (struct ratio){ count / NSEC_PER_SEC / tally->elapsed.mean, "CPUs utilized", 3 }
			       : (struct ratio){ 0 };

	for (const struct quotient *quotient = quotients; quotient < quotients + ARRAY_SIZE(quotients); quotient++) {
		double divisor = live_event_is(event, quotient->type, quotient->dividend)
					 ? find_divisor(tally, slot, event, quotient)
					 : 0;
		if (divisor > 0)
			return (struct ratio){ count / divisor * (quotient->is_percent ? 100 : 1), quotient->unit, 2,
					       quotient->is_percent };
	}

	static const char *const rates[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	double seconds = cpu_seconds(tally, slot, event);
	if (seconds <= 0 || event->unit)
		return (struct ratio){ 0 };
	double rate = count * event->scale / seconds;
	if (live_event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
		return (struct ratio){ rate / 1e9, "GHz", 3 };
	size_t step = 0;
	for (; rate >= 1000 && step + 1 < ARRAY_SIZE(rates); step++)
		rate /= 1000;
	return (struct ratio){ rate, rates[step], 3 };
}
