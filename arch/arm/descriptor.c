#include <elf.h>

#include "arch/arch.h"

static const struct arch_register registers[] = {
	{ "r0", "r0", 0 },  { "r1", "r1", 1 },	{ "r2", "r2", 2 },    { "r3", "r3", 3 },
	{ "r4", "r4", 4 },  { "r5", "r5", 5 },	{ "r6", "r6", 6 },    { "r7", "r7", 7 },
	{ "r8", "r8", 8 },  { "r9", "r9", 9 },	{ "r10", "r10", 10 }, { "fp", "fp", 11 },
	{ "ip", "ip", 12 }, { "sp", "sp", 13 }, { "lr", "lr", 14 },   { "pc", "pc", 15 },
};

const struct arch arch_arm = {
	.id = ARCH_ARM,
	.name = "arm",
	.elf_machine = EM_ARM,
	.word_size = 4,
	.registers = registers,
	.register_count = ARRAY_SIZE(registers),
	.sample_registers = 0xffff,
	.unwind = {
		.stack_pointer = 13,
		.frame_pointer = 11,
		.program_counter = 15,
		.link_register = 14,
		.callee_saved = BIT(12) - BIT(4), /* r4 to r11 */
		.code_mask = UINT32_MAX - 1,
		.frame_records = false, /* each compiler has its own layout */
	},
};
