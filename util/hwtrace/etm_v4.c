#include "util/hwtrace/etm_v4.h"

#include "util/hwtrace/etm_follower.h"

enum {
	/* CPUs speculate past a few hundred waypoints at most. When no more fit, the oldest counts as committed. */
	MOST_WAITING = 1024,
	TRCIDR0_COUNTS_DO_NOT_COMMIT = 1 << 29,
	TRCIDR0_TRANSACTIONS_WEIGHTLESS = 1 << 30,
	ADDRESS_IS_TARGET = 2, /* in an exception packet */
};

enum state {
	STATE_CUT,	  /* the next packet comes after a gap */
	STATE_SEEKS_SYNC, /* for an alignment packet, */
	STATE_SEEKS_INFO, /* and then for trace info */
	STATE_DECODING,
};

struct etm_v4 {
	struct etm_flow *flow;
	enum state state;
	struct etm_element exception; /* if it has a weight, the next address is its own */
	uint64_t weight;	      /* of all that wait */
	size_t first, count;
	struct etm_element waiting[MOST_WAITING]; /* a ring */
	struct etm_follower follower;
};

struct etm_v4 *etm_v4_new(struct etm_flow *flow)
{
	struct etm_v4 *v4 = xnew(struct etm_v4);
	v4->flow = flow;
	etm_follower_init(&v4->follower, flow);
	return v4;
}

/* --- Speculation --- */

static inline struct etm_element *waiting(struct etm_v4 *v4, size_t age)
{
	return &v4->waiting[(v4->first + age) % MOST_WAITING];
}

static void commit_oldest(struct etm_v4 *v4)
{
	const struct etm_element *oldest = waiting(v4, 0);
	v4->weight -= oldest->weight;
	v4->first = --v4->count ? v4->first + 1 : 0;
	etm_follower_apply(&v4->follower, oldest);
}

/* `weight` is at most that of all that wait. */
static void commit(struct etm_v4 *v4, uint64_t weight)
{
	while (weight && waiting(v4, 0)->weight <= weight) {
		weight -= waiting(v4, 0)->weight;
		commit_oldest(v4);
	}
	if (!weight)
		return;
	struct etm_element *rest = waiting(v4, 0), part = *rest;
	part.weight = weight;
	rest->weight -= weight;
	rest->value >>= MIN(weight, 32);
	v4->weight -= weight;
	etm_follower_apply(&v4->follower, &part);
}

static void add(struct etm_v4 *v4, struct etm_element element)
{
	uint32_t most_speculation = v4->flow->unit->idr8;
	if (v4->count == MOST_WAITING)
		commit_oldest(v4);
	*waiting(v4, v4->count++) = element;
	v4->weight += element.weight;
	if (v4->weight > most_speculation)
		commit(v4, v4->weight - most_speculation);
}

/* Takes back the newest execution, with all that came after it. Time passed all the same. */
static void cancel(struct etm_v4 *v4, uint64_t weight)
{
	struct etm_element timestamp = { 0 };
	v4->weight -= weight;
	while (weight) {
		struct etm_element *newest = waiting(v4, v4->count - 1);
		uint32_t share = MIN(newest->weight, weight);
		if (newest->kind == ELEMENT_TIMESTAMP && timestamp.kind != ELEMENT_TIMESTAMP)
			timestamp = *newest;
		weight -= share;
		newest->weight -= share;
		v4->count -= !newest->weight;
	}
	if (timestamp.kind == ELEMENT_TIMESTAMP)
		add(v4, timestamp);
}

/* The newest atom went the other way, so the addresses after it are void. False if there is none. */
static bool mispredict(struct etm_v4 *v4)
{
	for (size_t age = v4->count; age--;) {
		struct etm_element *element = waiting(v4, age);
		if (element->kind == ELEMENT_ATOMS)
			element->value ^= BIT(element->weight - 1);
		if (element->kind == ELEMENT_ATOMS || element->kind == ELEMENT_UNSEEN)
			return true;
		if (element->kind == ELEMENT_ADDRESS)
			element->kind = ELEMENT_NOTHING;
	}
	return false;
}

/* Nothing more will be committed. What only describes the execution before it still holds. */
static void abandon(struct etm_v4 *v4, enum state state)
{
	while (v4->count && !waiting(v4, 0)->weight && waiting(v4, 0)->kind != ELEMENT_TRACE_ON)
		commit_oldest(v4);
	v4->count = v4->weight = v4->exception.weight = 0;
	v4->state = state;
	etm_follower_forget(&v4->follower);
}

/* --- Packets --- */

/* Atoms and addresses are nearly all of a trace, so they skip the queue if nothing can take them back. */
static inline void add_atoms(struct etm_v4 *v4, const ocsd_pkt_atom *atoms)
{
	if (likely(!v4->count && !v4->flow->unit->idr8))
		etm_follower_atoms(&v4->follower, atoms->En_bits, atoms->num);
	else if (atoms->num)
		add(v4, (struct etm_element){ ELEMENT_ATOMS, .weight = atoms->num, .value = atoms->En_bits });
}

static inline void add_address(struct etm_v4 *v4, const ocsd_etmv4_i_pkt *packet)
{
	if (unlikely(v4->exception.weight)) {
		v4->exception.value = packet->v_addr.val;
		v4->exception.thumb = packet->v_addr_ISA;
		add(v4, v4->exception);
		v4->exception.weight = 0;
	} else if (likely(!v4->count)) {
		etm_follower_go_to(&v4->follower, packet->v_addr.val, packet->v_addr_ISA);
	} else {
		add(v4, (struct etm_element){ ELEMENT_ADDRESS, packet->v_addr_ISA, .value = packet->v_addr.val });
	}
}

static void add_context(struct etm_v4 *v4, const etmv4_context_t *context)
{
	if (context->updated)
		add(v4, (struct etm_element){ ELEMENT_CONTEXT, .is_64_bit = context->SF,
					      .context = { context->ctxtID, context->VMID, context->updated_c,
							   context->updated_v, context->EL == 1 } });
}

static struct etm_element exception_of(const ocsd_etmv4_i_pkt *packet)
{
	return (struct etm_element){ ELEMENT_EXCEPTION,
				     .at_target = packet->exception_info.addr_interp == ADDRESS_IS_TARGET, .weight = 1,
				     .number = packet->exception_info.exceptionType };
}

static void add_count(struct etm_v4 *v4, const ocsd_etmv4_i_pkt *packet)
{
	bool has_address = packet->Q_pkt.addr_present || packet->Q_pkt.addr_match;
	add(v4, (struct etm_element){ ELEMENT_COUNT, .weight = 1, .value = has_address ? packet->v_addr.val : 0,
				      .number = packet->Q_pkt.count_present ? packet->Q_pkt.q_count : 0 });
	if (has_address)
		add_address(v4, packet);
}

static bool take_commit(struct etm_v4 *v4, const ocsd_etmv4_i_pkt *packet)
{
	if (packet->commit_elements > v4->weight)
		return false;
	commit(v4, packet->commit_elements);
	return true;
}

static bool take_correction(struct etm_v4 *v4, const ocsd_etmv4_i_pkt *packet)
{
	uint32_t cancelled = packet->type == ETM4_PKT_I_MISPREDICT ? 0 : packet->cancel_elements;
	if (!v4->flow->unit->idr8)
		return false;
	if (packet->type >= ETM4_PKT_I_MISPREDICT)
		add_atoms(v4, &packet->atom);
	if (cancelled > v4->weight)
		return false;
	cancel(v4, cancelled);
	return packet->type == ETM4_PKT_I_CANCEL_F1 || mispredict(v4);
}

/* False if the packet can only be damage. */
static bool take_other_packet(struct etm_v4 *v4, const ocsd_etmv4_i_pkt *packet)
{
	switch (packet->type) {
	case ETM4_PKT_I_CTXT:
		add_context(v4, &packet->context);
		return true;
	case ETM4_PKT_I_ADDR_CTXT_L_32IS0 ... ETM4_PKT_I_ADDR_CTXT_L_64IS1:
		add_context(v4, &packet->context);
		add_address(v4, packet);
		return true;
	case ETM4_PKT_I_TIMESTAMP:
		add(v4, (struct etm_element){ ELEMENT_TIMESTAMP, .value = packet->ts.timestamp });
		return true;
	case ETM4_PKT_I_TRACE_ON:
		add(v4, (struct etm_element){ ELEMENT_TRACE_ON });
		return true;
	case ETM4_PKT_I_TRACE_INFO:
		add(v4, (struct etm_element){ ELEMENT_TRACE_INFO });
		return true;
	case ETM4_PKT_I_EXCEPT:
		v4->exception = exception_of(packet);
		return true;
	case ETE_PKT_I_PE_RESET:
		add(v4, exception_of(packet));
		return true;
	case ETM4_PKT_I_EXCEPT_RTN:
		add(v4, (struct etm_element){ ELEMENT_EXCEPTION_RETURN });
		return true;
	case ETE_PKT_I_SRC_ADDR_MATCH ... ETE_PKT_I_SRC_ADDR_L_64IS1:
		add(v4, (struct etm_element){ ELEMENT_SOURCE, packet->v_addr_ISA, .weight = 1,
					      .value = packet->v_addr.val });
		return true;
	case ETM4_PKT_I_Q:
		add_count(v4, packet);
		return true;
	case ETE_PKT_I_TRANS_ST:
		if (!(v4->flow->unit->idr0 & TRCIDR0_TRANSACTIONS_WEIGHTLESS))
			add(v4, (struct etm_element){ ELEMENT_NOTHING, .weight = 1 });
		return true;
	case ETE_PKT_I_TRANS_FAIL:
		add(v4, (struct etm_element){ ELEMENT_NOTHING, .weight = 1 });
		return true;
	case ETM4_PKT_I_CCNT_F2 ... ETM4_PKT_I_CCNT_F3:
		return v4->flow->unit->idr0 & TRCIDR0_COUNTS_DO_NOT_COMMIT || take_commit(v4, packet);
	case ETM4_PKT_I_COMMIT:
		return take_commit(v4, packet);
	case ETM4_PKT_I_CANCEL_F1 ... ETM4_PKT_I_CANCEL_F3:
		return take_correction(v4, packet);
	case ETM4_PKT_I_DISCARD:
		abandon(v4, STATE_SEEKS_SYNC);
		etm_flow_gap(v4->flow);
		return true;
	case ETM4_PKT_I_OVERFLOW:
		abandon(v4, STATE_SEEKS_SYNC);
		etm_flow_break(v4->flow, PROBLEM_OVERFLOW, 0);
		return true;
	case ETM4_PKT_I_ATOM_F6 ... ETM4_PKT_I_ATOM_F3: /* where an exception's address is due */
	case ETM4_PKT_I_BAD_SEQUENCE ... ETM4_PKT_I_RESERVED_CFG:
		return false;
	default: /* events, markers and the results of conditions say nothing of the path */
		return true;
	}
}

static void synchronise(struct etm_v4 *v4, const ocsd_etmv4_i_pkt *packet)
{
	if (v4->state == STATE_CUT) {
		etm_flow_gap(v4->flow);
		v4->state = STATE_SEEKS_SYNC;
	}
	if (packet->type == ETM4_PKT_I_ASYNC) {
		v4->state = STATE_SEEKS_INFO;
	} else if (packet->type == ETM4_PKT_I_TRACE_INFO && v4->state == STATE_SEEKS_INFO) {
		v4->state = STATE_DECODING;
		if (packet->pkt_valid.bits.spec_depth_valid && packet->curr_spec_depth)
			add(v4, (struct etm_element){ ELEMENT_UNSEEN, .weight = packet->curr_spec_depth });
	}
}

static ocsd_datapath_resp_t receive(const void *context, const ocsd_datapath_op_t operation,
				    const ocsd_trc_index_t index, const void *given)
{
	struct etm_v4 *v4 = (void *)context;
	const ocsd_etmv4_i_pkt *packet = given;
	if (unlikely(operation != OCSD_OP_DATA)) {
		abandon(v4, STATE_CUT);
	} else if (unlikely(v4->state != STATE_DECODING)) {
		synchronise(v4, packet);
	} else if (packet->type >= ETM4_PKT_I_ATOM_F6 && packet->type <= ETM4_PKT_I_ATOM_F3 && !v4->exception.weight) {
		add_atoms(v4, &packet->atom);
	} else if (packet->type >= ETM4_PKT_I_ADDR_MATCH && packet->type <= ETM4_PKT_I_ADDR_L_64IS1) {
		add_address(v4, packet);
	} else if (!take_other_packet(v4, packet)) {
		abandon(v4, STATE_SEEKS_SYNC);
		etm_flow_break(v4->flow, PROBLEM_BAD_PACKET, 0);
	}
	return OCSD_RESP_CONT;
}

bool etm_v4_attach(struct etm_v4 *v4, dcd_tree_handle_t tree)
{
	const struct etm_unit *unit = v4->flow->unit;
	/* ETE is version 5 to the library, whose C interface gives no packets under that name before its own 1.4. */
	uint32_t ete_version = ETE_ARCH_VERSION << 8 | (unit->devarch >> 16 & 0xf) << 4;
	const ocsd_etmv4_cfg config = {
		.reg_idr0 = unit->idr0,
		.reg_idr1 = unit->protocol == ETM_ETE ? ete_version : unit->idr1,
		.reg_idr2 = unit->idr2,
		.reg_idr8 = unit->idr8,
		.reg_configr = unit->config,
		.reg_traceidr = 1,
		.arch_ver = ARCH_AA64,
		.core_prof = profile_CortexA,
	};
	unsigned char channel;
	return ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I,
				      OCSD_CREATE_FLG_PACKET_PROC | OCSD_OPFLG_PKTPROC_UNSYNC_ON_BAD_PKTS, &config,
				      &channel) == OCSD_OK &&
	       ocsd_dt_attach_packet_callback(tree, channel, OCSD_C_API_CB_PKT_SINK, receive, v4) == OCSD_OK;
}
