#include "util/abi/record.h"

#include <sys/mman.h>

/*
 * `layout` spells out a record's fixed part, one character a member: the digits 1, 2, 4 and 8 are numbers of that
 * many bytes. It may end in `s`, a string, or `*`, any number of 64-bit words.
 */
static const struct record_type {
	const char *name, *layout;
} record_types[RECORD_TYPE_COUNT] = {
	[PERF_RECORD_MMAP] = { "MMAP", "44888s" },
	[PERF_RECORD_LOST] = { "LOST", "88" },
	[PERF_RECORD_COMM] = { "COMM", "44s" },
	[PERF_RECORD_EXIT] = { "EXIT", "44448" },
	[PERF_RECORD_THROTTLE] = { "THROTTLE", "888" },
	[PERF_RECORD_UNTHROTTLE] = { "UNTHROTTLE", "888" },
	[PERF_RECORD_FORK] = { "FORK", "44448" },
	[PERF_RECORD_READ] = { "READ", "44*" },
	[PERF_RECORD_SAMPLE] = { "SAMPLE", "" },
	[PERF_RECORD_MMAP2] = { "MMAP2", "44888448844s" },
	[PERF_RECORD_AUX] = { "AUX", "888" },
	[PERF_RECORD_ITRACE_START] = { "ITRACE_START", "44" },
	[PERF_RECORD_LOST_SAMPLES] = { "LOST_SAMPLES", "8" },
	[PERF_RECORD_SWITCH] = { "SWITCH", "" },
	[PERF_RECORD_SWITCH_CPU_WIDE] = { "SWITCH_CPU_WIDE", "44" },
	[PERF_RECORD_NAMESPACES] = { "NAMESPACES", "448*" },
	[PERF_RECORD_KSYMBOL] = { "KSYMBOL", "8422s" },
	[PERF_RECORD_BPF_EVENT] = { "BPF_EVENT", "224" },
	[PERF_RECORD_CGROUP] = { "CGROUP", "8s" },
	[PERF_RECORD_TEXT_POKE] = { "TEXT_POKE", "822" },
	[RECORD_AUX_OUTPUT_HW_ID] = { "AUX_OUTPUT_HW_ID", "8" },
	[RECORD_CALLCHAIN_DEFERRED] = { "CALLCHAIN_DEFERRED", "88*" },
	[RECORD_ATTR] = { "ATTR", "" },
	[RECORD_EVENT_TYPE] = { "EVENT_TYPE", "8" },
	[RECORD_TRACING_DATA] = { "TRACING_DATA", "4" },
	[RECORD_BUILD_ID] = { "BUILD_ID", "4111111111111111111111111s" },
	[RECORD_FINISHED_ROUND] = { "FINISHED_ROUND", "" },
	[RECORD_ID_INDEX] = { "ID_INDEX", "8*" },
	[RECORD_AUXTRACE_INFO] = { "AUXTRACE_INFO", "44*" },
	[RECORD_AUXTRACE] = { "AUXTRACE", "8884444" },
	[RECORD_AUXTRACE_ERROR] = { "AUXTRACE_ERROR", "4444448" },
	[RECORD_THREAD_MAP] = { "THREAD_MAP", "8" },
	[RECORD_CPU_MAP] = { "CPU_MAP", "22" },
	[RECORD_STAT_CONFIG] = { "STAT_CONFIG", "8*" },
	[RECORD_STAT] = { "STAT", "844888" },
	[RECORD_STAT_ROUND] = { "STAT_ROUND", "88" },
	[RECORD_EVENT_UPDATE] = { "EVENT_UPDATE", "88" },
	[RECORD_TIME_CONV] = { "TIME_CONV", "888" },
	[RECORD_FEATURE] = { "FEATURE", "8" },
	[RECORD_COMPRESSED] = { "COMPRESSED", "" },
	[RECORD_FINISHED_INIT] = { "FINISHED_INIT", "" },
	[RECORD_COMPRESSED2] = { "COMPRESSED2", "8" },
	[RECORD_BPF_METADATA] = { "BPF_METADATA", "" },
	[RECORD_SCHEDSTAT_CPU] = { "SCHEDSTAT_CPU", "" },
	[RECORD_SCHEDSTAT_DOMAIN] = { "SCHEDSTAT_DOMAIN", "" },
};

const char *record_type_name(uint32_t type)
{
	return type < RECORD_TYPE_COUNT ? record_types[type].name : NULL;
}

static const char *layout_of(const struct record_header *record)
{
	if (record->type == PERF_RECORD_MMAP2 && record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		return "4488811111111111111111111111144s";
	return record_type_name(record->type) ? record_types[record->type].layout : "";
}

static bool is_number(char member)
{
	return member >= '1' && member <= '8';
}

bool record_is_sound(const struct record_header *record)
{
	size_t fixed = sizeof(*record);
	const char *member = layout_of(record);
	while (is_number(*member))
		fixed += *member++ - '0';
	if (record->size < fixed)
		return false;
	if (record->type == RECORD_CALLCHAIN_DEFERRED)
		return ((const struct record_deferred_chain *)record)->count <= (record->size - fixed) / 8;
	return *member != 's' || memchr((const char *)record + fixed, '\0', record->size - fixed);
}

void record_swap_body(struct record_header *record, size_t id_size)
{
	uint8_t *bytes = (uint8_t *)record;
	size_t position = sizeof(*record), end = record->size - MIN(id_size, record->size);
	for (const char *member = layout_of(record); is_number(*member) || *member == '*'; member += *member != '*') {
		size_t size = *member == '*' ? 8 : *member - '0';
		if (position + size > end)
			break;
		for (size_t low = position, high = position + size - 1; low < high; low++, high--) {
			uint8_t byte = bytes[low];
			bytes[low] = bytes[high];
			bytes[high] = byte;
		}
		position += size;
	}
}

uint64_t record_payload_size(const struct record_header *record)
{
	if (record->type == RECORD_AUXTRACE)
		return ((const struct record_auxtrace *)record)->size;
	/* Older versions of simpleperf keep the tracing data inside the record. */
	if (record->type == RECORD_TRACING_DATA && record->size <= ALIGN_UP(sizeof(struct record_tracing_data), 8))
		return ALIGN_UP((uint64_t)((const struct record_tracing_data *)record)->size, 8);
	return 0;
}

struct mmap_fields record_mmap_fields(const struct record_header *record)
{
	const struct record_mmap *mmap1 = (const void *)record;
	struct mmap_fields fields = {
		.pid = mmap1->pid,
		.tid = mmap1->tid,
		.start = mmap1->start,
		.length = mmap1->length,
		.pgoff = mmap1->pgoff,
		.path = mmap1->path,
		.executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA),
	};
	if (record->type == PERF_RECORD_MMAP)
		return fields;
	const struct record_mmap2 *mmap2 = (const void *)record;
	fields.path = mmap2->path;
	/* Kernels before 3.16 and tools that describe the kernel's own text leave prot empty. */
	if (mmap2->prot)
		fields.executable = mmap2->prot & PROT_EXEC;
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		fields.build_id = build_id_from(mmap2->build_id, mmap2->build_id_size);
	} else {
		fields.device = (uint64_t)mmap2->major << 32 | mmap2->minor;
		fields.inode = mmap2->inode;
		fields.inode_generation = mmap2->inode_generation;
	}
	return fields;
}
