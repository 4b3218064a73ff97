/* The fields that show a hardware trace as a program's run: the call tree, instructions, and where it has gaps. */
#pragma once

#include "util/elf/disassembler.h"
#include "util/pipeline/worker.h"
#include "util/script/fields.h"

/* One thread's texts of instructions. Zeroed, it is ready. */
struct instruction_printer {
	struct disassembler *disassemblers[ARCH_ARM + 2]; /* by architecture, and one for Thumb */
	VECTOR(struct instruction_text *) by_site;
	struct arena arena;
	struct outbuf scratch;
};

void instruction_printer_deinit(struct instruction_printer *printer);
/* The insnlen, insn and disasm fields. */
void print_instruction(struct instruction_printer *printer, struct worker *worker, const struct sample *sample,
		       field_set fields);

/* The function that a branch enters or returns from, indented by its depth on the stack. */
void print_call_indent(struct worker *worker, const struct sample *sample, field_set fields);

void print_trace_error(struct outbuf *out, const struct record_header *record, bool nanoseconds);

/* Option callbacks whose target is a struct trace_view. */
struct trace_view {
	struct field_request *fields;
	struct itrace_options *itrace;
	bool *nanoseconds;
};

struct error *option_call_trace(void *target, const char *value, bool negated);
struct error *option_call_return_trace(void *target, const char *value, bool negated);
struct error *option_instruction_trace(void *target, const char *value, bool negated);
