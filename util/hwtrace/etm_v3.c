#include "util/hwtrace/etm_v3.h"

enum {
	/*
	 * Over the wrong code, OpenCSD would walk to the end of the binary in search of each branch. It is refused
	 * more once it has read this many bytes without finding one.
	 */
	LONGEST_SEARCH = 1 << 17,
};

struct etm_v3 {
	struct etm_flow *flow;
	dcd_tree_handle_t tree;
	const struct traced_thread *cached_for;
	size_t searched;
	bool can_cancel; /* the last packet ended with an instruction */
};

struct etm_v3 *etm_v3_new(struct etm_flow *flow)
{
	struct etm_v3 *v3 = xnew(struct etm_v3);
	v3->flow = flow;
	return v3;
}

static uint32_t read_code(const void *context, const ocsd_vaddr_t address, const ocsd_mem_space_acc_t space,
			  const uint32_t wanted, uint8_t *bytes)
{
	struct etm_v3 *v3 = (void *)context;
	v3->searched += wanted;
	struct span code = v3->searched > LONGEST_SEARCH ? (struct span){ 0 } : etm_flow_code(v3->flow, address);
	size_t size = MIN(code.size, wanted);
	if (size)
		memcpy(bytes, code.data, size);
	/* A Thumb instruction is read as four bytes, even if only its own two are left. */
	if (size != 2 || wanted < 4)
		return size;
	bytes[2] = bytes[3] = 0;
	return 4;
}

static void attach_code(struct etm_v3 *v3)
{
	ocsd_dt_add_callback_mem_acc(v3->tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY, read_code, v3);
	v3->cached_for = v3->flow->thread;
}

static unsigned traits_of_last(const ocsd_generic_trace_elem *range)
{
	return (range->last_i_type == OCSD_INSTR_BR ? ARM_DIRECT : 0) |
	       (range->last_i_type == OCSD_INSTR_BR_INDIRECT ? ARM_INDIRECT : 0) |
	       (range->last_i_subtype == OCSD_S_INSTR_BR_LINK ? ARM_CALL : 0) |
	       (range->last_i_subtype == OCSD_S_INSTR_V7_IMPLIED_RET ? ARM_RETURN : 0) |
	       (range->last_instr_cond ? ARM_CONDITIONAL : 0);
}

static void take_range(struct etm_flow *flow, const ocsd_generic_trace_elem *range)
{
	uint64_t length = range->en_addr - range->st_addr;
	if (!range->num_instr_range)
		return;
	if (length >= STEP_MOST_BYTES || length < range->last_instr_sz ||
	    range->num_instr_range > STEP_MOST_INSTRUCTIONS) {
		etm_flow_break(flow, PROBLEM_BAD_PACKET, range->st_addr);
		return;
	}
	const struct etm_run run = {
		.start = range->st_addr,
		.length = length,
		.instructions = range->num_instr_range,
		.set = range->isa == ocsd_isa_thumb2 ? ARM_T32 : ARM_A32,
		.last = { .traits = traits_of_last(range), .size = range->last_instr_sz },
	};
	etm_flow_run(flow, &run, range->last_instr_exec);
}

static void take_context(struct etm_v3 *v3, const ocsd_pe_context *context)
{
	etm_flow_context(v3->flow,
			 &(struct etm_context){ context->context_id, .has_context_id = context->ctxt_id_valid });
	/* The library keeps its cached code across a context switch, unless its reader is replaced. */
	if (v3->flow->thread != v3->cached_for) {
		ocsd_dt_remove_mem_acc(v3->tree, 0, OCSD_MEM_SPACE_ANY);
		attach_code(v3);
	}
}

static void take_gap(struct etm_flow *flow, bool overflowed, bool damaged)
{
	if (overflowed || damaged)
		etm_flow_break(flow, overflowed ? PROBLEM_OVERFLOW : PROBLEM_BAD_PACKET, 0);
	else
		etm_flow_gap(flow);
}

static ocsd_datapath_resp_t receive(const void *context, const ocsd_trc_index_t index, const uint8_t trace_id,
				    const ocsd_generic_trace_elem *element)
{
	struct etm_v3 *v3 = (void *)context;
	struct etm_flow *flow = v3->flow;
	v3->searched = 0;
	switch (element->elem_type) {
	case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
		take_range(flow, element);
		break;
	case OCSD_GEN_TRC_ELEM_TIMESTAMP:
		etm_flow_timestamp(flow, element->timestamp);
		break;
	case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
		take_context(v3, &element->context);
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		etm_flow_exception(flow, element->exception_number, element->excep_ret_addr ? element->en_addr : 0);
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION_RET:
		etm_flow_exception_return(flow);
		break;
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		etm_flow_break(flow, PROBLEM_NO_CODE, element->st_addr);
		break;
	case OCSD_GEN_TRC_ELEM_NO_SYNC:
		take_gap(flow, element->unsync_eot_info == UNSYNC_OVERFLOW,
			 element->unsync_eot_info == UNSYNC_BAD_PACKET);
		break;
	case OCSD_GEN_TRC_ELEM_TRACE_ON:
		take_gap(flow, element->trace_on_reason == TRACE_ON_OVERFLOW, false);
		break;
	case OCSD_GEN_TRC_ELEM_ADDR_UNKNOWN:
		etm_flow_gap(flow);
		break;
	default:
		break;
	}
	return OCSD_RESP_CONT;
}

/*
 * An exception may cancel the instruction before it. OpenCSD 1.3 takes one off its list for each that says so, and
 * then writes below the list. This sees every packet before its decoder does, and is the only place to prevent that.
 */
static void drop_repeated_cancel(const void *context, const ocsd_datapath_op_t operation, const ocsd_trc_index_t index,
				 const void *given, const uint32_t size, const uint8_t *bytes)
{
	struct etm_v3 *v3 = (void *)context;
	ocsd_etmv3_pkt *packet = operation == OCSD_OP_DATA ? (void *)given : NULL;
	if (packet && !v3->can_cancel)
		packet->exception.bits.cancel = false;
	v3->can_cancel = packet && (packet->type == ETM3_PKT_P_HDR || packet->type == ETM3_PKT_EXCEPTION_EXIT);
}

bool etm_v3_attach(struct etm_v3 *v3, dcd_tree_handle_t tree)
{
	const struct etm_unit *unit = v3->flow->unit;
	const ocsd_etmv3_cfg etm = { unit->idr, unit->config, unit->ccer, 1, ARCH_V7, profile_CortexA };
	const ocsd_ptm_cfg ptm = { unit->idr, unit->config, unit->ccer, 1, ARCH_V7, profile_CortexA };
	bool is_ptm = unit->protocol == ETM_PTM;
	unsigned char channel;
	if (ocsd_dt_create_decoder(tree, is_ptm ? OCSD_BUILTIN_DCD_PTM : OCSD_BUILTIN_DCD_ETMV3,
				   OCSD_CREATE_FLG_FULL_DECODER | OCSD_OPFLG_PKTPROC_UNSYNC_ON_BAD_PKTS,
				   is_ptm ? (const void *)&ptm : &etm, &channel) != OCSD_OK)
		return false;
	if (!is_ptm &&
	    ocsd_dt_attach_packet_callback(tree, channel, OCSD_C_API_CB_PKT_MON, drop_repeated_cancel, v3) != OCSD_OK)
		return false;
	v3->tree = tree;
	attach_code(v3);
	return ocsd_dt_set_gen_elem_outfn(tree, receive, v3) == OCSD_OK;
}
