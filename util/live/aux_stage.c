#include "util/live/aux_stage.h"

#include <errno.h>
#include <sys/mman.h>

#include "util/abi/aux.h"
#include "util/base/parallel.h"
#include "util/live/coresight.h"

enum {
	DEFAULT_SIZE = 4 << 20,
	/* There are few records, and without privileges both rings share one allowance of locked memory. */
	RECORD_RING_SIZE = 128 << 10,
};

static const struct {
	const char *prefix; /* of the PMU's name */
	enum trace_format format;
} tracers[] = {
	{ "cs_etm", TRACE_FORMAT_CORESIGHT },
	{ "intel_bts", TRACE_FORMAT_INTEL_BTS },
	{ "intel_pt", TRACE_FORMAT_INTEL_PT },
	{ "arm_spe", TRACE_FORMAT_ARM_SPE },
};

struct aux_ring {
	const struct ring *ring;
	uint8_t *data;
};

struct aux_stage {
	struct record_stage stage;
	enum trace_format format;
	struct live_event *event;
	size_t wished_size, size;
	struct outbuf info; /* the AUXTRACE_INFO record */
	VECTOR(struct aux_ring) rings;
	struct outbuf index; /* the offset and size of each AUXTRACE record */
};

static struct aux_stage *aux_of(struct record_stage *stage)
{
	return container_of(stage, struct aux_stage, stage);
}

static struct error *configure(struct record_stage *stage, struct recorder_parts *parts)
{
	struct aux_stage *aux = aux_of(stage);
	parts->ring_size = parts->ring_size ?: RECORD_RING_SIZE;
	size_t start = record_open(&aux->info, RECORD_AUXTRACE_INFO, 0);
	outbuf_u32(&aux->info, aux->format);
	outbuf_u32(&aux->info, 0);
	if (aux->format == TRACE_FORMAT_CORESIGHT) {
		CLEANUP(pmu_deinit) struct pmu pmu = { 0 };
		TRY(pmu_init(&pmu, aux->event->pmu));
		TRY(coresight_configure(&pmu, aux->event, &parts->target.cpus, &aux->info));
	} else if (parts->target.cpus.items[0] >= 0 || parts->target.kind == TARGET_SYSTEM) {
		return error_new("intel_bts follows threads, not CPUs: name a command or give -p, without -a and -C");
	} else {
		/* The PMU; a clock that the records have no use for; and that this is no snapshot. */
		const uint64_t words[] = { aux->event->attr.type, 0, 1, 0, false, false };
		outbuf_bytes(&aux->info, words, sizeof(words));
	}
	if (aux->info.size > UINT16_MAX)
		return error_new("too many CPUs to describe in one recording: choose some with -C");
	record_close(&aux->info, start);
	return NULL;
}

static void unmap_rings(struct aux_stage *aux)
{
	vector_for_each(ring, &aux->rings)
		if (ring->data)
			munmap(take_pointer(ring->data), aux->size);
}

/* Gives an errno, or 0. */
static int map_rings(struct aux_stage *aux)
{
	vector_for_each(ring, &aux->rings) {
		struct perf_event_mmap_page *control = ring->ring->control;
		control->aux_offset = getpagesize() + ring->ring->size;
		control->aux_size = aux->size;
		/* Writable, which tells the kernel not to overwrite what is unread. */
		void *data =
			mmap(NULL, aux->size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->ring->fd, control->aux_offset);
		if (data == MAP_FAILED) {
			int number = errno;
			unmap_rings(aux);
			return number;
		}
		ring->data = data;
	}
	return 0;
}

static struct error *opened(struct record_stage *stage, struct recorder_parts *parts)
{
	struct aux_stage *aux = aux_of(stage);
	vector_for_each(ring, &parts->rings.rings)
		vector_for_each(counter, &aux->event->counters)
			if (counter->fd == ring->fd)
				vector_push(&aux->rings, (struct aux_ring){ ring });
	aux->size = aux->wished_size ?: DEFAULT_SIZE;
	int number;
	while ((number = map_rings(aux)) && (number == EPERM || number == ENOMEM) && aux->size > (size_t)getpagesize())
		aux->size /= 2;
	if (number)
		return error_errno(number, "cannot map the trace buffers of %s", aux->event->name);
	if (aux->size < aux->wished_size)
		log_warning("the trace buffers have %zu KiB, not %zu: no more memory may be locked", aux->size >> 10,
			    aux->wished_size >> 10);
	return NULL;
}

static void write_clock(struct data_writer *writer, const struct perf_event_mmap_page *page)
{
	if (!page->cap_user_time_zero)
		return;
	CLEANUP(outbuf_deinit) struct outbuf record = { 0 };
	size_t start = record_open(&record, RECORD_TIME_CONV, 0);
	const uint64_t words[] = { page->time_shift, page->time_mult, page->time_zero, page->time_cycles,
				   page->time_mask };
	outbuf_bytes(&record, words, sizeof(words));
	outbuf_bytes(&record, (const uint8_t[]){ page->cap_user_time_zero, page->cap_user_time_short }, 2);
	record_close(&record, start);
	data_writer_append_plain(writer, record.data, record.size);
}

static void begun(struct record_stage *stage, struct recorder_parts *parts)
{
	struct aux_stage *aux = aux_of(stage);
	/* The page converts to the kernel's default clock, and to no other. */
	if (!aux->event->attr.use_clockid)
		write_clock(parts->writer, parts->rings.rings.items[0].control);
	data_writer_append_plain(parts->writer, aux->info.data, aux->info.size);
}

/* False if the ring was empty. */
static bool copy_ring(struct aux_stage *aux, const struct aux_ring *ring, struct data_writer *writer)
{
	struct perf_event_mmap_page *control = ring->ring->control;
	uint64_t head = __atomic_load_n(&control->aux_head, __ATOMIC_ACQUIRE);
	size_t size = MIN(head - control->aux_tail, aux->size);
	if (!size)
		return false;
	const struct record_auxtrace record = {
		.header = { RECORD_AUXTRACE, 0, sizeof(record) },
		.size = ALIGN_UP(size, 8),
		.offset = head - size,
		.reference = monotonic_nanoseconds(),
		.index = ring - aux->rings.items,
		.tid = ring->ring->tid,
		.cpu = ring->ring->cpu,
	};
	outbuf_u64(&aux->index, data_writer_append_plain(writer, &record, sizeof(record)));
	outbuf_u64(&aux->index, sizeof(record));
	size_t start = record.offset % aux->size, before_wrap = MIN(size, aux->size - start);
	data_writer_append_plain(writer, ring->data + start, before_wrap);
	data_writer_append_plain(writer, ring->data, size - before_wrap);
	data_writer_append_plain(writer, &(uint64_t){ 0 }, record.size - size);
	__atomic_store_n(&control->aux_tail, head, __ATOMIC_RELEASE);
	return true;
}

static void end_round(struct record_stage *stage, struct recorder_parts *parts, bool last)
{
	struct aux_stage *aux = aux_of(stage);
	bool copied = false;
	vector_for_each(ring, &aux->rings)
		copied |= copy_ring(aux, ring, parts->writer);
	/* The kernel turns the event off when a ring is full. */
	if (copied && !aux->event->switched_off)
		live_event_switch(aux->event, true);
	if (last) {
		struct outbuf *feature = data_writer_feature(parts->writer, FEATURE_AUXTRACE);
		outbuf_u64(feature, aux->index.size / (2 * sizeof(uint64_t)));
		outbuf_bytes(feature, aux->index.data, aux->index.size);
	}
}

static void destroy(struct record_stage *stage)
{
	struct aux_stage *aux = aux_of(stage);
	unmap_rings(aux);
	vector_deinit(&aux->rings);
	outbuf_deinit(&aux->info);
	outbuf_deinit(&aux->index);
	free(aux);
}

static enum trace_format format_of(const struct live_event *event)
{
	for (size_t i = 0; event->pmu && i < ARRAY_SIZE(tracers); i++)
		if (text_after(event->pmu, tracers[i].prefix))
			return tracers[i].format;
	return TRACE_FORMAT_NONE;
}

/* Rings belong to the first event, and only a trace's can have an AUX area. */
static struct error *put_tracer_first(event_list *events, enum trace_format *format)
{
	for (size_t i = 0; i < events->count; i++) {
		struct live_event *event = events->items[i];
		enum trace_format own = format_of(event);
		if (own == TRACE_FORMAT_NONE)
			continue;
		if (own != TRACE_FORMAT_CORESIGHT && own != TRACE_FORMAT_INTEL_BTS)
			return error_new(
				"recording %s is not supported: of the hardware traces, only cs_etm and intel_bts are",
				event->pmu);
		if (*format != TRACE_FORMAT_NONE)
			return error_new("a recording can hold only one hardware trace");
		if (i && event->grouped)
			return error_new("%s must be the first event if it is in a group", event->name);
		*format = own;
		memmove(events->items + 1, events->items, i * sizeof(*events->items));
		events->items[0] = event;
	}
	return NULL;
}

struct error *aux_stage_new(struct recorder_options *options, size_t size, struct record_stage **stage)
{
	enum trace_format format = TRACE_FORMAT_NONE;
	*stage = NULL;
	TRY(put_tracer_first(&options->events, &format));
	if (format == TRACE_FORMAT_NONE)
		return NULL;
	struct aux_stage *aux = xnew(struct aux_stage);
	*aux = (struct aux_stage){
		.stage = { .configure = configure,
			   .opened = opened,
			   .begun = begun,
			   .end_round = end_round,
			   .destroy = destroy },
		.format = format,
		.event = options->events.items[0],
		.wished_size = size,
	};
	aux->event->attr.freq = false;
	aux->event->attr.sample_period = 1;
	/* BTS names no threads, so each needs a ring of its own. */
	options->target.any_cpu |=
		format == TRACE_FORMAT_INTEL_BTS && !options->target.cpus && !options->target.all_cpus;
	options->sampling.cpu = options->sampling.separate_tracking = true;
	*stage = &aux->stage;
	return NULL;
}
