#include "util/hwtrace/etm.h"

#include "util/hwtrace/etm_flow.h"

enum {
	FRAME_SIZE = 16,
	/* One byte can stand for 24 branches, so a slice yields a few thousand steps at most. */
	SLICE_SIZE = 16 * FRAME_SIZE,
	/*
	 * Over the wrong code, OpenCSD would walk to the end of the binary in search of each branch. It is refused
	 * more once it has read this often without finding one.
	 */
	MOST_READS = 1 << 15,
};

struct etm_decoder {
	struct decoder decoder;
	const struct trace_setting *setting;
	const struct trace_fragment *fragment;
	const struct trace_fragment *const *last_fragments;
	struct code_reader code;
	dcd_tree_handle_t tree;
	struct etm_flow *flows[ETM_TRACE_IDS];
	size_t position;
	unsigned reads;
	step_vector *steps;
};

/* OpenCSD keeps a list of its trees and a registry of decoders, and locks neither. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

void etm_fragment_units(const struct trace_metadata *metadata, const struct trace_fragment *fragment,
			const struct etm_unit *units[ETM_TRACE_IDS])
{
	memset(units, 0, ETM_TRACE_IDS * sizeof(*units));
	const struct etm_unit *own = trace_metadata_unit(metadata, fragment->cpu);
	if (fragment->raw) {
		units[0] = own ? own : metadata->units.items;
		return;
	}
	/* In a frame, an even byte with its low bit set names the source of the bytes after it. */
	bool named[UINT8_MAX + 1] = { 0 };
	for (size_t i = 0; i < fragment->data.size; i += 2)
		named[fragment->data.data[i]] = true;
	vector_for_each(unit, &metadata->units) {
		uint8_t id = unit->trace_id;
		if (id && named[id << 1 | 1] && (!own || unit->sink == own->sink) && (!units[id] || unit == own))
			units[id] = unit;
	}
}

static struct etm_flow *flow_of(const struct etm_decoder *etm, uint8_t trace_id)
{
	return etm->fragment->raw ? etm->flows[0] : trace_id < ETM_TRACE_IDS ? etm->flows[trace_id] : NULL;
}

static uint32_t read_code(const void *context, const ocsd_vaddr_t address, const ocsd_mem_space_acc_t space,
			  const uint8_t trace_id, const uint32_t wanted, uint8_t *bytes)
{
	struct etm_decoder *etm = (void *)context;
	struct etm_flow *flow = flow_of(etm, trace_id);
	if (unlikely(!flow || ++etm->reads > MOST_READS))
		return 0;
	struct span code = etm_flow_code(flow, address);
	if (likely(wanted == 4 && code.size >= 4)) {
		memcpy(bytes, code.data, 4);
		return 4;
	}
	/* A Thumb instruction is read as four bytes, even if only its own two are left. */
	size_t size = MIN(code.size, wanted);
	memset(bytes, 0, wanted);
	if (size)
		memcpy(bytes, code.data, size);
	return size == 2 ? MIN(wanted, 4) : size;
}

static ocsd_datapath_resp_t take_element(const void *context, const ocsd_trc_index_t index, const uint8_t trace_id,
					 const ocsd_generic_trace_elem *element)
{
	struct etm_decoder *etm = (void *)context;
	struct etm_flow *flow = flow_of(etm, trace_id);
	etm->reads = 0;
	if (flow)
		etm_flow_apply(flow, element, etm->steps);
	return OCSD_RESP_CONT;
}

static bool add_unit(dcd_tree_handle_t tree, const struct etm_unit *unit)
{
	/* A raw fragment needs no id, but the library wants a valid one. */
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
	return ocsd_dt_create_decoder(tree, protocols[unit->protocol].name,
				      OCSD_CREATE_FLG_FULL_DECODER | OCSD_OPFLG_PKTPROC_UNSYNC_ON_BAD_PKTS,
				      protocols[unit->protocol].config, &channel) == OCSD_OK;
}

static void build_tree(struct etm_decoder *etm, step_vector *steps)
{
	const struct trace_fragment *fragment = etm->fragment;
	const struct etm_unit *units[ETM_TRACE_IDS];
	etm_fragment_units(etm->setting->metadata, fragment, units);

	LOCK_SCOPE(&library_lock);
	/* The kernel separates the pieces of a wrapped buffer by four frame syncs. */
	etm->tree = fragment->raw ? ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0)
				  : ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED,
							 OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC);
	if (!etm->tree)
		die("OpenCSD cannot make a decoder");
	for (size_t id = 0; id < ETM_TRACE_IDS; id++) {
		if (!units[id])
			continue;
		bool cpu_known =
			!fragment->raw || units[id]->cpu == fragment->cpu || etm->setting->metadata->units.count == 1;
		etm->flows[id] = xnew(struct etm_flow);
		etm_flow_init(etm->flows[id], units[id], &etm->code, cpu_known ? units[id]->cpu : -1);
		if (!add_unit(etm->tree, units[id]))
			etm_flow_break(etm->flows[id], PROBLEM_BAD_PACKET, 0, steps);
	}
	ocsd_dt_set_gen_elem_outfn(etm->tree, take_element, etm);
	ocsd_dt_add_callback_trcid_mem_acc(etm->tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY, read_code, etm);
}

/* Gives up on the trace up to the next synchronisation packet. */
static void lose_sync(struct etm_decoder *etm)
{
	for (size_t id = 0; id < ETM_TRACE_IDS; id++)
		if (etm->flows[id])
			etm_flow_break(etm->flows[id], PROBLEM_BAD_PACKET, 0, etm->steps);
	ocsd_dt_process_data(etm->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
}

static void finish(struct etm_decoder *etm)
{
	ocsd_dt_process_data(etm->tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
	for (size_t id = 0; id < ETM_TRACE_IDS; id++) {
		struct etm_flow *flow = etm->flows[id];
		if (flow)
			etm_flow_finish(flow,
					etm->last_fragments[flow->unit - etm->setting->metadata->units.items] !=
						etm->fragment,
					etm->steps);
	}
}

/* Stopping is put off, within reason, while some steps have no timestamp near them. */
static bool try_to_pause(struct etm_decoder *etm, bool overdue)
{
	for (size_t id = 0; id < ETM_TRACE_IDS && !overdue; id++)
		if (etm->flows[id] && etm->flows[id]->ticks_are_stale && etm->flows[id]->undated.count)
			return false;
	for (size_t id = 0; id < ETM_TRACE_IDS; id++)
		if (etm->flows[id])
			etm_flow_date(etm->flows[id], etm->steps);
	return true;
}

static bool etm_run(struct decoder *decoder, step_vector *steps, size_t wanted)
{
	struct etm_decoder *etm = container_of(decoder, struct etm_decoder, decoder);
	if (!etm->tree)
		build_tree(etm, steps);
	etm->steps = steps;
	size_t unit = etm->fragment->raw ? 1 : FRAME_SIZE, end = etm->fragment->data.size / unit * unit;
	for (size_t enough = steps->count + wanted; etm->position < end;) {
		if (steps->count >= enough && try_to_pause(etm, steps->count >= enough + 4 * wanted))
			return true;
		uint32_t used = 0;
		ocsd_datapath_resp_t response = ocsd_dt_process_data(etm->tree, OCSD_OP_DATA, etm->position,
								     MIN(SLICE_SIZE, end - etm->position),
								     etm->fragment->data.data + etm->position, &used);
		if (!OCSD_DATA_RESP_IS_CONT(response) || !used)
			lose_sync(etm);
		etm->position += ALIGN_UP(MAX(used, 1), unit);
	}
	finish(etm);
	return false;
}

static void etm_free(struct decoder *decoder)
{
	struct etm_decoder *etm = container_of(decoder, struct etm_decoder, decoder);
	if (etm->tree) {
		LOCK_SCOPE(&library_lock);
		ocsd_destroy_dcd_tree(etm->tree);
	}
	for (size_t id = 0; id < ETM_TRACE_IDS; id++) {
		if (etm->flows[id])
			etm_flow_deinit(etm->flows[id]);
		free(etm->flows[id]);
	}
	code_reader_deinit(&etm->code);
	free(etm);
}

struct decoder *etm_decoder_new(const struct trace_setting *setting, const struct trace_fragment *fragment,
				const struct trace_fragment *const *last_fragments)
{
	struct etm_decoder *etm = xnew(struct etm_decoder);
	*etm = (struct etm_decoder){
		.decoder = { etm_run, etm_free },
		.setting = setting,
		.fragment = fragment,
		.last_fragments = last_fragments,
		.code = { setting->machine, setting->arch, fragment },
	};
	return &etm->decoder;
}
