#include "util/script/trace_fields.h"

#include <inttypes.h>
#include <strings.h>

#include "util/elf/image.h"

enum {
	INDENT = 4,
	MOST_INDENTED = 256,
	NAME_COLUMN = 32,
	BINARY_COLUMN = 24,
	THUMB = ARCH_ARM + 1,
};

struct instruction_text {
	uint64_t address; /* a branch's operand differs from one process to the next */
	field_set fields;
	size_t size;
	char text[];
};

void instruction_printer_deinit(struct instruction_printer *printer)
{
	for (size_t i = 0; i < ARRAY_SIZE(printer->disassemblers); i++)
		disassembler_free(printer->disassemblers[i]);
	vector_deinit(&printer->by_site);
	arena_deinit(&printer->arena);
	outbuf_deinit(&printer->scratch);
}

/* Or NULL. Only a trace says whether 32-bit Arm code is Thumb. */
static struct disassembler *disassembler_for(struct instruction_printer *printer, struct binary *binary,
					     const struct sample *sample)
{
	const struct arch *arch = arch_by_elf_machine(binary_image(binary)->machine);
	if (!arch || (arch->id == ARCH_ARM && !sample->from_trace))
		return NULL;
	struct disassembler **slot = &printer->disassemblers[arch->id == ARCH_ARM && sample->thumb ? THUMB : arch->id];
	if (!*slot)
		*slot = arch->id == ARCH_ARM ? disassembler_new_arm(sample->thumb) : disassembler_new(arch, SYNTAX_ATT);
	return *slot;
}

static void put_assembly(struct outbuf *out, struct worker *worker, const struct instruction *instruction)
{
	outbuf_printf(out, "\t\t%s%s%s", instruction->mnemonic, *instruction->operands ? " " : "",
		      instruction->operands);
	struct site *target = instruction->has_target ? worker_site_anywhere(worker, instruction->target) : NULL;
	const struct symbol *symbol = target ? site_symbol(target) : NULL;
	if (!symbol)
		return;
	outbuf_string(out, " <");
	outbuf_text(out, site_symbol_name(target));
	if (target->offset != symbol->start)
		outbuf_printf(out, "+0x%" PRIx64, target->offset - symbol->start);
	outbuf_char(out, '>');
}

static void put_instruction(struct instruction_printer *printer, struct worker *worker, const struct sample *sample,
			    struct site *site, field_set fields)
{
	struct outbuf *out = &printer->scratch;
	struct span code = site->binary ? binary_code(site->binary, site->offset) : (struct span){ 0 };
	struct disassembler *disassembler = code.size ? disassembler_for(printer, site->binary, sample) : NULL;
	struct instruction instruction = { 0 };
	if (disassembler)
		disassembler_decode(disassembler, code, sample->ip, &instruction);
	size_t size = MIN(sample->instruction_size ? sample->instruction_size : instruction.size, code.size);
	if (fields & FIELD_INSNLEN)
		outbuf_printf(out, " ilen: %zu", size);
	if (fields & FIELD_INSN && size)
		outbuf_string(out, " insn:");
	for (size_t i = 0; fields & FIELD_INSN && i < size; i++)
		outbuf_printf(out, " %02x", code.data[i]);
	if (fields & FIELD_DISASM && instruction.size)
		put_assembly(out, worker, &instruction);
}

void print_instruction(struct instruction_printer *printer, struct worker *worker, const struct sample *sample,
		       field_set fields)
{
	struct site *site = worker_sample_site(worker, sample);
	fields &= INSTRUCTION_FIELDS;
	vector_extend_to(&printer->by_site, (size_t)site->id + 1);
	struct instruction_text *known = printer->by_site.items[site->id];
	if (unlikely(!known || known->address != sample->ip || known->fields != fields)) {
		printer->scratch.size = 0;
		put_instruction(printer, worker, sample, site, fields);
		size_t size = printer->scratch.size;
		if (!known || known->size < size)
			known = printer->by_site.items[site->id] = arena_alloc(&printer->arena, sizeof(*known) + size);
		*known = (struct instruction_text){ sample->ip, fields, size };
		memcpy(known->text, outbuf_cstring(&printer->scratch), size);
	}
	outbuf_bytes(&worker->out, known->text, known->size);
}

void print_call_indent(struct worker *worker, const struct sample *sample, field_set fields)
{
	struct outbuf *out = &worker->out;
	uint32_t flags = sample->branch_flags;
	bool enters = flags & (BRANCH_CALL | BRANCH_TRACE_BEGIN) && sample->addr;
	bool is_named = enters || flags & (BRANCH_RETURN | BRANCH_TRACE_END);
	struct site *site = enters ? worker_site_anywhere(worker, sample->addr) : worker_sample_site(worker, sample);
	size_t start = out->size;
	if ((fields & (FIELD_DSO | FIELD_IP)) == FIELD_DSO) {
		outbuf_char(out, '(');
		outbuf_text(out, site->binary ? site->binary->short_name : "[unknown]");
		outbuf_char(out, ')');
		outbuf_pad(out, start, -BINARY_COLUMN);
		outbuf_char(out, '\t');
		start = out->size;
	}
	if (is_named) {
		outbuf_repeat(out, ' ', INDENT * MIN(sample->call_depth, MOST_INDENTED));
		const char *name = site_symbol_name(site);
		if (name)
			outbuf_text(out, name);
		else
			outbuf_hex(out, enters ? sample->addr : sample->ip, 0);
	}
	if (fields & (FIELD_IP | FIELD_ADDR))
		outbuf_pad(out, start, -(int)ALIGN_UP(out->size - start + 1, NAME_COLUMN));
}

void print_trace_error(struct outbuf *out, const struct record_header *record, bool nanoseconds)
{
	struct record_auxtrace_error error = { 0 };
	memcpy(&error, record, MIN(record->size, sizeof(error)));
	const char *message = error.version ? error.message : (const char *)&error + offsetof(typeof(error), time);
	outbuf_printf(out, " instruction trace error type %" PRIu32, error.kind);
	uint64_t fraction = error.time % NSEC_PER_SEC;
	if (error.version && error.time)
		outbuf_printf(out, " time %" PRIu64 ".%0*" PRIu64, error.time / NSEC_PER_SEC, nanoseconds ? 9 : 6,
			      nanoseconds ? fraction : fraction / NSEC_PER_USEC);
	outbuf_printf(out, " cpu %d pid %d tid %d ip %#" PRIx64 " code %" PRIu32 ": ", error.cpu, error.pid, error.tid,
		      error.ip, error.code);
	outbuf_text_n(out, message, strnlen(message, sizeof(error.message)));
	outbuf_char(out, '\n');
}

static struct error *choose_view(const struct trace_view *view, const char *fields, const char *letters)
{
	*view->nanoseconds = true;
	TRY(field_request_option(view->fields, fields, false));
	return itrace_parse(view->itrace, letters);
}

struct error *option_call_trace(void *target, const char *value, bool negated)
{
	((struct trace_view *)target)->itrace->hides_pauses = true;
	return choose_view(target, "-ip,-addr,-event,-period,+callindent", "ce");
}

struct error *option_call_return_trace(void *target, const char *value, bool negated)
{
	return choose_view(target, "-ip,-addr,-event,-period,+callindent,+flags", "cre");
}

struct error *option_instruction_trace(void *target, const char *value, bool negated)
{
	bool assembly = value && strcasecmp(value, "disasm") == 0;
	if (value && !assembly && strcasecmp(value, "raw") != 0)
		return error_new("'%s' is neither 'raw' nor 'disasm'", value);
	return choose_view(target, assembly ? "-event,-period,+disasm" : "-event,-period,+insn", "i1ie");
}
