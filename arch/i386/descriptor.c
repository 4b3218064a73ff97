#include <elf.h>

#include "arch/arch.h"

static const struct arch_register registers[] = {
	{ "AX", "ax", 0 },  { "BX", "bx", 3 },	     { "CX", "cx", 1 },	 { "DX", "dx", 2 },
	{ "SI", "si", 6 },  { "DI", "di", 7 },	     { "BP", "bp", 5 },	 { "SP", "sp", 4 },
	{ "IP", "ip", 8 },  { "FLAGS", "flags", 9 }, { "CS", "cs", 41 }, { "SS", "ss", 42 },
	{ "DS", "ds", 43 }, { "ES", "es", 40 },	     { "FS", "fs", 44 }, { "GS", "gs", 45 },
};

const struct arch arch_i386 = {
	.id = ARCH_I386,
	.name = "i386",
	.elf_machine = EM_386,
	.word_size = 4,
	.registers = registers,
	.register_count = ARRAY_SIZE(registers),
	.sample_registers = 0xffff,
	.unwind = {
		.stack_pointer = 4,
		.frame_pointer = 5,
		.program_counter = 8,
		.link_register = NO_REGISTER,
		.callee_saved = BIT(3) | BIT(5) | BIT(6) | BIT(7),
		.code_mask = UINT32_MAX,
		.frame_records = true,
	},
};
