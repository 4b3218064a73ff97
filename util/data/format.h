/*
 * The layout of perf.data.
 *
 * A file:  header, ids and attrs, [early metadata], records, a table of the features' sections, the sections.
 * A pipe:  the first 16 bytes of the header, then records, of which the first ones carry the attrs and features.
 *
 * The features come last, so a recorder that dies never writes them. Ours therefore also writes those that it knows
 * at the start as *early metadata*, into the gap before the records, where other readers do not look:
 * EARLY_METADATA_MAGIC right after the attrs, then for each feature its number (u64), its size (u64) and its bytes,
 * padded to 8. A data size of 0 means that the records run to the end of the file.
 */
#pragma once

#include "util/base/compiler.h"

#define PERF_DATA_MAGIC UINT64_C(0x32454c4946524550)	  /* "PERFILE2" */
#define EARLY_METADATA_MAGIC UINT64_C(0x3154454d594c5245) /* "ERLYMET1" */

enum {
	PIPE_HEADER_SIZE = 16
};

struct file_section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t magic, size;
	uint64_t attr_size; /* of one attr and the file_section of its ids */
	struct file_section attrs, data, event_types;
	uint64_t features[4];
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OS_RELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_CPU_COUNTS,
	FEATURE_CPU_DESCRIPTION,
	FEATURE_CPUID,
	FEATURE_TOTAL_MEMORY,
	FEATURE_COMMAND_LINE,
	FEATURE_EVENT_DESCRIPTIONS,
	FEATURE_CPU_TOPOLOGY,
	FEATURE_NUMA_TOPOLOGY,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_GROUPS,
	FEATURE_AUXTRACE,
	FEATURE_STAT,
	FEATURE_CACHES,
	FEATURE_SAMPLE_TIME,
	FEATURE_MEMORY_TOPOLOGY,
	FEATURE_CLOCK_RESOLUTION,
	FEATURE_DIRECTORY,
	FEATURE_BPF_PROGRAMS,
	FEATURE_BPF_BTF,
	FEATURE_COMPRESSION,
	FEATURE_CPU_PMU_CAPS,
	FEATURE_CLOCK_DATA,
	FEATURE_HYBRID_TOPOLOGY,
	FEATURE_PMU_CAPS,
	FEATURE_COUNT = 256,
};
