#include "util/hwtrace/arm.h"
#include "tests/unit/unit.h"

/* The words are llvm-mc's, read as little-endian. */
static const struct {
	enum arm_set set;
	const char *text;
	uint32_t word;
	unsigned traits;
	int32_t distance;
} examples[] = {
	{ ARM_A64, "b .-4096", 0x17fffc00, ARM_DIRECT, -4096 },
	{ ARM_A64, "bl .+0x7fffffc", 0x95ffffff, ARM_DIRECT | ARM_CALL, 0x7fffffc },
	{ ARM_A64, "b.ne .-8", 0x54ffffc1, ARM_DIRECT | ARM_CONDITIONAL, -8 },
	{ ARM_A64, "bc.eq .+8", 0x54000050, ARM_DIRECT | ARM_CONDITIONAL, 8 },
	{ ARM_A64, "cbnz w1, .+0xffffc", 0x357fffe1, ARM_DIRECT | ARM_CONDITIONAL, 0xffffc },
	{ ARM_A64, "tbz x3, #40, .-0x8000", 0xb6440003, ARM_DIRECT | ARM_CONDITIONAL, -0x8000 },
	{ ARM_A64, "ret", 0xd65f03c0, ARM_INDIRECT | ARM_RETURN },
	{ ARM_A64, "retab", 0xd65f0fff, ARM_INDIRECT | ARM_RETURN },
	{ ARM_A64, "br x16", 0xd61f0200, ARM_INDIRECT },
	{ ARM_A64, "braa x1, x2", 0xd71f0822, ARM_INDIRECT },
	{ ARM_A64, "blr x8", 0xd63f0100, ARM_INDIRECT | ARM_CALL },
	{ ARM_A64, "blraaz x3", 0xd63f087f, ARM_INDIRECT | ARM_CALL },
	{ ARM_A64, "eret", 0xd69f03e0, ARM_INDIRECT | ARM_EXCEPTION_RETURN },
	{ ARM_A64, "eretaa", 0xd69f0bff, ARM_INDIRECT | ARM_EXCEPTION_RETURN },
	{ ARM_A64, "isb", 0xd5033fdf, ARM_BARRIER },
	{ ARM_A64, "tstart x0", 0xd5233060, ARM_BARRIER },
	{ ARM_A64, "wfi", 0xd503207f, ARM_WAIT },
	{ ARM_A64, "wfet x1", 0xd5031001, ARM_WAIT },
	{ ARM_A64, "svc #0", 0xd4000001, 0 },
	{ ARM_A64, "dsb sy", 0xd5033f9f, 0 },
	{ ARM_A64, "nop", 0xd503201f, 0 },
	{ ARM_A64, "adr x0, .", 0x10000000, 0 },
	{ ARM_A32, "b .-64", 0xeaffffee, ARM_DIRECT, -64 },
	{ ARM_A32, "bleq .+64", 0x0b00000e, ARM_DIRECT | ARM_CALL | ARM_CONDITIONAL, 64 },
	{ ARM_A32, "blx .+0x102", 0xfb00003e, ARM_DIRECT | ARM_CALL | ARM_EXCHANGE, 0x102 },
	{ ARM_A32, "bx lr", 0xe12fff1e, ARM_INDIRECT | ARM_RETURN },
	{ ARM_A32, "bxne r3", 0x112fff13, ARM_INDIRECT | ARM_CONDITIONAL },
	{ ARM_A32, "blx r2", 0xe12fff32, ARM_INDIRECT | ARM_CALL },
	{ ARM_A32, "pop {r4, pc}", 0xe8bd8010, ARM_INDIRECT | ARM_RETURN },
	{ ARM_A32, "pop {pc}", 0xe49df004, ARM_INDIRECT | ARM_RETURN },
	{ ARM_A32, "ldm r0, {r1, pc}", 0xe8908002, ARM_INDIRECT },
	{ ARM_A32, "ldr pc, [pc, r0, lsl #2]", 0xe79ff100, ARM_INDIRECT },
	{ ARM_A32, "mov pc, lr", 0xe1a0f00e, ARM_INDIRECT | ARM_RETURN },
	{ ARM_A32, "addls pc, pc, r1, lsl #2", 0x908ff101, ARM_INDIRECT | ARM_CONDITIONAL },
	{ ARM_A32, "subs pc, lr, #4", 0xe25ef004, ARM_INDIRECT },
	{ ARM_A32, "eret", 0xe160006e, ARM_INDIRECT },
	{ ARM_A32, "rfeia sp!", 0xf8bd0a00, ARM_INDIRECT },
	{ ARM_A32, "isb", 0xf57ff06f, ARM_BARRIER },
	{ ARM_A32, "wfe", 0xe320f002, ARM_WAIT },
	{ ARM_A32, "pld [r0]", 0xf5d0f000, 0 },
	{ ARM_A32, "msr apsr_nzcvq, r0", 0xe128f000, 0 },
	{ ARM_A32, "strex r0, r1, [r2]", 0xe1820f91, 0 },
	{ ARM_A32, "pop {r4, lr}", 0xe8bd4010, 0 },
	{ ARM_T32, "beq .-20", 0xd0f4, ARM_DIRECT | ARM_CONDITIONAL, -20 },
	{ ARM_T32, "b .+2000", 0xe3e6, ARM_DIRECT, 2000 },
	{ ARM_T32, "cbz r0, .+100", 0xb380, ARM_DIRECT | ARM_CONDITIONAL, 100 },
	{ ARM_T32, "bne.w .-0x54320", 0x8e6ef46b, ARM_DIRECT | ARM_CONDITIONAL, -0x54320 },
	{ ARM_T32, "b.w .+0xa54320", 0x998ef254, ARM_DIRECT, 0xa54320 },
	{ ARM_T32, "bl .-0x654320", 0xf66ef5ab, ARM_DIRECT | ARM_CALL, -0x654320 },
	{ ARM_T32, "blx .+0x104", 0xe880f000, ARM_DIRECT | ARM_CALL | ARM_EXCHANGE, 0x104 },
	{ ARM_T32, "bx lr", 0x4770, ARM_INDIRECT | ARM_RETURN },
	{ ARM_T32, "blx r3", 0x4798, ARM_INDIRECT | ARM_CALL },
	{ ARM_T32, "pop {r4, pc}", 0xbd10, ARM_INDIRECT | ARM_RETURN },
	{ ARM_T32, "pop.w {r8, pc}", 0x8100e8bd, ARM_INDIRECT | ARM_RETURN },
	{ ARM_T32, "ldr pc, [sp], #4", 0xfb04f85d, ARM_INDIRECT | ARM_RETURN },
	{ ARM_T32, "ldr.w pc, [r0, #8]", 0xf008f8d0, ARM_INDIRECT },
	{ ARM_T32, "add pc, r1", 0x448f, ARM_INDIRECT },
	{ ARM_T32, "tbh [pc, r0, lsl #1]", 0xf010e8df, ARM_INDIRECT },
	{ ARM_T32, "subs pc, lr, #4", 0x8f04f3de, ARM_INDIRECT },
	{ ARM_T32, "isb", 0x8f6ff3bf, ARM_BARRIER },
	{ ARM_T32, "wfi", 0xbf30, ARM_WAIT },
	{ ARM_T32, "svc #0", 0xdf00, 0 },
	{ ARM_T32, "dmb ish", 0x8f5bf3bf, 0 },
	{ ARM_T32, "pld [r0]", 0xf000f890, 0 },
};

static void test_waypoints_and_their_targets(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		struct span code = { (const void *)&examples[i].word, examples[i].word >> 16 ? 4 : 2 };
		struct arm_instruction found = arm_instruction_at(examples[i].set, code, 0x1000);
		if (found.traits != examples[i].traits || found.distance != examples[i].distance ||
		    found.size != code.size)
			fail_msg("%s: traits %#x, distance %d, size %d", examples[i].text, found.traits, found.distance,
				 found.size);
		code.size--;
		assert_int_equal(arm_instruction_at(examples[i].set, code, 0x1000).size, 0);
	}
}

static void test_a_call_from_thumb_reaches_aligned_code(void **state)
{
	static const uint8_t blx[] = { 0x00, 0xf0, 0x80, 0xe8 };
	assert_int_equal(0x1002 + arm_instruction_at(ARM_T32, (struct span){ blx, sizeof(blx) }, 0x1002).distance,
			 0x1104);
}

UNIT_SUITE(arm, cmocka_unit_test(test_waypoints_and_their_targets),
	   cmocka_unit_test(test_a_call_from_thumb_reaches_aligned_code))
