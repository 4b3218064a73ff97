#include "util/elf/disassembler.h"

#include <capstone/capstone.h>
#include <stdio.h>

#include "util/base/cursor.h"
#include "util/base/lazy.h"
#include "util/base/memory.h"

#define CAPSTONE(function) LAZY("libcapstone.so." EXPAND_AND_QUOTE(CS_API_MAJOR), function)

struct disassembler {
	const struct arch *arch;
	csh handle;
	cs_insn *decoded;
};

static bool is_x86(const struct arch *arch)
{
	return arch->id == ARCH_X86_64 || arch->id == ARCH_I386;
}

static struct disassembler *open_disassembler(const struct arch *arch, cs_arch family, cs_mode mode, bool att)
{
	/* capstone fills some of its tables at the first opening and the first decoding, without a lock. */
	static pthread_mutex_t first_use = PTHREAD_MUTEX_INITIALIZER;
	LOCK_SCOPE(&first_use);
	csh handle;
	if (CAPSTONE(cs_open)(family, mode, &handle) != CS_ERR_OK)
		return NULL;
	CAPSTONE(cs_option)(handle, CS_OPT_DETAIL, CS_OPT_ON);
	if (att)
		CAPSTONE(cs_option)(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	struct disassembler *disassembler = xnew(struct disassembler);
	*disassembler = (struct disassembler){ arch, handle, CAPSTONE(cs_malloc)(handle) };
	static const uint8_t anything[] = { 0x04, 0x01, 0x00, 0x00 };
	disassembler_decode(disassembler, (struct span){ anything, sizeof(anything) }, 0, &(struct instruction){ 0 });
	return disassembler;
}

struct disassembler *disassembler_new(const struct arch *arch, enum assembly_syntax syntax)
{
	/* Nothing here says whether arm code is Thumb, and a guess would print plausible nonsense. */
	if (!arch || arch->id == ARCH_ARM)
		return NULL;
	if (!is_x86(arch))
		return open_disassembler(arch, CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, false);
	return open_disassembler(arch, CS_ARCH_X86, arch->word_size == 8 ? CS_MODE_64 : CS_MODE_32,
				 syntax == SYNTAX_ATT);
}

struct disassembler *disassembler_new_arm(bool thumb)
{
	return open_disassembler(&arch_arm, CS_ARCH_ARM, thumb ? CS_MODE_THUMB : CS_MODE_ARM, false);
}

void disassembler_free(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	CAPSTONE(cs_free)(disassembler->decoded, 1);
	CAPSTONE(cs_close)(&disassembler->handle);
	free(disassembler);
}

static void describe_x86(csh handle, const cs_insn *decoded, struct instruction *instruction)
{
	if (CAPSTONE(cs_insn_group)(handle, decoded, CS_GRP_CALL))
		instruction->flow = FLOW_CALL;
	else if (CAPSTONE(cs_insn_group)(handle, decoded, CS_GRP_RET))
		instruction->flow = FLOW_RETURN;
	else if (decoded->id == X86_INS_JMP || decoded->id == X86_INS_LJMP)
		instruction->flow = FLOW_JUMP;
	else if (CAPSTONE(cs_insn_group)(handle, decoded, CS_GRP_JUMP) ||
		 CAPSTONE(cs_insn_group)(handle, decoded, CS_GRP_BRANCH_RELATIVE))
		instruction->flow = FLOW_CONDITIONAL_JUMP;

	const cs_x86 *detail = &decoded->detail->x86;
	for (const cs_x86_op *operand = detail->operands; operand < detail->operands + detail->op_count; operand++) {
		if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP) {
			instruction->has_reference = true;
			instruction->reference = decoded->address + decoded->size + operand->mem.disp;
		} else if (operand->type == X86_OP_IMM && instruction->flow != FLOW_NEXT &&
			   instruction->flow != FLOW_RETURN) {
			instruction->has_target = true;
			instruction->target = operand->imm;
		}
	}
}

static void describe_arm64(const cs_insn *decoded, struct instruction *instruction)
{
	const cs_arm64 *detail = &decoded->detail->arm64;
	switch (decoded->id) {
	case ARM64_INS_BL:
	case ARM64_INS_BLR:
		instruction->flow = FLOW_CALL;
		break;
	case ARM64_INS_RET:
		instruction->flow = FLOW_RETURN;
		return;
	case ARM64_INS_B:
	case ARM64_INS_BR:
		instruction->flow = strchr(decoded->mnemonic, '.') ? FLOW_CONDITIONAL_JUMP : FLOW_JUMP;
		break;
	case ARM64_INS_CBZ:
	case ARM64_INS_CBNZ:
	case ARM64_INS_TBZ:
	case ARM64_INS_TBNZ:
		instruction->flow = FLOW_CONDITIONAL_JUMP;
		break;
	default:
		return;
	}
	if (detail->op_count && detail->operands[detail->op_count - 1].type == ARM64_OP_IMM) {
		instruction->has_target = true;
		instruction->target = detail->operands[detail->op_count - 1].imm;
	}
}

/* Steps over what follows an opcode of a map (1 for 0f, 2 for 0f 38, 3 for 0f 3a), and gives the whole size or 0. */
static size_t size_with_operands(struct cursor *cursor, unsigned map, uint8_t opcode)
{
	uint8_t modrm = cursor_u8(cursor);
	unsigned mode = modrm >> 6, base = modrm & 7;
	if (mode != 3 && base == 4)
		base = cursor_u8(cursor) & 7;
	cursor_skip(cursor, mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
	bool immediate = (opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 || (opcode >= 0xc4 && opcode <= 0xc6);
	cursor_skip(cursor, map == 3 || (map == 1 && immediate));
	return cursor_ok(cursor) ? cursor_position(cursor) : 0;
}

/*
 * The size of a VEX or EVEX instruction, or 0 for any other. capstone lacks part of AVX-512, which the C library's
 * string functions use, and sizes wrongly some that it has; one wrong size would garble all that follows.
 */
static size_t vector_instruction_size(struct span code)
{
	struct cursor cursor = cursor_over(code.data, code.size, false);
	uint8_t prefix = cursor_u8(&cursor), first = cursor_u8(&cursor);
	if (prefix != 0xc5 && prefix != 0xc4 && prefix != 0x62)
		return 0;
	unsigned map = prefix == 0xc5 ? 1 : first & 7;
	cursor_skip(&cursor, prefix == 0x62 ? 2 : prefix == 0xc4);
	uint8_t opcode = cursor_u8(&cursor);
	bool is_vzero = map == 1 && opcode == 0x77;
	return is_vzero && cursor_ok(&cursor) ? cursor_position(&cursor) : size_with_operands(&cursor, map, opcode);
}

/* The other instructions that are newer than capstone all lie in the maps after 0f. Anything else is one bad byte. */
static size_t newer_instruction_size(struct span code)
{
	struct cursor cursor = cursor_over(code.data, code.size, false);
	uint8_t byte = cursor_u8(&cursor);
	if (byte == 0x66 || byte == 0xf2 || byte == 0xf3)
		byte = cursor_u8(&cursor);
	if (byte >> 4 == 4) /* REX */
		byte = cursor_u8(&cursor);
	uint8_t opcode = cursor_u8(&cursor);
	unsigned map = opcode == 0x38 ? 2 : opcode == 0x3a ? 3 : 1;
	return (byte == 0x0f ? size_with_operands(&cursor, map, map > 1 ? cursor_u8(&cursor) : opcode) : 0) ?: 1;
}

static void describe_unknown(struct span bytes, struct instruction *instruction)
{
	instruction->size = bytes.size;
	strcpy(instruction->mnemonic, "(unknown)");
	char *next = instruction->operands;
	for (size_t i = 0; i < bytes.size; i++)
		next += sprintf(next, i ? " %02x" : "%02x", bytes.data[i]);
}

bool disassembler_decode(struct disassembler *disassembler, struct span code, uint64_t address,
			 struct instruction *instruction)
{
	if (!code.size)
		return false;
	*instruction = (struct instruction){ 0 };
	const struct arch *arch = disassembler->arch;
	size_t size = arch->id == ARCH_X86_64  ? vector_instruction_size(code)
		      : arch->id == ARCH_ARM64 ? MIN(code.size, 4)
					       : 0;
	cs_insn *decoded = disassembler->decoded;
	struct span rest = code;
	if (!CAPSTONE(cs_disasm_iter)(disassembler->handle, &rest.data, &rest.size, &address, decoded) ||
	    (size && size != decoded->size)) {
		describe_unknown((struct span){ code.data, size ?: newer_instruction_size(code) }, instruction);
		return true;
	}
	instruction->size = decoded->size;
	memccpy(instruction->mnemonic, decoded->mnemonic, '\0', sizeof(instruction->mnemonic) - 1);
	memccpy(instruction->operands, decoded->op_str, '\0', sizeof(instruction->operands) - 1);
	if (is_x86(arch))
		describe_x86(disassembler->handle, decoded, instruction);
	else if (arch->id == ARCH_ARM64)
		describe_arm64(decoded, instruction);
	return true;
}
