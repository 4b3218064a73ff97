/* The description of an event, as the kernel takes it and perf.data stores it. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/compiler.h"

/* struct perf_event_attr of current kernels. The system's header may stop short of it. */
struct event_attr {
	uint32_t type, size;
	uint64_t config;
	union {
		uint64_t sample_period;
		uint64_t sample_freq;
	};
	uint64_t sample_type, read_format;
	union {
		uint64_t flags;
		struct {
			uint64_t disabled : 1, inherit : 1, pinned : 1, exclusive : 1, exclude_user : 1,
				exclude_kernel : 1, exclude_hv : 1, exclude_idle : 1, mmap : 1, comm : 1, freq : 1,
				inherit_stat : 1, enable_on_exec : 1, task : 1, watermark : 1, precise_ip : 2,
				mmap_data : 1, sample_id_all : 1, exclude_host : 1, exclude_guest : 1,
				exclude_callchain_kernel : 1, exclude_callchain_user : 1, mmap2 : 1, comm_exec : 1,
				use_clockid : 1, context_switch : 1, write_backward : 1, namespaces : 1, ksymbol : 1,
				bpf_event : 1, aux_output : 1, cgroup : 1, text_poke : 1, build_id : 1,
				inherit_thread : 1, remove_on_exec : 1, sigtrap : 1, defer_callchain : 1,
				defer_output : 1;
		};
	};
	union {
		uint32_t wakeup_events;
		uint32_t wakeup_watermark;
	};
	uint32_t bp_type;
	union {
		uint64_t config1;
		uint64_t bp_addr;
	};
	union {
		uint64_t config2;
		uint64_t bp_len;
	};
	uint64_t branch_sample_type, sample_regs_user;
	uint32_t sample_stack_user;
	int32_t clockid;
	uint64_t sample_regs_intr;
	uint32_t aux_watermark;
	uint16_t sample_max_stack, reserved;
	uint32_t aux_sample_size, aux_action;
	uint64_t sig_data, config3, config4;
};

_Static_assert(sizeof(struct event_attr) == 144, "the kernel's layout");

/* Newer than some systems' headers. */
#define BRANCH_SAMPLE_COUNTERS BIT(19)
#define READ_FORMAT_LOST BIT(4)
#define CHAIN_USER_DEFERRED ((uint64_t)-640)

/* Whether its branch stacks hold the calls that have not returned, in place of the last branches. */
static inline bool attr_has_branch_call_stacks(const struct event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_BRANCH_STACK && attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

/* An attr of any size and either byte order. Members past `bytes` are zero. */
struct event_attr attr_decode(struct span bytes, bool swap);

/* A name such as "cycles:u", for the caller to free. For events that were recorded without one. */
char *attr_name(const struct event_attr *attr);
