#include "util/hwtrace/etm_source.h"

enum {
	/*
	 * Over the wrong code, OpenCSD would walk to the end of the binary in search of each branch. It is refused
	 * more once it has read this many bytes without finding one.
	 */
	LONGEST_SEARCH = 1 << 17,
};

/* OpenCSD keeps a list of its trees and a registry of decoders, and locks neither. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

/* LeakSanitizer's, and NULL without it. */
void __lsan_disable(void) __attribute__((weak));
void __lsan_enable(void) __attribute__((weak));

static uint32_t read_code(const void *context, const ocsd_vaddr_t address, const ocsd_mem_space_acc_t space,
			  const uint32_t wanted, uint8_t *bytes)
{
	struct etm_source *source = (void *)context;
	source->searched += wanted;
	struct span code =
		source->searched > LONGEST_SEARCH ? (struct span){ 0 } : etm_flow_code(&source->flow, address);
	size_t size = MIN(code.size, wanted);
	if (size)
		memcpy(bytes, code.data, size);
	/* A Thumb instruction is read as four bytes, even if only its own two are left. */
	if (size != 2 || wanted < 4)
		return size;
	bytes[2] = bytes[3] = 0;
	return 4;
}

static void attach_code(struct etm_source *source)
{
	ocsd_dt_add_callback_mem_acc(source->tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY, read_code, source);
	source->cached_for = source->flow.thread;
}

static ocsd_datapath_resp_t take_element(const void *context, const ocsd_trc_index_t index, const uint8_t trace_id,
					 const ocsd_generic_trace_elem *element)
{
	struct etm_source *source = (void *)context;
	source->searched = 0;
	etm_flow_apply(&source->flow, element, source->steps);
	/* The older protocols keep their cached code across a context switch, unless its reader is replaced. */
	if (unlikely(source->flow.thread != source->cached_for) && source->flow.unit->protocol < ETM_V4) {
		ocsd_dt_remove_mem_acc(source->tree, 0, OCSD_MEM_SPACE_ANY);
		attach_code(source);
	}
	return OCSD_RESP_CONT;
}

/*
 * Before 1.4, OpenCSD reads freed memory when it takes back a mispredicted atom. From a unit that does not speculate
 * (IDR8 is 0) such a packet can only be damage. This sees each one before the decoder does.
 */
static void refuse_misprediction(const void *context, const ocsd_datapath_op_t operation, const ocsd_trc_index_t index,
				 const void *seen, const uint32_t size, const uint8_t *bytes)
{
	ocsd_etmv4_i_pkt *packet = (void *)seen;
	if (operation == OCSD_OP_DATA && packet->type >= ETM4_PKT_I_CANCEL_F1_MISPRED &&
	    packet->type <= ETM4_PKT_I_CANCEL_F3)
		packet->type = ETM4_PKT_I_BAD_SEQUENCE;
}

static bool add_unit(dcd_tree_handle_t tree, const struct etm_unit *unit)
{
	/* A tree of one source needs no id, but the library wants a valid one. */
	uint32_t id = unit->trace_id ? unit->trace_id : 1;
	const ocsd_etmv3_cfg v3 = { unit->idr, unit->config, unit->ccer, id, ARCH_V7, profile_CortexA };
	const ocsd_ptm_cfg ptm = { unit->idr, unit->config, unit->ccer, id, ARCH_V7, profile_CortexA };
	const ocsd_etmv4_cfg v4 = {
		.reg_idr0 = unit->idr0,
		.reg_idr1 = unit->idr1,
		.reg_idr2 = unit->idr2,
		.reg_idr8 = unit->idr8,
		.reg_configr = unit->config,
		.reg_traceidr = id,
		.arch_ver = ARCH_AA64,
		.core_prof = profile_CortexA,
	};
	const ocsd_ete_cfg ete = { unit->idr0,	 unit->idr1, unit->idr2, unit->idr8,	 unit->devarch,
				   unit->config, id,	     ARCH_AA64,	 profile_CortexA };
	const struct {
		const char *name;
		const void *config;
	} protocols[] = {
		[ETM_V3] = { OCSD_BUILTIN_DCD_ETMV3, &v3 },
		[ETM_PTM] = { OCSD_BUILTIN_DCD_PTM, &ptm },
		[ETM_V4] = { OCSD_BUILTIN_DCD_ETMV4I, &v4 },
		[ETM_ETE] = { OCSD_BUILTIN_DCD_ETE, &ete },
	};
	unsigned char channel;
	if (ocsd_dt_create_decoder(tree, protocols[unit->protocol].name,
				   OCSD_CREATE_FLG_FULL_DECODER | OCSD_OPFLG_PKTPROC_UNSYNC_ON_BAD_PKTS,
				   protocols[unit->protocol].config, &channel) != OCSD_OK)
		return false;
	/* That version's C interface cannot watch ETE packets. */
	if (unit->protocol != ETM_V4 || unit->idr8 || ocsd_get_version() >= 0x10400)
		return true;
	return ocsd_dt_attach_packet_callback(tree, channel, OCSD_C_API_CB_PKT_MON, refuse_misprediction, NULL) ==
	       OCSD_OK;
}

struct etm_source *etm_source_new(const struct etm_unit *unit, struct code_reader *code, int32_t cpu)
{
	struct etm_source *source = xnew(struct etm_source);
	etm_flow_init(&source->flow, unit, code, cpu);
	LOCK_SCOPE(&library_lock);
	source->tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	if (source->tree && !add_unit(source->tree, unit))
		ocsd_destroy_dcd_tree(take_pointer(source->tree));
	if (source->tree) {
		/* OpenCSD 1.3 never frees the 32 bytes that wrap a tree's output callback. */
		if (__lsan_disable)
			__lsan_disable();
		ocsd_dt_set_gen_elem_outfn(source->tree, take_element, source);
		if (__lsan_enable)
			__lsan_enable();
		attach_code(source);
	}
	return source;
}

void etm_source_free(struct etm_source *source)
{
	if (source->tree) {
		LOCK_SCOPE(&library_lock);
		ocsd_destroy_dcd_tree(source->tree);
	}
	etm_flow_deinit(&source->flow);
	free(source);
}

void etm_source_decode(struct etm_source *source, struct span bytes, step_vector *steps)
{
	source->steps = steps;
	if (!source->tree)
		etm_flow_break(&source->flow, PROBLEM_BAD_PACKET, 0, steps);
	while (source->tree && bytes.size) {
		uint32_t used = 0;
		ocsd_datapath_resp_t response = ocsd_dt_process_data(source->tree, OCSD_OP_DATA, source->position,
								     bytes.size, bytes.data, &used);
		if (!OCSD_DATA_RESP_IS_CONT(response) || !used) {
			etm_flow_break(&source->flow, PROBLEM_BAD_PACKET, 0, steps);
			ocsd_dt_process_data(source->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
		}
		used = MIN(MAX(used, 1), bytes.size);
		source->position += used;
		bytes = (struct span){ bytes.data + used, bytes.size - used };
	}
}

void etm_source_cut(struct etm_source *source, step_vector *steps)
{
	if (!source->tree)
		return;
	source->steps = steps;
	ocsd_dt_process_data(source->tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
	ocsd_dt_process_data(source->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
}
