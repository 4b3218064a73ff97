/* Arm CoreSight instruction trace (ETMv3, PTM, ETMv4 and ETE): a fragment's frames, parted among the units. */
#pragma once

#include "util/hwtrace/decoder.h"

/* The units whose trace is in the fragment, by trace id. The one unit of a raw fragment is at index 0. */
void etm_fragment_units(const struct trace_metadata *metadata, const struct trace_fragment *fragment,
			const struct etm_unit *units[ETM_TRACE_IDS]);

/* `last_fragments` has, for each unit of the metadata, the last fragment that holds trace of it. */
struct decoder *etm_decoder_new(const struct trace_setting *setting, const struct trace_fragment *fragment,
				const struct trace_fragment *const *last_fragments);
