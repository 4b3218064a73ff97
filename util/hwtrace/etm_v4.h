/*
 * ETMv4 and ETE, from OpenCSD's packets to the elements that a follower takes. A unit may trace what its CPU only
 * speculates on, so elements wait here until a later packet commits or cancels them.
 */
#pragma once

#include <opencsd/c_api/opencsd_c_api.h>

#include "util/hwtrace/etm_flow.h"

struct etm_v4;

struct etm_v4 *etm_v4_new(struct etm_flow *flow);
/* Sets the tree up to send its packets here. False if the library refuses the unit's registers. */
bool etm_v4_attach(struct etm_v4 *v4, dcd_tree_handle_t tree);
