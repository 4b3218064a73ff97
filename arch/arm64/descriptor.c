#include <elf.h>

#include "arch/arch.h"

static const struct arch_register registers[] = {
	{ "x0", "x0", 0 },    { "x1", "x1", 1 },	 { "x2", "x2", 2 },    { "x3", "x3", 3 },
	{ "x4", "x4", 4 },    { "x5", "x5", 5 },	 { "x6", "x6", 6 },    { "x7", "x7", 7 },
	{ "x8", "x8", 8 },    { "x9", "x9", 9 },	 { "x10", "x10", 10 }, { "x11", "x11", 11 },
	{ "x12", "x12", 12 }, { "x13", "x13", 13 },	 { "x14", "x14", 14 }, { "x15", "x15", 15 },
	{ "x16", "x16", 16 }, { "x17", "x17", 17 },	 { "x18", "x18", 18 }, { "x19", "x19", 19 },
	{ "x20", "x20", 20 }, { "x21", "x21", 21 },	 { "x22", "x22", 22 }, { "x23", "x23", 23 },
	{ "x24", "x24", 24 }, { "x25", "x25", 25 },	 { "x26", "x26", 26 }, { "x27", "x27", 27 },
	{ "x28", "x28", 28 }, { "x29", "x29", 29 },	 { "lr", "lr", 30 },   { "sp", "sp", 31 },
	{ "pc", "pc", 32 },   [46] = { "vg", NULL, 46 },
};

const struct arch arch_arm64 = {
	.id = ARCH_ARM64,
	.name = "arm64",
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.registers = registers,
	.register_count = ARRAY_SIZE(registers),
	.sample_registers = BIT(33) - 1,
	.unwind = {
		.stack_pointer = 31,
		.frame_pointer = 29,
		.program_counter = 32,
		.link_register = 30,
		.callee_saved = BIT(30) - BIT(19), /* x19 to x29 */
		.code_mask = BIT(48) - 1,
		.frame_records = true,
	},
	.compat = &arch_arm,
};
