/* Which fields each event's samples print: the defaults of its kind, changed by -F, less what was not recorded. */
#pragma once

#include "util/pipeline/session.h"

enum field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_MISC = 1 << 4,
	FIELD_TOD = 1 << 5,
	FIELD_TIME = 1 << 6,
	FIELD_PERIOD = 1 << 7,
	FIELD_EVENT = 1 << 8,
	FIELD_FLAGS = 1 << 9,
	FIELD_TRACE = 1 << 10,
	FIELD_ADDR = 1 << 11,
	FIELD_DATA_SRC = 1 << 12,
	FIELD_WEIGHT = 1 << 13,
	FIELD_INS_LAT = 1 << 14,
	FIELD_RETIRE_LAT = 1 << 15,
	FIELD_IP = 1 << 16,
	FIELD_SYM = 1 << 17,
	FIELD_SYMOFF = 1 << 18,
	FIELD_DSO = 1 << 19,
	FIELD_DSOFF = 1 << 20,
	FIELD_SRCLINE = 1 << 21,
	FIELD_IREGS = 1 << 22,
	FIELD_UREGS = 1 << 23,
	FIELD_BRSTACK = 1 << 24,
	FIELD_BRSTACKSYM = 1 << 25,
	FIELD_BRSTACKOFF = 1 << 26,
	FIELD_BPF_OUTPUT = 1 << 27,
	FIELD_PHYS_ADDR = 1 << 28,
	FIELD_DATA_PAGE_SIZE = 1 << 29,
	FIELD_CODE_PAGE_SIZE = 1 << 30,
};

/* These do not fit an int. */
#define FIELD_CALLINDENT BIT(31)
#define FIELD_INSN BIT(32)
#define FIELD_INSNLEN BIT(33)
#define FIELD_DISASM BIT(34)
#define INSTRUCTION_FIELDS (FIELD_INSN | FIELD_INSNLEN | FIELD_DISASM)

/* Any of the above. */
typedef uint64_t field_set;

enum event_kind {
	KIND_HARDWARE,
	KIND_SOFTWARE,
	KIND_TRACEPOINT,
	KIND_RAW,
	KIND_BREAKPOINT,
	KIND_OTHER,
	KIND_COUNT,
};

/* What the -F options asked for. Zeroed, it asks for the defaults. */
struct field_request {
	struct field_change {
		bool replaces; /* the defaults */
		field_set added, removed;
	} kinds[KIND_COUNT];
};

/* An option callback that applies "[KIND:]FIELD,..." or "[KIND:]+FIELD,-FIELD,..." to a struct field_request. */
struct error *field_request_option(void *target, const char *value, bool negated);
/* Whether the field was asked for by name, for any kind of event. */
bool field_request_names(const struct field_request *request, field_set field);

/*
 * The fields for one event; none if it is not to be shown. `with_stack` says that its call chains are wanted.
 * Asking for what was not recorded is an error whose number is ENODATA, in the words that other tools look for.
 */
struct error *fields_for_event(const struct field_request *request, const struct session *session,
			       const struct event *event, bool with_stack, field_set *fields) MUST_CHECK;

/* Whether each sample is one branch, from its ip to its addr. */
static inline bool event_is_branches(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE && (uint32_t)attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS &&
	       !attr->freq && attr->sample_period == 1;
}
