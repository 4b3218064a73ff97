#include "util/live/event_names.h"

#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config

static const struct generic_event generic_events[] = {
	{ "branch-instructions", "branches", HARDWARE(BRANCH_INSTRUCTIONS), "Branches executed" },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Branches that were predicted wrongly" },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Cycles of the bus clock" },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES), "Misses, on most CPUs of the last cache level" },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES), "Accesses, on most CPUs to the last cache level" },
	{ "cpu-cycles", "cycles", HARDWARE(CPU_CYCLES), "Cycles of the core at its current frequency" },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions completed" },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "Cycles of the core at a fixed frequency" },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
	  "Cycles spent waiting for data or for an execution unit" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
	  "Cycles spent waiting for instructions" },

	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "Unaligned accesses that the kernel completed" },
	{ "bpf-output", NULL, SOFTWARE(BPF_OUTPUT), "Data that BPF programs send" },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES), "Switches between tasks of two cgroups" },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Times that a task left a CPU" },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "Nanoseconds on a CPU, by a timer" },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "Times that a task moved to another CPU" },
	{ "dummy", NULL, SOFTWARE(DUMMY), "Never fires, but can carry the records of tasks and mappings" },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "Instructions that the kernel had to emulate" },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that waited for storage" },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults that were served from memory" },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Page faults of either kind" },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK), "Nanoseconds for which a task ran" },

	{ "duration_time", NULL, SOFTWARE(DUMMY), "Nanoseconds on the wall clock", TOOL_DURATION },
	{ "user_time", NULL, SOFTWARE(DUMMY), "The command's nanoseconds in user space", TOOL_USER_TIME },
	{ "system_time", NULL, SOFTWARE(DUMMY), "The command's nanoseconds in the kernel", TOOL_SYSTEM_TIME },
};

const struct generic_event *generic_event_at(size_t index)
{
	return index < ARRAY_SIZE(generic_events) ? &generic_events[index] : NULL;
}

const struct generic_event *generic_event_find(const char *name)
{
	const struct generic_event *event;
	for (size_t i = 0; (event = generic_event_at(i)); i++)
		if (strcasecmp(event->name, name) == 0 || (event->alias && strcasecmp(event->alias, name) == 0))
			break;
	return event;
}

/* The spellings of each value of a config's byte. */
typedef const char *const spellings[5];

static spellings caches[] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "bpu", "btb", "bpc" },
	{ "node" },
};
static spellings operations[] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static spellings results[] = {
	{ "refs", "reference", "ops", "access" },
	{ "misses", "miss" },
};

/* Steps over one of the words and the dash after it, and gives its row, or -1. */
static int take_word(const char **text, spellings *table, size_t rows)
{
	for (size_t row = 0; row < rows; row++) {
		for (const char *const *word = table[row]; *word; word++) {
			size_t length = strlen(*word);
			if (strncasecmp(*text, *word, length) == 0 && (!(*text)[length] || (*text)[length] == '-')) {
				*text += length + ((*text)[length] && (*text)[length + 1]);
				return (int)row;
			}
		}
	}
	return -1;
}

/* Nothing stores into an instruction cache. */
static bool makes_sense(int cache, int operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

bool cache_event_parse(const char *name, uint64_t *config)
{
	int cache = take_word(&name, caches, ARRAY_SIZE(caches));
	int operation = take_word(&name, operations, ARRAY_SIZE(operations));
	int result = take_word(&name, results, ARRAY_SIZE(results));
	operation = MAX(operation, 0);
	*config = MAX(cache, 0) | operation << 8 | MAX(result, 0) << 16;
	return cache >= 0 && !*name && makes_sense(cache, operation);
}

void cache_event_configs(config_vector *configs)
{
	for (int cache = 0; cache < (int)ARRAY_SIZE(caches); cache++)
		for (int operation = 0; operation < (int)ARRAY_SIZE(operations); operation++)
			for (int result = 0; result < 2 && makes_sense(cache, operation); result++)
				vector_push(configs, cache | operation << 8 | result << 16);
}
