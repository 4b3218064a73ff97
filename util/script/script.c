#include "util/script/script.h"

#include "util/data/describe.h"
#include "util/pipeline/pipeline.h"
#include "util/script/line.h"

static void script_deinit(struct script *script)
{
	vector_deinit(&script->layouts);
	string_vector_deinit(&script->stack_ends);
	arena_deinit(&script->arena);
}

static bool is_page_fault(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_PAGE_FAULTS || attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static struct error *lay_out_events(struct script *script, const struct session *session)
{
	const struct recording *recording = session->recording;
	int label_width = 0;
	vector_for_each(event, &recording->events)
		label_width = MAX(label_width, (int)strlen((*event)->name));

	vector_for_each(item, &recording->events) {
		const struct event *event = *item;
		struct event_layout *layout = vector_add(&script->layouts);
		bool has_stack = event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
		bool with_stack = has_stack && !script->options->hide_stacks;
		TRY(fields_for_event(&script->options->fields, session, event, with_stack, &layout->fields));
		auto_free char *name = text_printable(event->name);
		layout->label = arena_printf(&script->arena, "%*s: ", label_width, name);
		layout->hidden = !layout->fields;
		layout->with_stack = with_stack && (layout->fields & FIELD_IP);
		layout->is_branch = event_is_branches(&event->attr);
		layout->addr_is_mapped = layout->is_branch || is_page_fault(&event->attr);
	}
	return NULL;
}

static field_set all_fields(const struct script *script)
{
	field_set fields = 0;
	vector_for_each(layout, &script->layouts)
		fields |= layout->fields;
	return fields;
}

static struct error *find_event(const struct recording *recording, const char *name, const struct event **found)
{
	if (!name)
		return NULL;
	struct suggestion suggestion = { .typed = name };
	vector_for_each(event, &recording->events) {
		*found = *event;
		if (text_equal((*event)->name, name))
			return NULL;
		suggestion_consider(&suggestion, (*event)->name);
	}
	return error_wrap(suggestion_error(&suggestion, "event"), "%s", recording->path);
}

static bool read_wall_clock(const struct recording *recording, uint64_t *offset)
{
	struct cursor clock = recording_feature(recording, FEATURE_CLOCK_DATA);
	cursor_skip(&clock, 2 * sizeof(uint32_t)); /* a version and the clock's id */
	uint64_t wall_time = cursor_u64(&clock);
	*offset = wall_time - cursor_u64(&clock);
	return cursor_ok(&clock);
}

static struct error *script_init(struct script *script, const struct session *session)
{
	const struct recording *recording = session->recording;
	const struct script_options *options = script->options;
	script->arch = session_arch(session);
	if (options->stack_ends)
		text_split(options->stack_ends, ",", &script->stack_ends);
	TRY(find_event(recording, options->switch_on, &script->switch_on));
	TRY(find_event(recording, options->switch_off, &script->switch_off));
	TRY(lay_out_events(script, session));
	if ((all_fields(script) & FIELD_TOD) && !read_wall_clock(recording, &script->wall_clock_offset))
		return error_new("%s has no time of day for the 'tod' field: record with -k monotonic",
				 recording->path);
	return NULL;
}

static void *start_worker(void *context, struct worker *worker)
{
	struct line_printer *printer = xnew(struct line_printer);
	line_printer_init(printer, context, worker->session);
	return printer;
}

static void finish_worker(void *context, void *state)
{
	line_printer_deinit(state);
	free(state);
}

/* Follows --switch-on and --switch-off, and says whether the sample is to be shown. */
static bool passes_switches(struct line_printer *printer, const struct event *event)
{
	const struct script *script = printer->script;
	if (event != (printer->switched_off ? script->switch_on : script->switch_off))
		return !printer->switched_off;
	printer->switched_off = !printer->switched_off;
	return script->options->show_switching_samples;
}

static void print_sample(void *state, struct worker *worker, const struct sample *sample)
{
	struct line_printer *printer = state;
	if (passes_switches(printer, worker->event) && !printer->script->layouts.items[worker->event->index].hidden)
		line_print_sample(printer, worker, sample);
}

/* The thread that a record is about, for those records whose ending names none. */
static struct thread subject_of(struct worker *worker, const struct record_header *record)
{
	struct machine *machine = worker->session->machine;
	const struct record_thread *named = (const void *)record;
	const struct record_task *task = (const void *)record;
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
		return machine_thread(machine, named->pid, named->tid, worker->moment);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return machine_thread(machine, task->pid, task->tid, worker->moment);
	default:
		return *worker->thread;
	}
}

static void print_record(void *state, struct worker *worker, const struct record_header *record,
			 const struct sample *id)
{
	struct line_printer *printer = state;
	if (record->type >= RECORD_TYPE_COUNT || !printer->script->options->shown_records[record->type])
		return;
	if (record->type == RECORD_AUXTRACE_ERROR) {
		print_trace_error(&worker->out, record, printer->script->options->nanoseconds);
		return;
	}
	if (worker->event) {
		struct thread thread =
			id->tid > 0 && record->type != PERF_RECORD_FORK ? *worker->thread : subject_of(worker, record);
		struct sample columns = *id;
		columns.misc = record->misc;
		if (id->tid == -1) {
			columns.pid = thread.pid;
			columns.tid = thread.tid;
		}
		line_print_start(printer, worker, &thread, &columns, record->type);
	}
	describe_record(record, &worker->out);
}

struct error *script_run(struct session *session, const struct script_options *options)
{
	CLEANUP(script_deinit) struct script script = { .options = options };
	TRY(script_init(&script, session));

	bool depends_on_earlier_samples = options->time_origin || script.switch_on || script.switch_off;
	bool shows_records = memchr(options->shown_records, true, sizeof(options->shown_records));
	const struct sink sink = {
		.order = depends_on_earlier_samples ? SINK_SERIAL : SINK_TIME_ORDER,
		.context = &script,
		.start = start_worker,
		.sample = print_sample,
		.record = shows_records ? print_record : NULL,
		.finish = finish_worker,
		.mappings = all_fields(&script) & FIELD_ADDR ? MAPPINGS_ALL : MAPPINGS_OF_CODE,
		.needs_lines = all_fields(&script) & FIELD_SRCLINE,
		.needs_symbols = all_fields(&script) & (FIELD_SYM | FIELD_BRSTACKSYM),
	};
	return pipeline_run(session, &sink);
}
