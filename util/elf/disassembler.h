/* Machine code to text, one instruction at a time, for any architecture on any host. Not thread-safe. */
#pragma once

#include "arch/arch.h"
#include "util/base/cleanup.h"

enum instruction_flow {
	FLOW_NEXT,
	FLOW_JUMP,
	FLOW_CONDITIONAL_JUMP,
	FLOW_CALL,
	FLOW_RETURN,
};

struct instruction {
	uint8_t size;
	enum instruction_flow flow;
	bool has_target, has_reference;
	uint64_t target;    /* of a direct jump or call, which is then the last operand */
	uint64_t reference; /* the data that an operand names relative to the instruction */
	char mnemonic[32];  /* "(unknown)" if it could not be decoded; the operands are then its bytes */
	char operands[160];
};

enum assembly_syntax {
	SYNTAX_ATT,
	SYNTAX_INTEL, /* these matter on x86 only */
};

/* NULL if the architecture is NULL or cannot be disassembled. */
struct disassembler *disassembler_new(const struct arch *arch, enum assembly_syntax syntax);
/* For 32-bit Arm code whose instruction set is known. It gives text and sizes, but no flow. */
struct disassembler *disassembler_new_arm(bool thumb);
void disassembler_free(struct disassembler *disassembler);
DEFINE_AUTO(disassembler_free, struct disassembler *)

/* Decodes the start of `code`, which lies at `address`. False only if `code` is empty. */
bool disassembler_decode(struct disassembler *disassembler, struct span code, uint64_t address,
			 struct instruction *instruction);
