/* A sample, decoded. Its arrays point into the record. */
#pragma once

#include "util/abi/record.h"

struct PACKED branch_entry {
	uint64_t from, to;
	union PACKED {
		uint64_t flags;
		struct PACKED {
			uint64_t mispredicted : 1, predicted : 1, in_transaction : 1, abort : 1, cycles : 16, type : 4,
				speculation : 2, new_type : 4, privilege : 3;
		};
	};
};

struct register_set {
	uint64_t abi;  /* PERF_SAMPLE_REGS_ABI_*; NONE if there are no values */
	uint64_t mask; /* one value for each set bit, lowest first */
	const unaligned_u64 *values;
};

static inline bool register_set_get(const struct register_set *set, unsigned index, uint64_t *value)
{
	if (!set->abi || index >= 64 || !(set->mask & BIT(index)))
		return false;
	*value = set->values[__builtin_popcountll(set->mask & (BIT(index) - 1))];
	return true;
}

/* What a branch from a hardware trace was, with the values of upstream's scripting interface. */
enum branch_flag {
	BRANCH_TAKEN = 1 << 0,
	BRANCH_CALL = 1 << 1,
	BRANCH_RETURN = 1 << 2,
	BRANCH_CONDITIONAL = 1 << 3,
	BRANCH_SYSCALL = 1 << 4,
	BRANCH_ASYNC = 1 << 5,
	BRANCH_INTERRUPT = 1 << 6,
	BRANCH_TX_ABORT = 1 << 7,
	BRANCH_TRACE_BEGIN = 1 << 8,
	BRANCH_TRACE_END = 1 << 9,
	BRANCH_IN_TX = 1 << 10,
};

/* What the record lacks is 0, except that pid, tid and cpu are then -1, and period is the attr's. */
struct sample {
	uint64_t ip, time, addr, id, stream_id, period;
	int32_t pid, tid, cpu;
	uint16_t misc;
	uint8_t cpumode; /* PERF_RECORD_MISC_KERNEL and so on */

	uint32_t chain_count, branch_count;
	const unaligned_u64 *chain; /* with its PERF_CONTEXT_* markers */
	const struct branch_entry *branches;
	struct span raw;
	struct span read_values; /* see sample_counter() */
	struct register_set user_registers, interrupt_registers;
	struct span user_stack;	  /* the bytes that the kernel did copy, from the stack pointer up */
	uint32_t user_stack_room; /* how many it was allowed to */

	uint32_t branch_flags;	  /* enum branch_flag; only from hardware traces */
	uint16_t call_depth;	  /* likewise: the frames under a call's target or a return's source */
	uint8_t instruction_size; /* likewise, or 0 */
	bool thumb;
	bool from_trace; /* a decoder made it, so its chain lacks no frame */
	uint64_t weight, data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
	uint16_t weight2, weight3;
	struct span aux;
};

/* Readies a sample for records of this attr. Decoding then writes only the members that the attr has. */
void sample_init(struct sample *sample, const struct event_attr *attr);
/* Decodes PERF_RECORD_SAMPLE. False if the record is too short for what it claims. */
bool sample_decode(struct sample *sample, const struct event_attr *attr, const struct record_header *record);
/* Decodes the thread, time, id and CPU at the end of any other kernel record, if the attr has sample_id_all. */
bool sample_decode_id(struct sample *sample, const struct event_attr *attr, const struct record_header *record);

/* The size of that ending, and its encoding into `out`, which gives the same size. */
size_t sample_id_size(const struct event_attr *attr);
size_t sample_encode_id(const struct sample *sample, const struct event_attr *attr, void *out);

/* Where a word lies: from the start of a sample, or back from the end of another record. 0 if there is none. */
struct word_position {
	uint16_t in_sample, before_end;
};

struct word_position sample_ip_position(const struct event_attr *attr);
struct word_position sample_time_position(const struct event_attr *attr);
struct word_position sample_id_position(const struct event_attr *attr);

/* The word at the position in a kernel record, or 0 if the record does not have it. */
static inline uint64_t record_word(const struct record_header *record, struct word_position position)
{
	size_t offset = record->type == PERF_RECORD_SAMPLE ? position.in_sample : record->size - position.before_end;
	if (offset < sizeof(*record) || offset > record->size || record->size - offset < sizeof(uint64_t))
		return 0;
	return *(const unaligned_u64 *)((const uint8_t *)record + offset);
}

/* One counter of PERF_SAMPLE_READ. False past the last. */
bool sample_counter(const struct sample *sample, const struct event_attr *attr, size_t index, uint64_t *id,
		    uint64_t *value);

/* Puts a sample's body, or another record's ending, into this machine's byte order. Raw data stays as it is. */
void sample_swap(const struct event_attr *attr, struct record_header *record);
