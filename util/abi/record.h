/*
 * The records of a ring or of perf.data. A record may lie at any address. record_is_sound() checks its size and
 * strings; the reader has done so for each record that it gives out.
 */
#pragma once

#include "util/abi/attr.h"
#include "util/abi/build_id.h"

/* The kernel's own types are PERF_RECORD_*. These are the ones that its older headers lack, and the tools'. */
enum {
	RECORD_AUX_OUTPUT_HW_ID = 21,
	RECORD_CALLCHAIN_DEFERRED = 22,

	RECORD_FIRST_TOOL_TYPE = 64,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE,
	RECORD_TRACING_DATA,
	RECORD_BUILD_ID,
	RECORD_FINISHED_ROUND,
	RECORD_ID_INDEX,
	RECORD_AUXTRACE_INFO,
	RECORD_AUXTRACE,
	RECORD_AUXTRACE_ERROR,
	RECORD_THREAD_MAP,
	RECORD_CPU_MAP,
	RECORD_STAT_CONFIG,
	RECORD_STAT,
	RECORD_STAT_ROUND,
	RECORD_EVENT_UPDATE,
	RECORD_TIME_CONV,
	RECORD_FEATURE,
	RECORD_COMPRESSED,
	RECORD_FINISHED_INIT,
	RECORD_COMPRESSED2,
	RECORD_BPF_METADATA,
	RECORD_SCHEDSTAT_CPU,
	RECORD_SCHEDSTAT_DOMAIN,
	RECORD_TYPE_COUNT,
};

/* The first word of RECORD_EVENT_UPDATE. An id and the new value follow. */
enum event_update {
	UPDATE_UNIT,
	UPDATE_SCALE,
	UPDATE_NAME,
};

struct PACKED record_header {
	uint32_t type;
	uint16_t misc, size;
};

struct PACKED record_mmap {
	struct record_header header;
	int32_t pid, tid;
	uint64_t start, length, pgoff;
	char path[];
};

struct PACKED record_mmap2 {
	struct record_header header;
	int32_t pid, tid;
	uint64_t start, length, pgoff;
	union PACKED {
		struct PACKED {
			uint32_t major, minor;
			uint64_t inode, inode_generation;
		};
		struct PACKED { /* with PERF_RECORD_MISC_MMAP_BUILD_ID */
			uint8_t build_id_size, reserved[3], build_id[BUILD_ID_SIZE];
		};
	};
	uint32_t prot, flags;
	char path[];
};

struct PACKED record_comm {
	struct record_header header;
	int32_t pid, tid;
	char comm[];
};

/* PERF_RECORD_FORK and PERF_RECORD_EXIT. */
struct PACKED record_task {
	struct record_header header;
	int32_t pid, ppid, tid, ptid;
	uint64_t time;
};

struct PACKED record_lost {
	struct record_header header;
	uint64_t id, lost;
};

struct PACKED record_lost_samples {
	struct record_header header;
	uint64_t lost;
};

struct PACKED record_aux {
	struct record_header header;
	uint64_t offset, size, flags;
};

/* PERF_RECORD_ITRACE_START, and PERF_RECORD_SWITCH_CPU_WIDE, where it is the next or previous thread. */
struct PACKED record_thread {
	struct record_header header;
	int32_t pid, tid;
};

struct PACKED record_ksymbol {
	struct record_header header;
	uint64_t address;
	uint32_t length;
	uint16_t kind, flags;
	char name[];
};

struct PACKED record_aux_hw_id {
	struct record_header header;
	uint64_t hw_id;
};

struct PACKED record_deferred_chain {
	struct record_header header;
	uint64_t cookie, count;
	unaligned_u64 addresses[];
};

/* Also the entries of the build-id feature. */
struct PACKED record_build_id {
	struct record_header header;
	int32_t pid;
	uint8_t build_id[BUILD_ID_SIZE];
	uint8_t size, reserved[3]; /* `size` counts with RECORD_MISC_BUILD_ID_SIZE */
	char path[];
};
#define RECORD_MISC_BUILD_ID_SIZE BIT(15)

/* `size` bytes of trace follow the record, outside header.size. */
struct PACKED record_auxtrace {
	struct record_header header;
	uint64_t size, offset, reference;
	uint32_t index;
	int32_t tid, cpu;
	uint32_t reserved;
};

struct PACKED record_auxtrace_info {
	struct record_header header;
	uint32_t kind, reserved;
	unaligned_u64 words[];
};

/* Where a decoder lost its way. */
struct PACKED record_auxtrace_error {
	struct record_header header;
	uint32_t kind, code;
	int32_t cpu, pid, tid;
	uint32_t version; /* 0: `time` is absent */
	uint64_t ip, time;
	char message[64];
};

/* `size` bytes of tracing data follow the record, outside header.size. */
struct PACKED record_tracing_data {
	struct record_header header;
	uint32_t size;
};

/* PERF_RECORD_MMAP and PERF_RECORD_MMAP2 in one shape. */
struct mmap_fields {
	int32_t pid, tid;
	uint64_t start, length, pgoff;
	const char *path;
	bool executable;
	struct build_id build_id;
	uint64_t device, inode, inode_generation;
};

struct mmap_fields record_mmap_fields(const struct record_header *record);

static inline unsigned record_cpumode(const struct record_header *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/*
 * Each header's address depends on the one before. Among small records, every line is sent for well ahead. Large ones
 * are likely all of one size.
 */
ALWAYS_INLINE void record_prefetch_ahead(const struct record_header *record)
{
	const size_t cache_line = 64, small = 1024, lead = 4096;
	if (record->size >= small)
		__builtin_prefetch((const char *)record + 16 * (size_t)record->size);
	else
		for (size_t offset = 0; offset < record->size; offset += cache_line)
			__builtin_prefetch((const char *)record + lead + offset);
}

/* The bytes that follow a record outside its header's size. */
uint64_t record_payload_size(const struct record_header *record);
/* Whether the record is long enough for its type, and its string ends inside it. */
bool record_is_sound(const struct record_header *record);
/* "MMAP2", or NULL for an unknown type. */
const char *record_type_name(uint32_t type);
/*
 * Puts the body of a record other than a sample into this machine's byte order, given a header that already is.
 * `id_size` bytes at its end are left alone.
 */
void record_swap_body(struct record_header *record, size_t id_size);
