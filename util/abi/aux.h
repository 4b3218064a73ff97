/* The constants of AUXTRACE_INFO, the record that describes a hardware trace. */
#pragma once

#include "util/base/compiler.h"

/* The numbers are those of the file. */
enum trace_format {
	TRACE_FORMAT_NONE,
	TRACE_FORMAT_INTEL_PT,
	TRACE_FORMAT_INTEL_BTS,
	TRACE_FORMAT_CORESIGHT,
	TRACE_FORMAT_ARM_SPE,
};

/* The word that starts each CPU's block of CoreSight metadata. */
#define ETM_MAGIC_V3 UINT64_C(0x3030303030303030)
#define ETM_MAGIC_V4 UINT64_C(0x4040404040404040)
#define ETM_MAGIC_ETE UINT64_C(0x5050505050505050)

/* Bits of ETMCR (version 3 and PTM) and of TRCCONFIGR (version 4 and ETE). */
enum etm_config_bit {
	ETMCR_CONTEXT_ID = 3 << 14,
	ETMCR_TIMESTAMPS = 1 << 28,
	TRCCONFIGR_BRANCH_BROADCAST = 1 << 3,
	TRCCONFIGR_CYCLE_COUNTS = 1 << 4,
	TRCCONFIGR_CONTEXT_ID = 1 << 6,
	TRCCONFIGR_VMID = 1 << 7,
	TRCCONFIGR_TIMESTAMPS = 1 << 11,
	TRCCONFIGR_RETURN_STACK = 1 << 12,
	TRCCONFIGR_VMID_IS_CONTEXT = 1 << 15,
};

enum {
	ETM_HEADER_VERSION = 2
};
