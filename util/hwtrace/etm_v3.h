/* ETMv3 and PTM, the protocols of 32-bit CPUs. OpenCSD follows the program for these, and its results are passed on. */
#pragma once

#include <opencsd/c_api/opencsd_c_api.h>

#include "util/hwtrace/etm_flow.h"

struct etm_v3;

struct etm_v3 *etm_v3_new(struct etm_flow *flow);
/* Sets the tree up to read code from here and to send its results here. False if it refuses the unit's registers. */
bool etm_v3_attach(struct etm_v3 *v3, dcd_tree_handle_t tree);
