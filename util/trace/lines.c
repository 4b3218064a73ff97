#include "util/trace/lines.h"

#include <limits.h>

#include "util/base/text.h"

enum {
	STACK_INDENT = 39
};

/* No count or time is this large, so a number that is must be an address or a mask. */
#define SMALLEST_ADDRESS BIT(46)

static void put_address(struct outbuf *out, uint64_t address, bool json)
{
	outbuf_string(out, json ? "\"0x" : "0x");
	outbuf_hex(out, address, 0);
	outbuf_string(out, json ? "\"" : "");
}

static void put_name(struct outbuf *out, const char *name, bool json)
{
	(json ? outbuf_json_string : outbuf_text)(out, name);
}

/* --- tracepoints --- */

static void put_field_number(struct outbuf *out, const struct tracepoint_field *field, uint64_t number, bool json)
{
	if (field->is_pointer || text_after(field->name, "__probe_") ||
	    (!json && !field->is_signed && number >= SMALLEST_ADDRESS))
		put_address(out, number, json);
	else if (field->is_signed)
		outbuf_signed(out, number, 0);
	else
		outbuf_unsigned(out, number, 0);
}

static void put_field(struct outbuf *out, const struct tracepoint_field *field, struct span raw, bool json)
{
	struct span text;
	if (field->is_string) {
		if (!tracepoint_field_string(field, raw, &text))
			outbuf_string(out, json ? "null" : "(fault)");
		else if (json)
			outbuf_json_string_n(out, (const char *)text.data, text.size);
		else
			format_quoted(out, text);
	} else if (field->is_array) {
		size_t count = tracepoint_field_bytes(field, raw).size / MAX(field->element_size, 1);
		outbuf_char(out, '[');
		for (size_t i = 0; i < count; i++) {
			outbuf_string(out, i ? ", " : "");
			put_field_number(out, field, tracepoint_field_element(field, raw, i), json);
		}
		outbuf_char(out, ']');
	} else {
		put_field_number(out, field, tracepoint_field_number(field, raw), json);
	}
}

static void put_fields(struct outbuf *out, const struct tracepoint *tracepoint, struct span raw, bool json)
{
	size_t count;
	const struct tracepoint_field *fields = tracepoint_fields(tracepoint, &count);
	bool is_syscall = text_after(tracepoint_name(tracepoint), "syscalls:");
	const char *separator = "";
	for (size_t i = 0; i < count; i++) {
		/* The number, and the cut copies of user memory that new kernels append, are not arguments. */
		if (is_syscall && text_after(fields[i].name, "__"))
			continue;
		outbuf_string(out, separator);
		put_name(out, fields[i].name, json);
		outbuf_string(out, json ? ":" : ": ");
		put_field(out, &fields[i], raw, json);
		separator = json ? "," : ", ";
	}
}

void format_event(struct outbuf *out, const struct worker *worker, struct span raw, bool as_its_format, bool json)
{
	const struct event *event = worker->event;
	outbuf_string(out, json ? ",\"event\":" : "");
	put_name(out, event->name, json);
	outbuf_string(out, json ? ",\"fields\":{" : "(");
	if (event->tracepoint && as_its_format && !json)
		tracepoint_print(event->tracepoint, raw, worker->thread->kernel, out);
	else if (event->tracepoint)
		put_fields(out, event->tracepoint, raw, json);
	outbuf_char(out, json ? '}' : ')');
}

/* --- page faults --- */

static void put_code_place(struct outbuf *out, struct site *site, uint64_t address)
{
	const struct symbol *symbol = site_symbol(site);
	if (symbol) {
		outbuf_text(out, site_symbol_name(site));
		outbuf_char(out, '+');
	}
	put_address(out, symbol ? site->offset - symbol->start : address, false);
}

void format_fault(struct outbuf *out, struct worker *worker, const struct sample *sample, bool major, bool json)
{
	struct site *site = worker_sample_site(worker, sample);
	const struct mapping *mapping = space_find(worker->thread->user, sample->addr);
	bool in_file = mapping && mapping->binary->identity.kind == BINARY_FILE;
	if (json) {
		outbuf_printf(out, ",\"fault\":\"%s\",\"address\":", major ? "major" : "minor");
		put_address(out, sample->addr, true);
		outbuf_string(out, ",\"symbol\":");
		outbuf_json_string(out, site_symbol_name(site) ?: "[unknown]");
		outbuf_string(out, ",\"mapping\":");
		outbuf_json_string(out, mapping ? binary_long_name(mapping->binary) : "[unknown]");
		return;
	}
	outbuf_string(out, major ? "majfault [" : "minfault [");
	put_code_place(out, site, sample->ip);
	outbuf_string(out, "] => ");
	if (mapping) {
		outbuf_text(out, binary_long_name(mapping->binary));
		outbuf_char(out, '@');
	}
	put_address(out, in_file ? sample->addr - mapping->bias : sample->addr, false);
	outbuf_printf(out, " (%c%c)",
		      !mapping		    ? '?'
		      : mapping->executable ? 'x'
					    : 'd',
		      sample->cpumode == PERF_RECORD_MISC_KERNEL ? 'k' : '.');
}

/* --- stacks --- */

static void put_frame(struct stack_text *stack, const struct frame *frame, const char *function, const char *binary,
		      bool json)
{
	struct outbuf *out = &stack->text;
	if (json)
		outbuf_string(out, stack->depth ? ",{\"function\":" : ",\"stack\":[{\"function\":");
	else
		outbuf_repeat(out, ' ', STACK_INDENT);
	if (function) {
		put_name(out, function, json);
	} else {
		outbuf_string(out, json ? "" : "[");
		put_address(out, frame->address, json);
		outbuf_string(out, json ? "" : "]");
	}
	outbuf_string(out, json ? ",\"binary\":" : " (");
	put_name(out, binary, json);
	outbuf_string(out, json ? "}" : ")\n");
	stack->depth++;
}

void format_stack(struct stack_text *text, struct worker *worker, const struct sample *sample,
		  const struct trace_options *options, bool kernel_frames)
{
	bool json = options->listing.json;
	int room = options->max_stack ?: INT_MAX;
	struct stack stack = worker_stack(worker, sample);
	text->text.size = text->depth = 0;
	array_for_each(frame, stack.frames, stack.count) {
		if (!room)
			break;
		struct site *site = frame->site;
		if (!kernel_frames && site->cpumode == PERF_RECORD_MISC_KERNEL)
			continue;
		room--;
		const struct source_chain *source = site_source(site, SOURCE_INLINES);
		for (uint32_t i = 0; source && i + 1 < source->count; i++)
			put_frame(text, frame, source->frames[i].function, "inlined", json);
		put_frame(text, frame, site_symbol_name(site),
			  site->binary ? binary_long_name(site->binary) : "[unknown]", json);
	}
	if (json && text->depth)
		outbuf_char(&text->text, ']');
}
