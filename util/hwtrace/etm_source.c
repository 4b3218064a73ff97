#include "util/hwtrace/etm_source.h"

/* OpenCSD keeps a list of its trees and a registry of decoders, and locks neither. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

/* LeakSanitizer's, and NULL without it. */
void __lsan_disable(void) __attribute__((weak));
void __lsan_enable(void) __attribute__((weak));

static bool attach(struct etm_source *source)
{
	/* OpenCSD 1.3 never frees the 32 bytes that wrap a tree's output callback. */
	if (source->v3 && __lsan_disable)
		__lsan_disable();
	bool attached = source->v3 ? etm_v3_attach(source->v3, source->tree) : etm_v4_attach(source->v4, source->tree);
	if (source->v3 && __lsan_enable)
		__lsan_enable();
	return attached;
}

struct etm_source *etm_source_new(const struct etm_unit *unit, struct code_reader *code, int32_t cpu)
{
	struct etm_source *source = xnew(struct etm_source);
	etm_flow_init(&source->flow, unit, code, cpu);
	if (unit->protocol < ETM_V4)
		source->v3 = etm_v3_new(&source->flow);
	else
		source->v4 = etm_v4_new(&source->flow);
	LOCK_SCOPE(&library_lock);
	source->tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	if (source->tree && !attach(source))
		ocsd_destroy_dcd_tree(take_pointer(source->tree));
	return source;
}

void etm_source_free(struct etm_source *source)
{
	if (source->tree) {
		LOCK_SCOPE(&library_lock);
		ocsd_destroy_dcd_tree(source->tree);
	}
	etm_flow_deinit(&source->flow);
	free(source->v3);
	free(source->v4);
	free(source);
}

void etm_source_decode(struct etm_source *source, struct span bytes)
{
	if (!source->tree)
		etm_flow_break(&source->flow, PROBLEM_BAD_PACKET, 0);
	while (source->tree && bytes.size) {
		uint32_t used = 0;
		ocsd_datapath_resp_t response = ocsd_dt_process_data(source->tree, OCSD_OP_DATA, source->position,
								     bytes.size, bytes.data, &used);
		if (!OCSD_DATA_RESP_IS_CONT(response) || !used) {
			etm_flow_break(&source->flow, PROBLEM_BAD_PACKET, 0);
			ocsd_dt_process_data(source->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
		}
		used = MIN(MAX(used, 1), bytes.size);
		source->position += used;
		bytes = (struct span){ bytes.data + used, bytes.size - used };
	}
}

void etm_source_cut(struct etm_source *source)
{
	if (!source->tree)
		return;
	ocsd_dt_process_data(source->tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
	ocsd_dt_process_data(source->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
}
