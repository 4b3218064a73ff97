#include "util/hist/key.h"

#include "util/hist/catalog.h"

/* The bits of a value's tag. */
enum {
	TAG_CPUMODE = 0x7,
	TAG_INLINED = 1 << 3,
	TAG_NO_LINE = 1 << 4, /* the text is a symbol, and the number an offset in it */
	TAG_NO_SYMBOL = 1 << 5,
	TAG_LEVEL_SHIFT = 8,
};

void key_print_text(const struct key_value *value, const struct key_options *options, struct outbuf *out)
{
	outbuf_text(out, value->text);
}

/* --- Threads, CPUs and time --- */

/* As upstream, what a thread did before it was first named counts under that name. */
static struct key_value comm_value(const struct key_subject *subject)
{
	const struct profile_context *context = subject->context;
	if (context->comm[0] != ':')
		return (struct key_value){ .text = context->comm };
	struct machine *machine = subject->catalog->profile->session->machine;
	struct thread thread = machine_thread(machine, context->pid, context->tid, 0);
	if (thread.comm != context->comm)
		return (struct key_value){ .text = context->comm };
	while (thread.comm == context->comm && thread.until < MOMENT_LAST)
		thread = machine_thread(machine, context->pid, context->tid, thread.until);
	return (struct key_value){ .text = thread.comm };
}

/* A thread keeps one row across exec, under its last name. */
static struct key_value value_of_thread(const struct key_subject *subject, int32_t tid)
{
	struct machine *machine = subject->catalog->profile->session->machine;
	const char *comm = machine_thread(machine, subject->context->pid, tid, MOMENT_LAST).comm;
	return (struct key_value){ .number = (uint32_t)tid, .detail = comm };
}

static struct key_value thread_value(const struct key_subject *subject)
{
	return value_of_thread(subject, subject->context->tid);
}

static struct key_value process_value(const struct key_subject *subject)
{
	return value_of_thread(subject, subject->context->pid);
}

static void print_thread(const struct key_value *value, const struct key_options *options, struct outbuf *out)
{
	outbuf_signed(out, (int32_t)value->number, 7);
	outbuf_char(out, ':');
	outbuf_text(out, value->detail);
}

static struct key_value cpu_value(const struct key_subject *subject)
{
	bool recorded = subject->context->event->attr.sample_type & PERF_SAMPLE_CPU;
	return (struct key_value){ .number = recorded ? (uint32_t)subject->context->cpu : UINT32_MAX };
}

static void print_cpu(const struct key_value *value, const struct key_options *options, struct outbuf *out)
{
	if (value->number == UINT32_MAX)
		outbuf_string(out, "N/A");
	else
		outbuf_unsigned_zeroes(out, value->number, 3);
}

static struct key_value time_value(const struct key_subject *subject)
{
	return (struct key_value){ .number = subject->context->time };
}

static void print_time(const struct key_value *value, const struct key_options *options, struct outbuf *out)
{
	uint64_t fraction = value->number % NSEC_PER_SEC;
	outbuf_unsigned(out, value->number / NSEC_PER_SEC, 0);
	outbuf_char(out, '.');
	if (options->nanoseconds)
		outbuf_unsigned_zeroes(out, fraction, 9);
	else
		outbuf_unsigned_zeroes(out, fraction / NSEC_PER_USEC, 6);
}

static struct key_value trace_value(const struct key_subject *subject)
{
	return (struct key_value){ .text = subject->context->trace ? subject->context->trace : "N/A" };
}

/* --- Binaries and functions --- */

struct key_value key_value_of_binary(const struct site *site)
{
	return (struct key_value){ .text = site->binary ? site->binary->short_name : "[unknown]" };
}

static struct key_value binary_value(const struct key_subject *subject)
{
	return key_value_of_binary(subject->location.site);
}

static const char *location_function(struct location location)
{
	if (location.inlined)
		return site_source(location.site, SOURCE_INLINES)->frames[location.level].function;
	return site_symbol_name(location.site);
}

/* Static functions of one name stay apart, but the inlined copies of a function count as one. */
static struct key_value key_value_of_function(struct location location)
{
	struct site *site = location.site;
	struct key_value value = {
		.text = location_function(location),
		.detail = key_value_of_binary(site).text,
		.tag = (site->cpumode & TAG_CPUMODE) | (location.inlined ? TAG_INLINED : 0),
	};
	if (!location.inlined)
		value.number = value.text ? site_symbol(site)->start : site->offset;
	return value;
}

static bool key_value_is_inlined(const struct key_value *value)
{
	return value->tag & TAG_INLINED;
}

static struct key_value symbol_value(const struct key_subject *subject)
{
	return key_value_of_function(subject->location);
}

static struct key_value inline_value(const struct key_subject *subject)
{
	struct location location = subject->location;
	if (location.level == WHOLE_SITE) {
		const struct source_chain *chain = site_source(location.site, SOURCE_INLINES);
		if (chain && chain->count > 1)
			location = (struct location){ location.site, 0, true };
	}
	return key_value_of_function(location);
}

static void print_function_name(const struct key_value *value, struct outbuf *out)
{
	static const char marks[TAG_CPUMODE + 1] = {
		[PERF_RECORD_MISC_KERNEL] = 'k',
		[PERF_RECORD_MISC_USER] = '.',
		[PERF_RECORD_MISC_GUEST_KERNEL] = 'g',
		[PERF_RECORD_MISC_GUEST_USER] = 'u',
	};
	char mark = marks[value->tag & TAG_CPUMODE];
	outbuf_bytes(out, (const char[]){ '[', mark ? mark : 'H', ']', ' ' }, 4);
	if (value->text) {
		outbuf_text(out, value->text);
		return;
	}
	if (value->number)
		outbuf_string(out, "0x");
	outbuf_hex_zeroes(out, value->number, 16);
}

void key_print_function(const struct key_value *value, const struct key_options *options, struct outbuf *out)
{
	print_function_name(value, out);
	if (key_value_is_inlined(value))
		outbuf_string(out, " (inlined)");
}

static struct key_value symbol_offset_value(const struct key_subject *subject)
{
	struct site *site = subject->location.site;
	struct key_value value = key_value_of_function((struct location){ site, WHOLE_SITE });
	if (value.text)
		value.number = site->offset - value.number;
	return value;
}

static void print_symbol_offset(const struct key_value *value, const struct key_options *options, struct outbuf *out)
{
	print_function_name(value, out);
	if (value->text) {
		outbuf_string(out, "+0x");
		outbuf_hex(out, value->number, 0);
	}
}

static struct key_value parent_value(const struct key_subject *subject)
{
	const char *parent = catalog_parent(subject->catalog, subject->entry);
	return (struct key_value){ .text = parent ? parent : "[other]" };
}

/* --- Source lines --- */

static struct key_value value_of_line(struct location location, const struct key_options *options)
{
	struct site *site = location.site;
	const struct source_chain *chain = site_source(site, SOURCE_LINES);
	uint32_t level = location.level == WHOLE_SITE ? 0 : location.level;
	if (chain && level < chain->count && chain->frames[level].file) {
		const struct source_frame *frame = &chain->frames[level];
		return (struct key_value){ options->full_source_path ? frame->file : text_basename(frame->file),
					   frame->line };
	}
	const struct symbol *symbol = site_symbol(site);
	if (symbol)
		return (struct key_value){ site_symbol_name(site), site->offset - symbol->start, .tag = TAG_NO_LINE };
	return (struct key_value){ key_value_of_binary(site).text, site->offset, .tag = TAG_NO_LINE | TAG_NO_SYMBOL };
}

static struct key_value line_value(const struct key_subject *subject)
{
	return value_of_line(subject->location, &subject->catalog->options.keys);
}

static void print_line(const struct key_value *value, const struct key_options *options, struct outbuf *out)
{
	outbuf_text(out, value->text);
	if (value->tag & TAG_NO_SYMBOL) {
		outbuf_char(out, '[');
		outbuf_hex(out, value->number, 0);
		outbuf_char(out, ']');
		return;
	}
	outbuf_char(out, value->tag & TAG_NO_LINE ? '+' : ':');
	outbuf_unsigned(out, value->number, 0);
}

static struct key_value file_value(const struct key_subject *subject)
{
	struct key_value line = line_value(subject);
	return (struct key_value){ .text = line.tag & TAG_NO_LINE ? "" : line.text };
}

/* --- Frames of call graphs --- */

static struct key_value call_address_value(const struct key_subject *subject)
{
	struct location location = subject->location;
	struct key_value value = key_value_of_function(location);
	value.number = location.site->offset;
	/* A return address and a sample at the same place can lie on different lines. */
	value.tag |= (uint32_t)((location.level << 1 | location.site->is_return) << TAG_LEVEL_SHIFT);
	return value;
}

static struct key_value call_line_value(const struct key_subject *subject)
{
	struct key_value line = line_value(subject);
	line.detail = line.text;
	line.text = location_function(subject->location);
	line.tag |= subject->location.inlined ? TAG_INLINED : 0;
	return line;
}

void location_print(struct location location, bool line, const struct key_options *options, struct outbuf *out)
{
	const char *function = location_function(location);
	if (!function) {
		if (location.site->offset)
			outbuf_string(out, "0x");
		outbuf_hex(out, location.site->offset, 0);
		return;
	}
	outbuf_text(out, function);
	if (line) {
		struct key_value place = value_of_line(location, options);
		outbuf_char(out, ' ');
		if (place.tag & TAG_NO_LINE)
			place.text = "";
		print_line(&place, options, out);
	}
	if (location.inlined)
		outbuf_string(out, " (inlined)");
}

/* --- The table --- */

const struct sort_key key_comm = { "comm", NULL, "Command", comm_value, key_print_text, KEY_CONTEXT };
const struct sort_key key_pid = {
	"pid", NULL, "    Pid:Command", thread_value, print_thread, KEY_CONTEXT, .needs_ids = true,
};
const struct sort_key key_tid = {
	"tid", NULL, "    Tid:Command", thread_value, print_thread, KEY_CONTEXT, .needs_ids = true,
};
const struct sort_key key_tgid = {
	"tgid", NULL, "   Tgid:Command", process_value, print_thread, KEY_CONTEXT, .needs_ids = true,
};
const struct sort_key key_dso = { "dso", NULL, "Shared Object", binary_value, key_print_text, KEY_LOCATION };
const struct sort_key key_symbol = {
	"symbol", "sym", "Symbol", symbol_value, key_print_function, KEY_LOCATION, .ragged = true,
};
const struct sort_key key_inline = {
	"inline", NULL, "Innermost Function", inline_value, key_print_function, KEY_LOCATION, .ragged = true,
};
const struct sort_key key_parent = {
	"parent", NULL, "Parent symbol", parent_value, key_print_text, KEY_ENTRY, .needs_stacks = true,
};
static const struct sort_key key_trace = {
	"trace", NULL, "Trace output", trace_value, key_print_text, KEY_CONTEXT, .ragged = true, .needs_trace = true,
};
const struct sort_key key_symbol_offset = {
	"symoff", NULL, "Symbol Offset", symbol_offset_value, print_symbol_offset, KEY_LOCATION, .ragged = true,
};
static const struct sort_key key_cpu = { "cpu", NULL, "CPU", cpu_value, print_cpu, KEY_CONTEXT, .needs_cpu = true };
static const struct sort_key key_time = {
	"time",
	NULL,
	"Time",
	time_value,
	print_time,
	KEY_CONTEXT,
	.least_width = 12,
	.ragged = true,
	.needs_time = true,
};
const struct sort_key key_line = {
	"srcline", NULL, "Source:Line", line_value, print_line, KEY_LOCATION, .ragged = true, .needs_lines = true,
};
static const struct sort_key key_file = {
	"srcfile", NULL, "Source File", file_value, key_print_text, KEY_LOCATION, .ragged = true, .needs_lines = true,
};

const struct sort_key key_call_address = { .value = call_address_value, .scope = KEY_LOCATION };
const struct sort_key key_call_line = { .value = call_line_value, .scope = KEY_LOCATION };

const struct sort_key *const sort_keys[] = {
	&key_comm,   &key_pid,		 &key_tid,    &key_tgid,  &key_dso,
	&key_symbol, &key_symbol_offset, &key_inline, &key_line,  &key_file,
	&key_cpu,    &key_parent,	 &key_time,   &key_trace, NULL,
};
