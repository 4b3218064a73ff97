/* The records of stored counts, and the numbers inside them. */
#pragma once

#include "util/abi/record.h"

enum {
	CONFIG_AGGREGATION = 0,
	CONFIG_INTERVAL = 1, /* milliseconds */
	CONFIG_SCALE = 2,

	ROUND_INTERVAL = 0,
	ROUND_FINAL = 1,

	CPU_MAP_LIST = 0,
	THREAD_NAME_SIZE = 16,
};

struct PACKED record_stat {
	struct record_header header;
	uint64_t id;
	int32_t cpu;
	uint32_t thread; /* a position in the THREAD_MAP */
	uint64_t value, enabled, running;
};

struct PACKED record_stat_round {
	struct record_header header;
	uint64_t kind, time;
};
