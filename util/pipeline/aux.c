#include "util/pipeline/aux.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "util/cli/terminal.h"
#include "util/hwtrace/bts.h"
#include "util/hwtrace/merge.h"
#include "util/pipeline/aux_jobs.h"

struct aux {
	struct trace_metadata metadata;
	struct synthesis synthesis;
	struct aux_jobs jobs;
	struct trace_clock clock;

	struct fragment_cutter cutter;
	size_t dated_buffers;
	int spool_fd; /* holds the buffers that came through a pipe, or -1 */
	struct mapped_file spool;

	/* The sample form of BTS. The attr is as recorded, before call chains were added. */
	const struct event *sampled;
	struct event_attr sampled_attr;
	struct bts_samples sampled_steps;
};

static bool has_kernel_clock(const struct trace_metadata *metadata)
{
	vector_for_each(unit, &metadata->units)
		if (!unit->kernel_clock || !unit->timestamps)
			return false;
	return metadata->units.count;
}

static bool has_timestamps(const struct aux *aux)
{
	vector_for_each(unit, &aux->metadata.units)
		if (unit->timestamps)
			return !aux->synthesis.options.ignore_timestamps;
	return false;
}

static const struct event *add_event(struct recording *recording, const struct event_attr *model,
				     const struct itrace_options *options, uint64_t config)
{
	bool instructions = config == PERF_COUNT_HW_INSTRUCTIONS;
	struct event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = config,
		.sample_period = instructions ? options->period : 1,
		.sample_type = (model->sample_type & (PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)) | PERF_SAMPLE_IP |
			       PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD | (instructions ? 0 : PERF_SAMPLE_ADDR) |
			       (options->chain_depth ? PERF_SAMPLE_CALLCHAIN : 0),
		.exclude_user = model->exclude_user,
		.exclude_kernel = model->exclude_kernel,
		.exclude_hv = model->exclude_hv,
		.exclude_host = model->exclude_host,
		.exclude_guest = model->exclude_guest,
	};
	if (instructions && options->last_branches) {
		attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	}
	/* Upstream's name says that guests are left out, as in "branches:uH". */
	auto_free char *plain = attr_name(&attr);
	auto_free char *name = xasprintf("%s%s", plain, attr.exclude_guest && strchr(plain, ':') ? "H" : "");
	return recording_add_event(recording, &attr, name);
}

static struct itrace_options settle_options(const struct session *session, const struct aux *aux)
{
	struct itrace_options options = session->options.itrace;
	bool chose_samples = options.branches || options.instructions;
	if (!options.given && options.wants_instructions && aux->metadata.format == TRACE_FORMAT_CORESIGHT)
		options.instructions = true;
	/* Last branches come only with instruction samples, and errors are a result in themselves. */
	if (!chose_samples && options.last_branches)
		options.instructions = true;
	else if (!chose_samples && !options.errors)
		options.branches = true;
	if (!options.period)
		options.period = ITRACE_DEFAULT_PERIOD;
	return options;
}

static struct aux *aux_new(struct session *session)
{
	struct aux *aux = session->aux = xnew(struct aux);
	aux->spool_fd = -1;
	aux->synthesis = (struct synthesis){
		.arch = session_arch(session),
		.deliver = aux_jobs_submit,
		.context = &aux->jobs,
	};
	aux->jobs.arch = aux->synthesis.arch;
	return aux;
}

static void open_sample_form(struct session *session)
{
	const struct itrace_options *wishes = &session->options.itrace;
	if (!wishes->given && !wishes->chain_depth && !wishes->last_branches && !wishes->wants_flags &&
	    !wishes->wants_call_depth)
		return;
	struct event *event = NULL;
	vector_for_each(candidate, &session->recording->events)
		if (!event && bts_is_sample_form(&(*candidate)->attr))
			event = *candidate;
	if (!event || event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		return;
	struct aux *aux = aux_new(session);
	struct itrace_options *options = &aux->synthesis.options;
	*options = settle_options(session, aux);
	options->branches |= !options->instructions;
	aux->sampled = aux->jobs.branches = event;
	aux->sampled_attr = event->attr;
	aux->sampled_steps = (struct bts_samples){ session->machine, .instructions.arch = aux->synthesis.arch };
	if (options->chain_depth)
		event->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (options->instructions)
		aux->jobs.instructions =
			add_event(session->recording, &event->attr, options, PERF_COUNT_HW_INSTRUCTIONS);
}

struct error *aux_open(struct session *session)
{
	struct recording *recording = session->recording;
	if (session->options.itrace.disabled || !recording->events.count)
		return NULL;
	if (!recording->trace_info.size) {
		open_sample_form(session);
		return NULL;
	}
	struct aux *aux = aux_new(session);
	struct cursor info = cursor_over(recording->trace_info.data, recording->trace_info.size, false);
	struct error *error = trace_metadata_parse(&aux->metadata, &info);
	if (error)
		return error_wrap(error, "%s (--no-itrace reads it without its hardware trace)", recording->path);
	if (!trace_format_decodable(aux->metadata.format)) {
		log_warning("%s holds a hardware trace (%s) that cannot be decoded: only its ordinary samples are read",
			    recording->path, trace_format_name(aux->metadata.format));
		aux_close(session);
		return NULL;
	}

	struct event_attr model = recording->events.items[0]->attr;
	vector_for_each(event, &recording->events)
		if ((*event)->attr.type == aux->metadata.pmu_type)
			model = (*event)->attr;
	if (aux->metadata.format == TRACE_FORMAT_CORESIGHT)
		model.sample_type |= PERF_SAMPLE_CPU;
	struct itrace_options *options = &aux->synthesis.options;
	*options = settle_options(session, aux);
	if (options->instructions)
		aux->jobs.instructions = add_event(recording, &model, options, PERF_COUNT_HW_INSTRUCTIONS);
	if (options->branches)
		aux->jobs.branches = add_event(recording, &model, options, PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
	return NULL;
}

void aux_close(struct session *session)
{
	struct aux *aux = take_pointer(session->aux);
	if (!aux)
		return;
	trace_metadata_deinit(&aux->metadata);
	synthesis_deinit(&aux->synthesis);
	aux_jobs_deinit(&aux->jobs);
	fragment_cutter_deinit(&aux->cutter);
	bts_samples_deinit(&aux->sampled_steps);
	close_on_exit(&aux->spool_fd);
	mapped_file_close(&aux->spool);
	free(aux);
}

bool aux_is_carrier(const struct session *session, const struct event *event)
{
	if (!session->aux || session->aux->sampled)
		return false;
	return event->attr.type == session->aux->metadata.pmu_type ||
	       (event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY);
}

/* --- Gathering --- */

static bool lies_in_file(const struct recording *recording, const uint8_t *data)
{
	vector_for_each(file, &recording->files)
		if ((uintptr_t)data - (uintptr_t)(*file)->data < (*file)->size)
			return true;
	return false;
}

static struct error *add_buffer(struct session *session, const struct record_auxtrace *record)
{
	struct aux *aux = session->aux;
	struct span data = { (const uint8_t *)record + record->header.size, record->size };
	if (!data.size)
		return NULL;
	if (!lies_in_file(session->recording, data.data)) {
		const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
		if (aux->spool_fd < 0)
			aux->spool_fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
		if (aux->spool_fd < 0 || !write_all(aux->spool_fd, data.data, data.size))
			return error_errno(errno, "cannot keep the trace from %s in %s", session->recording->path,
					   folder);
		data.data = NULL;
	}
	vector_push(&aux->cutter.buffers, (struct trace_buffer){ data, record->offset, record->cpu, record->tid });
	return NULL;
}

static struct error *map_spool(struct aux *aux)
{
	if (aux->spool_fd < 0)
		return NULL;
	TRY(mapped_file_from_fd(&aux->spool, aux->spool_fd, "the copy of the trace"));
	const uint8_t *next = aux->spool.data;
	vector_for_each(buffer, &aux->cutter.buffers) {
		if (!buffer->data.data) {
			buffer->data.data = next;
			next += buffer->data.size;
		}
	}
	return NULL;
}

static void date_buffers(struct aux *aux, uint64_t latest)
{
	for (; aux->dated_buffers < aux->cutter.buffers.count; aux->dated_buffers++)
		aux->cutter.buffers.items[aux->dated_buffers].time = latest;
}

static struct sample id_of(const struct session *session, const struct record_header *record)
{
	const struct event *event = recording_event_of(session->recording, record);
	struct sample id = { .pid = -1, .tid = -1, .cpu = -1 };
	if (event)
		sample_decode_id(&id, &event->attr, record);
	return id;
}

static void read_clock(struct trace_clock *clock, const struct record_header *record)
{
	struct cursor body = cursor_over(record + 1, record->size - sizeof(*record), false);
	clock->shift = cursor_u64(&body) & 63;
	clock->multiplier = cursor_u64(&body);
	clock->zero = cursor_u64(&body);
	uint64_t base = cursor_u64(&body), mask = cursor_u64(&body);
	cursor_u8(&body);
	bool wraps = cursor_u8(&body);
	clock->wrap_base = wraps ? base : 0;
	clock->wrap_mask = wraps ? mask : 0;
}

struct error *aux_record(struct session *session, const struct record_header *record, uint64_t moment, uint64_t latest)
{
	struct aux *aux = session->aux;
	if (!aux || aux->sampled)
		return NULL;
	if (record->type == RECORD_AUXTRACE)
		return add_buffer(session, (const void *)record);
	if (record->type == RECORD_AUX_OUTPUT_HW_ID)
		return error_wrap(trace_metadata_set_id(&aux->metadata, id_of(session, record).cpu,
							((const struct record_aux_hw_id *)record)->hw_id),
				  "%s", session->recording->path);
	if (record->type == PERF_RECORD_AUX) {
		const struct record_aux *note = (const void *)record;
		struct sample id = id_of(session, record);
		vector_push(&aux->cutter.extents,
			    (struct trace_extent){ note->offset, note->size, note->flags, id.cpu, id.tid, moment });
	} else if (record->type == RECORD_TIME_CONV) {
		read_clock(&aux->clock, record);
	} else if (record->type == RECORD_FINISHED_ROUND) {
		date_buffers(aux, latest);
	}
	return NULL;
}

/* --- Decoding --- */

bool aux_takes_samples(const struct session *session)
{
	return session->aux && session->aux->sampled;
}

size_t aux_take_samples(struct session *session, struct pipeline *pipeline, struct sort_item *records, size_t count)
{
	if (!aux_takes_samples(session))
		return count;
	struct aux *aux = session->aux;
	aux->jobs.pipeline = pipeline;
	struct sample sample;
	sample_init(&sample, &aux->sampled_attr);
	size_t left = 0;
	array_for_each(item, records, count) {
		const struct record_header *record = item->pointer;
		if (record->type != PERF_RECORD_SAMPLE ||
		    recording_event_of(session->recording, record) != aux->sampled) {
			records[left++] = *item;
		} else if (sample_decode(&sample, &aux->sampled_attr, record)) {
			struct step step = bts_samples_step(&aux->sampled_steps, &sample, item->key);
			synthesis_add(&aux->synthesis, &step, 1);
		} else {
			session->damaged_samples++;
		}
	}
	synthesis_flush(&aux->synthesis);
	return left;
}

static void choose_clock(const struct session *session, struct aux *aux)
{
	struct itrace_options *options = &aux->synthesis.options;
	if (has_timestamps(aux) && options->ticks_are_time)
		aux->synthesis.clock = (struct trace_clock){ .multiplier = 1 };
	else if (has_timestamps(aux) && has_kernel_clock(&aux->metadata))
		aux->synthesis.clock = aux->clock;
	bool measurable = options->unit == ITRACE_TICKS ? has_timestamps(aux) : aux->synthesis.clock.multiplier;
	if (options->unit != ITRACE_INSTRUCTIONS && !measurable) {
		options->unit = ITRACE_INSTRUCTIONS;
		log_warning("%s: the trace has no usable clock, so a sample is made every %" PRIu64 " instructions",
			    session->recording->path, options->period);
	}
}

static void decode(const struct session *session, struct aux *aux, const fragment_vector *fragments)
{
	const struct itrace_options *options = &aux->synthesis.options;
	const struct trace_setting setting = {
		.metadata = &aux->metadata,
		.machine = session->machine,
		.arch = aux->synthesis.arch,
		.classify = options->wants_flags || options->wants_call_depth || options->chain_depth ||
			    options->calls || options->returns || options->instructions,
	};
	if (aux->metadata.format == TRACE_FORMAT_INTEL_BTS && !setting.classify && !options->skip) {
		vector_for_each(fragment, fragments)
			aux_jobs_submit_bts(&aux->jobs, &setting, *fragment, &aux->synthesis);
		return;
	}
	uint64_t total = 0;
	vector_for_each(fragment, fragments)
		total += fragment->data.size;
	CLEANUP(progress_deinit) struct progress progress = { 0 };
	if (pipeline_sink(aux->jobs.pipeline)->show_progress)
		progress_init(&progress, "Decoding the trace");

	AUTO(step_merger_free) struct step_merger *merger = step_merger_new(&setting, fragments, has_timestamps(aux));
	const struct step *steps;
	for (size_t count; !pipeline_stopped(aux->jobs.pipeline) && (count = step_merger_next(merger, &steps));) {
		synthesis_add(&aux->synthesis, steps, count);
		progress_update(&progress, step_merger_progress(merger), total);
	}
	synthesis_finish(&aux->synthesis);
}

static void report_gaps(const struct session *session, const struct aux *aux, const fragment_vector *fragments)
{
	for (size_t kind = 0; kind < PROBLEM_KINDS; kind++)
		if (aux->synthesis.problems[kind])
			log_warning("%s: %" PRIu64 " %s in the trace: %s (--itrace=e shows where)",
				    session->recording->path, aux->synthesis.problems[kind],
				    aux->synthesis.problems[kind] == 1 ? "gap" : "gaps", trace_problem_text(kind));
	uint64_t written = 0, kept = 0;
	vector_for_each(extent, &aux->cutter.extents)
		written += extent->flags & PERF_AUX_FLAG_OVERWRITE ? 0 : extent->size;
	vector_for_each(fragment, fragments)
		kept += fragment->data.size;
	if (kept < written)
		log_warning("%s lacks %" PRIu64 " of the %" PRIu64 " bytes of trace that the hardware wrote",
			    session->recording->path, written - kept, written);
}

struct error *aux_finish(struct session *session, struct pipeline *pipeline, uint64_t latest)
{
	struct aux *aux = session->aux;
	if (!aux || aux->sampled)
		return NULL;
	const struct itrace_options *options = &aux->synthesis.options;
	aux->jobs.pipeline = pipeline;
	date_buffers(aux, latest);
	TRY(map_spool(aux));
	choose_clock(session, aux);
	auto_vector fragment_vector fragments = { 0 };
	fragment_cutter_cut(&aux->cutter, &fragments);
	if (options->branches || options->instructions || pipeline_sink(pipeline)->record)
		decode(session, aux, &fragments);
	pipeline_drain(pipeline);
	report_gaps(session, aux, &fragments);
	return NULL;
}
