/*
 * Call frame information: how to get from the registers at an instruction to those of its caller. libdw reads
 * .eh_frame and .debug_frame; each of its answers is kept here as an immutable row. Thread-safe.
 *
 * Registers are DWARF numbers. The CFA (canonical frame address) is the caller's stack pointer.
 */
#pragma once

#include "arch/arch.h"
#include "util/elf/binary.h"

struct cfi_operation {
	uint64_t operand, second_operand;
	uint32_t position; /* in the encoded expression, for branches */
	uint32_t code;	   /* DW_OP_* */
};

struct cfi_expression {
	const struct cfi_operation *operations;
	size_t count;
};

enum cfi_rule_kind {
	CFI_SAVED_AT_OFFSET, /* from the CFA */
	CFI_SAVED_AT_EXPRESSION,
	CFI_VALUE_OF_EXPRESSION,
};

struct cfi_rule {
	enum cfi_rule_kind kind;
	int number;
	int64_t offset;
	struct cfi_expression expression;
};

struct cfi_row {
	/* The CFA is a register plus an offset, or with NO_REGISTER the value of `cfa_expression`. */
	int32_t cfa_offset;
	int8_t cfa_register;
	int8_t return_register;
	bool is_outermost; /* there is no caller */
	bool is_signal;	   /* the "caller" was interrupted, so its address follows no call */

	/* A simple row needs only the stack pointer, the frame pointer and these offsets from the CFA. */
	bool is_simple;
	bool has_frame_record;	      /* the frame pointer points at this function's own record */
	int32_t return_offset;	      /* 0: it is still in the link register */
	int32_t frame_pointer_offset; /* 0: unchanged */

	/* Registers without a rule keep their value if calls preserve them, and are otherwise lost. */
	uint32_t rule_count;
	const struct cfi_rule *rules;
	struct cfi_expression cfa_expression;
};

/* The row for an instruction, or NULL. It lives as long as the binary. */
const struct cfi_row *cfi_find(struct binary *binary, uint64_t offset);
/* The architecture of the binary's file, or NULL if that is not at hand. */
const struct arch *cfi_arch(struct binary *binary);
