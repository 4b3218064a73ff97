#include "util/hwtrace/arm.h"

enum {
	JUMP = ARM_DIRECT,
	JUMP_IF = ARM_DIRECT | ARM_CONDITIONAL,
	CALL = ARM_DIRECT | ARM_CALL,
	INDIRECT_CALL = ARM_INDIRECT | ARM_CALL,
	RETURN = ARM_INDIRECT | ARM_RETURN,
	CONDITION_ALWAYS = 14,
};

/* A table of these is tried in order, and ends with a row that matches anything. */
struct encoding {
	uint32_t mask, value;
	uint16_t traits;
	int32_t (*distance)(uint32_t word);
};

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count)
{
	return word >> lowest & ((1U << count) - 1);
}

static int32_t sign_extended(uint32_t value, unsigned width)
{
	return (int32_t)(value << (32 - width)) >> (32 - width);
}

/* --- A64 --- */

static int32_t a64_far(uint32_t word)
{
	return sign_extended(word, 26) * 4;
}

static int32_t a64_near(uint32_t word)
{
	return sign_extended(word >> 5, 19) * 4;
}

static int32_t a64_test(uint32_t word)
{
	return sign_extended(word >> 5, 14) * 4;
}

static int32_t a64_compare(uint32_t word)
{
	return sign_extended(word >> 5, 9) * 4;
}

/* Branches and system instructions are one group of encodings. */
#define A64_GROUP_MASK 0x1c000000U
#define A64_GROUP 0x14000000U

/* Each branch to a register has forms that authenticate the pointer first. */
static const struct encoding a64[] = {
	{ 0xff000000, 0x54000000, JUMP_IF, a64_near },			 /* b.cond, bc.cond */
	{ 0x7e000000, 0x34000000, JUMP_IF, a64_near },			 /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, JUMP_IF, a64_test },			 /* tbz, tbnz */
	{ 0x7e000000, 0x74000000, JUMP_IF, a64_compare },		 /* cb<cond> */
	{ 0xfc000000, 0x14000000, JUMP, a64_far },			 /* b */
	{ 0xfc000000, 0x94000000, CALL, a64_far },			 /* bl */
	{ 0xfffff000, 0xd65f0000, RETURN },				 /* ret */
	{ 0xffc0001f, 0x5500001f, RETURN },				 /* retaasppc */
	{ 0xfefff000, 0xd61f0000, ARM_INDIRECT },			 /* br */
	{ 0xfefff000, 0xd63f0000, INDIRECT_CALL },			 /* blr */
	{ 0xfffff3e0, 0xd69f03e0, ARM_INDIRECT | ARM_EXCEPTION_RETURN }, /* eret */
	{ 0xfffff0ff, 0xd50330df, ARM_BARRIER },			 /* isb */
	{ 0xffffffe0, 0xd5233060, ARM_BARRIER },			 /* tstart */
	{ 0xffffffdf, 0xd503205f, ARM_WAIT },				 /* wfe, wfi */
	{ 0xffffffc0, 0xd5031000, ARM_WAIT },				 /* wfet, wfit */
	{ 0 },
};

/* --- A32, where the program counter reads 8 bytes ahead --- */

static int32_t a32_branch(uint32_t word)
{
	return 8 + sign_extended(word, 24) * 4;
}

static int32_t a32_exchange(uint32_t word)
{
	return a32_branch(word) + bits(word, 24, 1) * 2;
}

static const struct encoding a32[] = {
	{ 0xfe000000, 0xfa000000, CALL | ARM_EXCHANGE, a32_exchange }, /* blx label */
	{ 0xfe500000, 0xf8100000, ARM_INDIRECT },		       /* rfe */
	{ 0xfffffff0, 0xf57ff060, ARM_BARRIER },		       /* isb */
	{ 0xf0000000, 0xf0000000 },				       /* the rest without a condition */
	{ 0x0f000000, 0x0a000000, JUMP, a32_branch },		       /* b */
	{ 0x0f000000, 0x0b000000, CALL, a32_branch },		       /* bl */
	{ 0x0ff000ff, 0x0120001e, RETURN },			       /* bx lr */
	{ 0x0ff000f0, 0x01200030, INDIRECT_CALL },		       /* blx register */
	{ 0x0ff000f0, 0x01200010, ARM_INDIRECT },		       /* bx */
	{ 0x0ff000f0, 0x01200020, ARM_INDIRECT },		       /* bxj */
	{ 0x0ff000f0, 0x01600060, ARM_INDIRECT },		       /* eret */
	{ 0x0fffa000, 0x08bd8000, RETURN },			       /* pop {..., pc} */
	{ 0x0e108000, 0x08108000, ARM_INDIRECT },		       /* ldm with pc */
	{ 0x0ffff000, 0x049df000, RETURN },			       /* pop {pc} */
	{ 0x0e50f000, 0x0410f000, ARM_INDIRECT },		       /* ldr pc, by an offset */
	{ 0x0e50f010, 0x0610f000, ARM_INDIRECT },		       /* ldr pc, by a register */
	{ 0x0fffffff, 0x01a0f00e, RETURN },			       /* mov pc, lr */
	{ 0x0ffffffe, 0x0320f002, ARM_WAIT },			       /* wfe, wfi */
	{ 0x0fff0fff, 0x0e070f95, ARM_BARRIER },		       /* isb, as a write to coprocessor 15 */
	{ 0x0d800000, 0x01000000 },				       /* comparisons, hints and status registers */
	{ 0x0e000090, 0x00000090 },				       /* multiplications and exclusive accesses */
	{ 0x0c00f000, 0x0000f000, ARM_INDIRECT },		       /* arithmetic into pc */
	{ 0 },
};

/* --- T32, where it reads 4 bytes ahead. The first halfword is the high one. --- */

static int32_t t32_short_if(uint32_t word)
{
	return 4 + sign_extended(word >> 16, 8) * 2;
}

static int32_t t32_short(uint32_t word)
{
	return 4 + sign_extended(word >> 16, 11) * 2;
}

static int32_t t32_compare(uint32_t word)
{
	return 4 + (bits(word, 25, 1) << 5 | bits(word, 19, 5)) * 2;
}

static int32_t t32_long_if(uint32_t word)
{
	uint32_t high = bits(word, 26, 1) << 8 | bits(word, 11, 1) << 7 | bits(word, 13, 1) << 6 | bits(word, 16, 6);
	return 4 + sign_extended(high << 11 | bits(word, 0, 11), 20) * 2;
}

static int32_t t32_long(uint32_t word)
{
	/* Two bits of the second halfword each say whether a bit of the distance equals its sign. */
	uint32_t sign = bits(word, 26, 1);
	uint32_t top = sign << 2 | (bits(word, 13, 1) == sign) << 1 | (bits(word, 11, 1) == sign);
	return 4 + sign_extended(top << 21 | bits(word, 16, 10) << 11 | bits(word, 0, 11), 24) * 2;
}

static const struct encoding t32[] = {
	{ 0xfe000000, 0xde000000 },				   /* udf, svc */
	{ 0xf0000000, 0xd0000000, JUMP_IF, t32_short_if },	   /* b<cond> */
	{ 0xf8000000, 0xe0000000, JUMP, t32_short },		   /* b */
	{ 0xf5000000, 0xb1000000, JUMP_IF, t32_compare },	   /* cbz, cbnz */
	{ 0xfff80000, 0x47700000, RETURN },			   /* bx lr */
	{ 0xff800000, 0x47000000, ARM_INDIRECT },		   /* bx */
	{ 0xff800000, 0x47800000, INDIRECT_CALL },		   /* blx register */
	{ 0xff000000, 0xbd000000, RETURN },			   /* pop {..., pc} */
	{ 0xffff0000, 0x46f70000, RETURN },			   /* mov pc, lr */
	{ 0xfd870000, 0x44870000, ARM_INDIRECT },		   /* mov pc, add pc */
	{ 0xffef0000, 0xbf200000, ARM_WAIT },			   /* wfe, wfi */
	{ 0xf800d000, 0xf0009000, JUMP, t32_long },		   /* b.w */
	{ 0xf800d000, 0xf000d000, CALL, t32_long },		   /* bl */
	{ 0xf800d001, 0xf000c000, CALL | ARM_EXCHANGE, t32_long }, /* blx label */
	{ 0xffe0d000, 0xf3c08000, ARM_INDIRECT },		   /* bxj, subs pc */
	{ 0xfffffff0, 0xf3bf8f60, ARM_BARRIER },		   /* isb */
	{ 0xfffffffe, 0xf3af8002, ARM_WAIT },			   /* wfe.w, wfi.w */
	{ 0xfb80d000, 0xf3808000 },				   /* the other control instructions */
	{ 0xf800d000, 0xf0008000, JUMP_IF, t32_long_if },	   /* b<cond>.w */
	{ 0xfff0ffe0, 0xe8d0f000, ARM_INDIRECT },		   /* tbb, tbh */
	{ 0xffff8000, 0xe8bd8000, RETURN },			   /* pop.w {..., pc} */
	{ 0xfe508000, 0xe8108000, ARM_INDIRECT },		   /* ldm with pc, rfe */
	{ 0xffffff00, 0xf85dfb00, RETURN },			   /* pop.w {pc} */
	{ 0xff70f000, 0xf850f000, ARM_INDIRECT },		   /* ldr pc */
	{ 0xffff0fff, 0xee070f95, ARM_BARRIER },		   /* isb, as a write to coprocessor 15 */
	{ 0 },
};

static struct arm_instruction look_up(const struct encoding *row, uint32_t word, unsigned size)
{
	while ((word & row->mask) != row->value)
		row++;
	return (struct arm_instruction){ row->distance ? row->distance(word) : 0, row->traits, size };
}

struct arm_instruction arm_instruction_at(enum arm_set set, struct span code, uint64_t address)
{
	unsigned size = set == ARM_T32 ? thumb_instruction_size(code) : 4;
	if (!size || code.size < size)
		return (struct arm_instruction){ 0 };
	const unaligned_u16 *halves = (const void *)code.data;
	uint32_t first = halves[0], second = size == 4 ? halves[1] : 0, word = second << 16 | first;
	if (set == ARM_A64)
		return (word & A64_GROUP_MASK) == A64_GROUP ? look_up(a64, word, size)
							    : (struct arm_instruction){ .size = size };
	struct arm_instruction instruction =
		set == ARM_A32 ? look_up(a32, word, size) : look_up(t32, first << 16 | second, size);
	if (set == ARM_A32 && instruction.traits & ARM_BRANCH && word >> 28 < CONDITION_ALWAYS)
		instruction.traits |= ARM_CONDITIONAL;
	/* A32 code is aligned, and is reached from an aligned base. */
	if (set == ARM_T32 && instruction.traits & ARM_EXCHANGE)
		instruction.distance -= address & 2;
	return instruction;
}
