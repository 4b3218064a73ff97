#include "util/hwtrace/etm.h"

#include "util/hwtrace/etm_source.h"
#include "util/hwtrace/frames.h"

enum {
	/* One byte can stand for 24 branches, so a slice yields a few thousand steps at most. */
	SLICE_SIZE = 16 * FRAME_SIZE,
};

struct etm_decoder {
	struct decoder decoder;
	const struct trace_metadata *metadata;
	const struct trace_fragment *fragment;
	const struct trace_fragment *const *last_fragments;
	struct code_reader code;
	struct frame_reader frames;
	VECTOR(struct etm_source *) sources;
	struct etm_source *by_id[FRAME_SOURCES];
	size_t position;
};

void etm_fragment_units(const struct trace_metadata *metadata, const struct trace_fragment *fragment,
			const struct etm_unit *units[ETM_TRACE_IDS])
{
	memset(units, 0, ETM_TRACE_IDS * sizeof(*units));
	const struct etm_unit *own = trace_metadata_unit(metadata, fragment->cpu);
	if (fragment->raw) {
		units[0] = own ? own : metadata->units.items;
		return;
	}
	bool named[FRAME_SOURCES];
	frames_find_sources(fragment->data, named);
	vector_for_each(unit, &metadata->units) {
		uint8_t id = unit->trace_id;
		if (id && named[id] && (!own || unit->sink == own->sink) && (!units[id] || unit == own))
			units[id] = unit;
	}
}

static void take_bytes(void *context, uint8_t id, const uint8_t *bytes, size_t size)
{
	struct etm_decoder *etm = context;
	if (etm->by_id[id])
		etm_source_decode(etm->by_id[id], (struct span){ bytes, size });
}

static void cut_sources(void *context)
{
	struct etm_decoder *etm = context;
	vector_for_each(source, &etm->sources)
		etm_source_cut(*source);
}

/* Stopping is put off, within reason, while some steps have no timestamp near them. */
static bool try_to_pause(struct etm_decoder *etm, bool overdue)
{
	vector_for_each(source, &etm->sources)
		if (!overdue && (*source)->flow.ticks_are_stale && (*source)->flow.undated.count)
			return false;
	vector_for_each(source, &etm->sources)
		etm_flow_date(&(*source)->flow);
	return true;
}

static bool decode_some(struct decoder *decoder, step_vector *steps, size_t wanted)
{
	struct etm_decoder *etm = container_of(decoder, struct etm_decoder, decoder);
	struct span data = etm->fragment->data;
	vector_for_each(source, &etm->sources)
		(*source)->flow.steps = steps;
	for (size_t enough = steps->count + wanted; etm->position < data.size; etm->position += SLICE_SIZE) {
		if (steps->count >= enough && try_to_pause(etm, steps->count >= enough + 4 * wanted))
			return true;
		struct span slice = { data.data + etm->position, MIN(SLICE_SIZE, data.size - etm->position) };
		if (etm->fragment->raw)
			take_bytes(etm, 0, slice.data, slice.size);
		else
			frame_reader_read(&etm->frames, slice);
	}
	cut_sources(etm);
	vector_for_each(source, &etm->sources) {
		struct etm_flow *flow = &(*source)->flow;
		etm_flow_finish(flow, etm->last_fragments[flow->unit - etm->metadata->units.items] != etm->fragment);
	}
	return false;
}

static void etm_free(struct decoder *decoder)
{
	struct etm_decoder *etm = container_of(decoder, struct etm_decoder, decoder);
	vector_for_each(source, &etm->sources)
		etm_source_free(*source);
	vector_deinit(&etm->sources);
	code_reader_deinit(&etm->code);
	free(etm);
}

struct decoder *etm_decoder_new(const struct trace_setting *setting, const struct trace_fragment *fragment,
				const struct trace_fragment *const *last_fragments)
{
	struct etm_decoder *etm = xnew(struct etm_decoder);
	*etm = (struct etm_decoder){
		.decoder = { decode_some, etm_free },
		.metadata = setting->metadata,
		.fragment = fragment,
		.last_fragments = last_fragments,
		.code = { setting->machine, setting->arch, fragment },
		.frames = { take_bytes, cut_sources, etm },
	};
	const struct etm_unit *units[ETM_TRACE_IDS];
	etm_fragment_units(etm->metadata, fragment, units);
	for (size_t id = 0; id < ETM_TRACE_IDS; id++) {
		if (!units[id])
			continue;
		bool cpu_known = !fragment->raw || units[id]->cpu == fragment->cpu || etm->metadata->units.count == 1;
		etm->by_id[id] = etm_source_new(units[id], &etm->code, cpu_known ? units[id]->cpu : -1);
		vector_push(&etm->sources, etm->by_id[id]);
	}
	return &etm->decoder;
}
