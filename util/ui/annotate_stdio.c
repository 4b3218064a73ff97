#include "util/ui/annotate_stdio.h"

#include <inttypes.h>

#include "util/base/text.h"
#include "util/cli/terminal.h"
#include "util/ui/layout.h"
#include "util/ui/shorten.h"

enum {
	MNEMONIC_WIDTH = 7,
	LONGEST_NAME = 72,
	LONGEST_SOURCE_LINE = 200,
	RAW_BYTES_WIDTH = 3 * 8,
};

#define BOLD_RED "\033[1;31m"
#define BRIGHT_RED "\033[91m"
#define BRIGHT_GREEN "\033[92m"
#define BRIGHT_BLUE "\033[94m"

/* One line on its way out. */
struct pen {
	const struct annotate_view *view;
	const struct annotation *annotation;
	struct outbuf *out;
	enum annotate_style style;
};

void annotate_view_deinit(struct annotate_view *view)
{
	source_text_deinit(&view->sources);
}

void annotate_restyle_ansi(void *context, struct outbuf *out, enum annotate_style style)
{
	static const char *const sequences[ANNOTATE_STYLE_COUNT] = {
		[ANNOTATE_PLAIN] = "",
		[ANNOTATE_DIM] = COLOR_DIM,
		[ANNOTATE_WARM] = COLOR_GREEN,
		[ANNOTATE_HOT] = BOLD_RED,
		[ANNOTATE_INSTANCE] = COLOR_CYAN,
		COLOR_YELLOW,
		COLOR_MAGENTA,
		BRIGHT_BLUE,
		BRIGHT_GREEN,
		BRIGHT_RED,
	};
	outbuf_string(out, COLOR_RESET);
	outbuf_string(out, sequences[style]);
}

static void set_style(struct pen *pen, enum annotate_style style)
{
	if (pen->view->restyle && style != pen->style)
		pen->view->restyle(pen->view->context, pen->out, style);
	pen->style = style;
}

static enum annotate_style instance_style(uint32_t instance)
{
	return instance ? ANNOTATE_INSTANCE + (instance - 1) % (ANNOTATE_STYLE_COUNT - ANNOTATE_INSTANCE)
			: ANNOTATE_PLAIN;
}

static double share_of(const struct annotate_view *view, struct annotation_count count, struct annotation_count whole)
{
	return view->percent_of_samples || !whole.period ? percent_of(count.samples, whole.samples)
							 : percent_of(count.period, whole.period);
}

static int measure_width(const struct annotate_view *view)
{
	return view->measure == MEASURE_PERIOD ? 14 : 8;
}

static void write_measure(struct pen *pen, struct annotation_count count)
{
	const struct annotate_view *view = pen->view;
	double share = share_of(view, count, pen->annotation->total);
	static const enum annotate_style styles[] = {
		[HEAT_COLD] = ANNOTATE_PLAIN, [HEAT_WARM] = ANNOTATE_WARM, [HEAT_HOT] = ANNOTATE_HOT
	};
	set_style(pen, count.samples ? styles[heat_of(share)] : ANNOTATE_DIM);
	if (view->measure != MEASURE_PERCENT)
		outbuf_unsigned(pen->out, view->measure == MEASURE_PERIOD ? count.period : count.samples,
				measure_width(view));
	else if (!count.samples)
		outbuf_string(pen->out, "    0.00");
	else
		outbuf_printf(pen->out, "%8.2f", view->whole.samples ? share_of(view, count, view->whole) : share);
	set_style(pen, ANNOTATE_PLAIN);
}

static void write_location(struct pen *pen, const char *file, uint32_t line)
{
	outbuf_text(pen->out, pen->view->full_paths ? file : text_basename(file));
	outbuf_char(pen->out, ':');
	outbuf_unsigned(pen->out, line, 0);
}

static int count_characters(const char *text)
{
	int count = 0;
	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

static void write_name(struct pen *pen, const char *name, size_t length)
{
	if (length <= LONGEST_NAME || pen->view->full_paths) {
		outbuf_text_n(pen->out, name, length);
		return;
	}
	auto_free char *whole = xstrndup(name, length);
	CLEANUP(outbuf_deinit) struct outbuf shorter = { 0 };
	shorten_name(whole, LONGEST_NAME, &(struct shortener){ count_characters, "…" }, &shorter);
	outbuf_text(pen->out, outbuf_cstring(&shorter));
}

static void write_operands(struct pen *pen, const char *operands)
{
	const char *name = strchr(operands, '<');
	outbuf_text_n(pen->out, operands, name ? (size_t)(++name - operands) : strlen(operands));
	if (name) {
		write_name(pen, name, strlen(name) - 1);
		outbuf_char(pen->out, '>');
	}
}

static void write_instance(struct pen *pen, uint32_t index)
{
	const struct inline_instance *instance = &pen->annotation->instances.items[index];
	set_style(pen, instance_style(index));
	if (!index) {
		outbuf_text(pen->out, instance->function);
	} else {
		write_name(pen, instance->function, strlen(instance->function));
		set_style(pen, ANNOTATE_DIM);
		outbuf_string(pen->out, instance->call_file ? " (inlined at " : " (inlined");
		if (instance->call_file)
			write_location(pen, instance->call_file, instance->call_line);
		outbuf_char(pen->out, ')');
	}
	set_style(pen, ANNOTATE_PLAIN);
}

/* --- The summary --- */

void annotate_write_summary_heading(const struct annotate_view *view, struct outbuf *out)
{
	outbuf_printf(out, "%*s%*s  Function", measure_width(view), "Total", measure_width(view), "Self");
}

void annotate_write_callee(const struct annotate_view *view, const struct annotation *annotation,
			   const struct annotation_callee *callee, struct outbuf *out)
{
	struct pen pen = { view, annotation, out };
	write_measure(&pen, callee->total);
	write_measure(&pen, callee->self);
	outbuf_repeat(out, ' ', 2 + 2 * annotation->instances.items[callee->instance].depth);
	write_instance(&pen, callee->instance);
}

/* --- Rows --- */

static int address_width(const struct annotation *annotation)
{
	return (67 - __builtin_clzll(vector_last(&annotation->instructions)->address | 1)) / 4;
}

/* Lanes from the outermost in, and then the head of an arrow or the direction of a jump. */
static void write_arrows(struct pen *pen, uint32_t index)
{
	const struct annotated_instruction *instruction = &pen->annotation->instructions.items[index];
	bool across = false;
	set_style(pen, ANNOTATE_DIM);
	for (unsigned lane = ARROW_LANES; lane--;) {
		static const char *const glyphs[][2] = {
			[ARROW_NONE] = { " ", "─" },
			[ARROW_TOP] = { "╭", "┬" },
			[ARROW_THROUGH] = { "│", "┼" },
			[ARROW_BOTTOM] = { "╰", "┴" },
		};
		outbuf_string(pen->out, glyphs[instruction->arrows[lane]][across]);
		across |= instruction->arrows[lane] == ARROW_TOP || instruction->arrows[lane] == ARROW_BOTTOM;
	}
	set_style(pen, ANNOTATE_PLAIN);
	outbuf_string(pen->out, instruction->is_jump_target ? ">" : across ? "─" : " ");
	outbuf_string(pen->out, instruction->jump == NO_ID ? " " : instruction->jump > index ? "↓" : "↑");
}

/* The columns before the text of a row that lies just above an instruction. */
static void write_margin(struct pen *pen, const struct annotated_instruction *below)
{
	const struct annotate_view *view = pen->view;
	outbuf_repeat(pen->out, ' ', measure_width(view));
	outbuf_string(pen->out, " :");
	outbuf_repeat(pen->out, ' ', address_width(pen->annotation) + 4 + (view->raw_bytes ? RAW_BYTES_WIDTH : 0));
	set_style(pen, ANNOTATE_DIM);
	for (unsigned lane = ARROW_LANES; lane--;)
		outbuf_string(pen->out,
			      below->arrows[lane] == ARROW_THROUGH || below->arrows[lane] == ARROW_BOTTOM ? "│" : " ");
	outbuf_string(pen->out, "   ");
}

/* One bar for each inlined call that the row is inside, down to a depth. */
static void write_nesting(struct pen *pen, uint32_t instance, uint32_t depth)
{
	for (uint32_t level = 1; level <= depth; level++) {
		set_style(pen, instance_style(annotation_ancestor(pen->annotation, instance, level)));
		outbuf_string(pen->out, "┃ ");
	}
}

static void write_bytes(struct outbuf *out, struct span bytes)
{
	size_t start = out->size;
	for (size_t i = 0; i < bytes.size; i++) {
		outbuf_hex_zeroes(out, bytes.data[i], 2);
		if (3 * bytes.size <= RAW_BYTES_WIDTH)
			outbuf_char(out, ' ');
	}
	outbuf_pad(out, start, -RAW_BYTES_WIDTH);
}

static void write_instruction(struct pen *pen, uint32_t index, uint32_t depth)
{
	const struct annotated_instruction *instruction = &pen->annotation->instructions.items[index];
	struct outbuf *out = pen->out;
	write_measure(pen, instruction->count);
	outbuf_string(out, " :  ");
	outbuf_hex(out, instruction->address, address_width(pen->annotation));
	outbuf_string(out, ": ");
	if (pen->view->raw_bytes)
		write_bytes(out, instruction->bytes);
	write_arrows(pen, index);
	outbuf_char(out, ' ');
	write_nesting(pen, instruction->instance, depth);
	size_t start = out->size;
	outbuf_string(out, instruction->mnemonic);
	if (*instruction->operands) {
		outbuf_pad(out, start, -MNEMONIC_WIDTH);
		outbuf_char(out, ' ');
		write_operands(pen, instruction->operands);
	}
}

static void write_source(struct pen *pen, struct source_text *sources, const char *file, uint32_t line)
{
	set_style(pen, ANNOTATE_DIM);
	write_location(pen, file, line);
	struct source_line source = source_text_line(sources, pen->annotation->binary, file, line);
	if (!source.text.size)
		return;
	outbuf_string(pen->out, source.is_newer ? " (changed since)  " : "  ");
	const char *text = (const char *)source.text.data, *end = text + MIN(source.text.size, LONGEST_SOURCE_LINE);
	for (const char *tab; (tab = memchr(text, '\t', end - text)); text = tab + 1) {
		outbuf_text_n(pen->out, text, tab - text);
		outbuf_char(pen->out, ' ');
	}
	outbuf_text_n(pen->out, text, end - text);
}

void annotate_write_row(struct annotate_view *view, const struct annotation *annotation,
			const struct annotation_row *row, struct outbuf *out)
{
	struct pen pen = { view, annotation, out };
	const struct annotated_instruction *instruction = &annotation->instructions.items[row->instruction];
	uint32_t depth = annotation->instances.items[row->instance].depth;
	if (row->kind == ROW_INSTRUCTION) {
		write_instruction(&pen, row->instruction, depth);
	} else if (row->kind == ROW_SOURCE) {
		write_margin(&pen, instruction);
		write_nesting(&pen, row->instance, depth);
		write_source(&pen, &view->sources, instruction->file, instruction->line);
	} else {
		write_margin(&pen, instruction);
		write_nesting(&pen, row->instance, depth - 1);
		set_style(&pen, instance_style(row->instance));
		outbuf_string(out, "┏ ");
		write_instance(&pen, row->instance);
	}
	set_style(&pen, ANNOTATE_PLAIN);
}

/* --- The preface --- */

static void write_hot_lines(struct annotate_view *view, const struct annotation *annotation, struct outbuf *out)
{
	auto_vector annotation_line_vector lines = { 0 };
	annotation_lines(annotation, &lines);
	struct pen pen = { view, annotation, out };
	outbuf_printf(out, "%*s  Line\n", measure_width(view), "Self");
	vector_for_each(line, &lines) {
		if (share_of(view, line->count, annotation->total) < 0.5)
			continue;
		write_measure(&pen, line->count);
		outbuf_string(out, "  ");
		write_source(&pen, &view->sources, line->file, line->line);
		set_style(&pen, ANNOTATE_PLAIN);
		outbuf_char(out, '\n');
	}
	outbuf_char(out, '\n');
}

static void write_title(const struct annotate_view *view, const struct annotation *annotation, const char *event_name,
			struct outbuf *out)
{
	static const char *const measures[] = { "Percent", "Samples", "Period" };
	size_t start = out->size;
	outbuf_printf(out, "%*s |\tSource code & Disassembly of ", measure_width(view), measures[view->measure]);
	outbuf_text(out, annotation->binary->short_name);
	outbuf_string(out, " for ");
	outbuf_text(out, event_name);
	outbuf_printf(out, " (%" PRIu64 " samples, percent: %s %s)\n", annotation->total.samples,
		      view->whole.samples ? "global" : "local", view->percent_of_samples ? "hits" : "period");
	outbuf_repeat(out, '-', (ptrdiff_t)(out->size - start) + 4);
	outbuf_char(out, '\n');
}

void annotate_write_preface(struct annotate_view *view, const struct annotation *annotation, const char *event_name,
			    struct outbuf *out)
{
	write_title(view, annotation, event_name, out);
	annotate_write_summary_heading(view, out);
	outbuf_char(out, '\n');
	vector_for_each(callee, &annotation->summary) {
		annotate_write_callee(view, annotation, callee, out);
		outbuf_char(out, '\n');
	}
	outbuf_char(out, '\n');
	if (view->hot_lines)
		write_hot_lines(view, annotation, out);
}
