/* What a recording says about its hardware trace: the AUXTRACE_INFO record, and the trace ids announced later. */
#pragma once

#include "util/abi/aux.h"
#include "util/base/cursor.h"
#include "util/base/error.h"
#include "util/base/vector.h"

enum etm_protocol {
	ETM_V3,
	ETM_PTM,
	ETM_V4,
	ETM_ETE,
};

/* Where a trace unit finds the id of the running thread. */
enum etm_pid_format {
	ETM_PID_NONE,
	ETM_PID_CONTEXT_ID, /* CONTEXTIDR_EL1 */
	ETM_PID_VMID,	    /* CONTEXTIDR_EL2, for a kernel at EL2 */
};

enum {
	ETM_TRACE_IDS = 0x70, /* valid ids are above 0 and below this */
	ETM_MOST_UNITS = 8192,
};

/* The trace unit of one CPU. */
struct etm_unit {
	int cpu;
	enum etm_protocol protocol;
	enum etm_pid_format pid_format;
	uint8_t trace_id; /* 0 while it has none; unique only within a sink */
	uint32_t sink;
	bool timestamps;
	bool kernel_clock;			  /* timestamps come from the counter that the kernel's clock runs on */
	uint32_t config;			  /* ETMCR or TRCCONFIGR */
	uint32_t idr, ccer;			  /* version 3 and PTM */
	uint32_t idr0, idr1, idr2, idr8, devarch; /* version 4 and ETE */
};

struct trace_metadata {
	enum trace_format format;
	uint32_t pmu_type; /* of the event that made the trace */
	VECTOR(struct etm_unit) units;
	bool ids_announced;
};

/* `body` is what follows the header of the AUXTRACE_INFO record. A format that we do not decode is no error. */
struct error *trace_metadata_parse(struct trace_metadata *metadata, struct cursor *body) MUST_CHECK;
void trace_metadata_deinit(struct trace_metadata *metadata);

/* Applies the word of an AUX_OUTPUT_HW_ID record. */
struct error *trace_metadata_set_id(struct trace_metadata *metadata, int cpu, uint64_t hardware_id) MUST_CHECK;
/* The unit of a CPU, or NULL. */
const struct etm_unit *trace_metadata_unit(const struct trace_metadata *metadata, int cpu);

bool trace_format_decodable(enum trace_format format);
const char *trace_format_name(enum trace_format format);
