#include "util/script/line.h"

#include <time.h>

#include "util/script/values.h"

enum {
	NAMING_FIELDS = FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_DSOFF,
	MEMORY_FIELDS = FIELD_ADDR | FIELD_DATA_SRC | FIELD_WEIGHT | FIELD_INS_LAT | FIELD_RETIRE_LAT,
	BRANCH_STACK_FIELDS = FIELD_BRSTACK | FIELD_BRSTACKSYM | FIELD_BRSTACKOFF,
	TRAILING_FIELDS = FIELD_IREGS | FIELD_UREGS | BRANCH_STACK_FIELDS | FIELD_BPF_OUTPUT | FIELD_PHYS_ADDR |
			  FIELD_DATA_PAGE_SIZE | FIELD_CODE_PAGE_SIZE,
};

/* Events that print their sites alike share a cache. */
static struct places *cache_for(struct line_printer *printer, struct place_style style, enum place_layout layout,
				field_set fields)
{
	vector_for_each(cache, &printer->caches)
		if ((*cache)->style.layout == layout && (*cache)->style.fields == fields)
			return *cache;
	struct places *cache = xnew(struct places);
	cache->style = style;
	cache->style.layout = layout;
	cache->style.fields = fields;
	vector_push(&printer->caches, cache);
	return cache;
}

void line_printer_init(struct line_printer *printer, const struct script *script, const struct session *session)
{
	*printer = (struct line_printer){ .script = script, .switched_off = script->switch_on != NULL };
	struct place_style style = { .session = session, .full_paths = script->options->full_source_paths };
	vector_for_each(layout, &script->layouts) {
		field_set naming = layout->fields & NAMING_FIELDS, binary = naming & (FIELD_DSO | FIELD_DSOFF);
		struct event_printer event = {
			.layout = layout,
			.address = cache_for(printer, style, PLACE_ADDRESS, naming),
			.frames = cache_for(printer, style, PLACE_FRAMES, naming | (layout->fields & FIELD_SRCLINE)),
			.symbol = cache_for(printer, style, PLACE_SYMBOL, binary | FIELD_SYM | FIELD_SYMOFF),
			.binary = cache_for(printer, style, PLACE_SYMBOL, binary),
			.source_line = cache_for(printer, style, PLACE_SOURCE_LINE, 0),
		};
		vector_push(&printer->events, event);
	}
}

void line_printer_deinit(struct line_printer *printer)
{
	vector_for_each(event, &printer->events) {
		outbuf_deinit(&event->thread.text);
		outbuf_deinit(&event->period_and_event.text);
		branch_texts_deinit(&event->branches);
	}
	vector_for_each(cache, &printer->caches) {
		places_deinit(*cache);
		free(*cache);
	}
	vector_deinit(&printer->events);
	vector_deinit(&printer->caches);
	outbuf_deinit(&printer->date.text);
	instruction_printer_deinit(&printer->instructions);
}

/* Whether the text was made from other values. If so it is emptied, for the caller to make anew. */
static inline bool is_stale(struct remembered_text *remembered, uint64_t first, uint64_t second)
{
	if (likely(remembered->key[0] == first && remembered->key[1] == second && remembered->text.data))
		return false;
	remembered->key[0] = first;
	remembered->key[1] = second;
	remembered->text.size = 0;
	outbuf_reserve(&remembered->text, 0);
	return true;
}

static inline void put_remembered(struct outbuf *out, const struct remembered_text *remembered)
{
	outbuf_bytes(out, remembered->text.data, remembered->text.size);
}

static void put_thread(struct outbuf *out, const struct event_layout *layout, bool narrow, const char *comm,
		       const struct sample *sample)
{
	if (layout->fields & FIELD_COMM) {
		outbuf_text_n(out, comm, narrow ? strnlen(comm, 8) : strlen(comm));
		/* Stack collapsers tell a sample's first line from its frames by the name in column 0. */
		outbuf_pad(out, 0, narrow ? 8 : layout->with_stack ? 0 : 16);
		outbuf_char(out, ' ');
	}
	if (!(layout->fields & (FIELD_PID | FIELD_TID)))
		return;
	outbuf_signed(out, layout->fields & FIELD_PID ? sample->pid : sample->tid, 7);
	if ((layout->fields & FIELD_PID) && (layout->fields & FIELD_TID)) {
		outbuf_char(out, '/');
		outbuf_signed(out, sample->tid, -7);
	}
	outbuf_char(out, ' ');
}

static void put_cpu(struct outbuf *out, int cpu, bool narrow)
{
	if (narrow) {
		outbuf_signed(out, cpu, 3);
		outbuf_char(out, ' ');
		return;
	}
	outbuf_string(out, cpu < 0 ? "[-" : "[");
	outbuf_unsigned_zeroes(out, llabs(cpu), cpu < 0 ? 2 : 3);
	outbuf_string(out, "] ");
}

static inline void put_fraction(struct outbuf *out, uint64_t time, bool nanoseconds)
{
	outbuf_char(out, '.');
	if (nanoseconds)
		outbuf_unsigned_zeroes(out, time % NSEC_PER_SEC, 9);
	else
		outbuf_unsigned_zeroes(out, time % NSEC_PER_SEC / NSEC_PER_USEC, 6);
}

static void put_time_of_day(struct line_printer *printer, struct outbuf *out, uint64_t time)
{
	time += printer->script->wall_clock_offset;
	time_t seconds = (time_t)(time / NSEC_PER_SEC);
	struct tm parts;
	if (is_stale(&printer->date, seconds, 0) && localtime_r(&seconds, &parts)) {
		char date[64];
		outbuf_bytes(&printer->date.text, date, strftime(date, sizeof(date), "%F %T", &parts));
	}
	put_remembered(out, &printer->date);
	put_fraction(out, time, printer->script->options->nanoseconds);
	outbuf_char(out, ' ');
}

/* Records that the recorder made up have no time, and do not start the clock. */
static uint64_t relative_time(struct line_printer *printer, uint64_t time)
{
	if (!time)
		return 0;
	uint64_t origin = printer->time_origin ?: time;
	printer->time_origin = printer->script->options->time_origin == TIME_SINCE_PREVIOUS ? time : origin;
	return time > origin ? time - origin : 0;
}

static inline void put_start(struct line_printer *printer, struct event_printer *event, struct outbuf *out,
			     const char *comm, const struct sample *sample, uint32_t record_type)
{
	const struct script_options *options = printer->script->options;
	field_set fields = event->layout->fields;
	if (is_stale(&event->thread, (uintptr_t)comm, (uint64_t)(uint32_t)sample->pid << 32 | (uint32_t)sample->tid))
		put_thread(&event->thread.text, event->layout, options->narrow, comm, sample);
	put_remembered(out, &event->thread);
	if (fields & FIELD_CPU)
		put_cpu(out, sample->cpu, options->narrow);
	if (fields & FIELD_MISC)
		print_misc(out, record_type, sample->misc);
	if (fields & FIELD_TOD)
		put_time_of_day(printer, out, sample->time);
	if (fields & FIELD_TIME) {
		uint64_t time = options->time_origin ? relative_time(printer, sample->time) : sample->time;
		outbuf_unsigned(out, time / NSEC_PER_SEC, 5);
		put_fraction(out, time, options->nanoseconds);
		outbuf_string(out, ": ");
	}
}

void line_print_start(struct line_printer *printer, struct worker *worker, const struct thread *thread,
		      const struct sample *sample, uint32_t record_type)
{
	put_start(printer, &printer->events.items[worker->event->index], &worker->out, thread->comm, sample,
		  record_type);
}

static inline void put_period_and_event(struct event_printer *event, struct outbuf *out, uint64_t period)
{
	field_set fields = event->layout->fields;
	struct outbuf *text = &event->period_and_event.text;
	if (is_stale(&event->period_and_event, period, 0)) {
		if (fields & FIELD_PERIOD) {
			outbuf_unsigned(text, period, 10);
			outbuf_char(text, ' ');
		}
		if (fields & FIELD_EVENT)
			outbuf_string(text, event->layout->label);
	}
	put_remembered(out, &event->period_and_event);
}

static void put_addr(const struct event_printer *event, struct worker *worker, uint64_t address)
{
	const struct event_layout *layout = event->layout;
	if (!layout->addr_is_mapped || !(layout->fields & NAMING_FIELDS))
		outbuf_hex(&worker->out, address, 16);
	else if (layout->is_branch || (layout->fields & FIELD_DSOFF))
		places_print(event->address, worker_site_anywhere(worker, address), address, &worker->out);
	else
		places_print(event->address, worker_data_site(worker, address), address, &worker->out);
}

static void put_memory_access(const struct event_printer *event, struct worker *worker, const struct sample *sample)
{
	field_set fields = event->layout->fields;
	struct outbuf *out = &worker->out;
	if ((fields & FIELD_ADDR) && !event->layout->is_branch)
		put_addr(event, worker, sample->addr);
	if (fields & FIELD_DATA_SRC)
		print_data_source(out, sample->data_src);
	if (fields & FIELD_WEIGHT)
		outbuf_unsigned(out, sample->weight, 16);
	if (fields & FIELD_INS_LAT)
		outbuf_unsigned(out, sample->weight2, 16);
	if (fields & FIELD_RETIRE_LAT)
		outbuf_unsigned(out, sample->weight3, 16);
}

static bool ends_stack(const string_vector *ends, struct site *site)
{
	const char *name = site_symbol_name(site);
	vector_for_each(end, ends)
		if (name && text_equal(name, *end))
			return true;
	return false;
}

static void put_stack(const struct script *script, const struct event_printer *event, struct worker *worker,
		      const struct sample *sample)
{
	struct stack stack = worker_stack(worker, sample);
	outbuf_char(&worker->out, '\n');
	for (const struct frame *frame = stack.frames; stack.count; stack.count--, frame++) {
		places_print(event->frames, frame->site, frame->address, &worker->out);
		if (unlikely(script->stack_ends.count) && ends_stack(&script->stack_ends, frame->site))
			break;
	}
}

static inline void put_branch_end(const struct event_printer *event, struct worker *worker, uint64_t address)
{
	field_set fields = event->layout->fields;
	struct outbuf *out = &worker->out;
	bool plain = (fields & (FIELD_BRSTACK | FIELD_DSO)) == FIELD_BRSTACK;
	struct site *site = plain ? NULL : worker_site_anywhere(worker, address);
	if (!(fields & FIELD_BRSTACK) && (fields & FIELD_BRSTACKSYM)) {
		places_print(event->symbol, site, 0, out);
		return;
	}
	outbuf_string(out, "0x");
	if (!(fields & FIELD_BRSTACK)) /* the kernel's and modules' offsets are addresses, and files start at 0 */
		address = site->offset - (site->binary ? site->binary->identity.start : 0);
	outbuf_hex(out, address, 0);
	if (fields & FIELD_DSO)
		places_print(event->binary, site, 0, out);
}

static void put_branch_stack(const struct event_printer *event, struct worker *worker, const struct sample *sample)
{
	struct outbuf *out = &worker->out;
	bool numeric = (event->layout->fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM)) != FIELD_BRSTACKSYM;
	for (uint32_t i = 0; i < sample->branch_count; i++) {
		if (numeric || (out->size && !strchr(" \n", out->data[out->size - 1])))
			outbuf_char(out, ' ');
		put_branch_end(event, worker, sample->branches[i].from);
		outbuf_char(out, '/');
		put_branch_end(event, worker, sample->branches[i].to);
		print_branch_entry_flags(out, &sample->branches[i]);
	}
}

static void put_trailing(const struct script *script, const struct event_printer *event, struct worker *worker,
			 const struct sample *sample)
{
	field_set fields = event->layout->fields;
	struct outbuf *out = &worker->out;
	if (fields & FIELD_IREGS)
		print_registers(out, script->arch, &sample->interrupt_registers);
	if (fields & FIELD_UREGS)
		print_registers(out, script->arch, &sample->user_registers);
	if (fields & BRANCH_STACK_FIELDS)
		put_branch_stack(event, worker, sample);
	if (fields & FIELD_BPF_OUTPUT)
		print_bpf_output(out, sample->raw);
	if (fields & FIELD_PHYS_ADDR)
		outbuf_hex(out, sample->phys_addr, 16);
	if (fields & FIELD_DATA_PAGE_SIZE)
		print_page_size(out, sample->data_page_size);
	if (fields & FIELD_CODE_PAGE_SIZE)
		print_page_size(out, sample->code_page_size);
}

static void put_branch(struct event_printer *event, struct worker *worker, const struct sample *sample)
{
	if (branch_texts_print(&event->branches, worker, sample))
		return;
	size_t start = worker->out.size;
	outbuf_char(&worker->out, ' ');
	places_print(event->address, worker_sample_site(worker, sample), sample->ip, &worker->out);
	outbuf_string(&worker->out, " => ");
	put_addr(event, worker, sample->addr);
	branch_texts_keep(&event->branches, worker, sample, start);
}

void line_print_sample(struct line_printer *printer, struct worker *worker, const struct sample *sample)
{
	struct event_printer *event = &printer->events.items[worker->event->index];
	const struct event_layout *layout = event->layout;
	field_set fields = layout->fields;
	struct outbuf *out = &worker->out;

	put_start(printer, event, out, worker->thread->comm, sample, PERF_RECORD_SAMPLE);
	put_period_and_event(event, out, sample->period);
	if (fields & FIELD_FLAGS)
		print_branch_kind(out, sample->branch_flags);
	if (fields & FIELD_CALLINDENT)
		print_call_indent(worker, sample, fields);
	if ((fields & FIELD_TRACE) && worker->event->tracepoint)
		tracepoint_print(worker->event->tracepoint, sample->raw, worker->thread->kernel, out);
	if (fields & MEMORY_FIELDS)
		put_memory_access(event, worker, sample);

	bool shows_target = layout->is_branch && (fields & FIELD_ADDR);
	if (layout->with_stack) {
		put_stack(printer->script, event, worker, sample);
	} else if (shows_target && (fields & FIELD_IP)) {
		put_branch(event, worker, sample);
		shows_target = false;
	} else if (fields & FIELD_IP) {
		outbuf_char(out, ' ');
		places_print(event->address, worker_sample_site(worker, sample), sample->ip, out);
	}
	if (shows_target) {
		outbuf_string(out, " => ");
		put_addr(event, worker, sample->addr);
	}
	if (fields & INSTRUCTION_FIELDS)
		print_instruction(&printer->instructions, worker, sample, fields);
	if ((fields & FIELD_SRCLINE) && (fields & FIELD_IP) && !layout->with_stack)
		places_print(event->source_line, worker_sample_site(worker, sample), 0, out);
	if (fields & TRAILING_FIELDS)
		put_trailing(printer->script, event, worker, sample);
	outbuf_char(out, '\n');
}
