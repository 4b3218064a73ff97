/*
 * What we know of each processor, as constant descriptors. All are always linked: a recording or a binary picks one,
 * and only code that talks to the running kernel uses the host's.
 *
 * A register has two numbers. Its "sample" number is its bit in attr.sample_regs_user and sample_regs_intr; its DWARF
 * number is the one that debug data and unwind tables use.
 */
#pragma once

#include "util/base/compiler.h"

enum arch_id {
	ARCH_X86_64,
	ARCH_I386,
	ARCH_ARM64,
	ARCH_ARM,
};

enum {
	NO_REGISTER = -1,
	/* The general registers of every architecture have DWARF numbers below this. */
	DWARF_REGISTER_LIMIT = 33,
};

struct arch_register {
	const char *name;	/* as --user-regs takes it and script prints it; NULL for a bit without a register */
	const char *probe_name; /* in a probe's definition, without the %; NULL if the kernel has none */
	int dwarf;		/* or NO_REGISTER */
};

/* How frames are laid out. Registers are DWARF numbers. */
struct unwind_abi {
	int stack_pointer;
	int frame_pointer;
	int program_counter;
	int link_register;     /* or NO_REGISTER, where a call pushes its return address */
	uint64_t callee_saved; /* one bit per register that a call preserves */
	uint64_t code_mask;    /* the address bits of a return address: not a signature, nor the Thumb bit */
	bool frame_records;    /* a frame pointer points at the caller's one, followed by the return address */
};

struct arch {
	enum arch_id id;
	const char *name;
	uint16_t elf_machine;
	uint8_t word_size;
	const struct arch_register *registers; /* by sample number */
	unsigned register_count;
	uint64_t sample_registers; /* the general registers that the kernel agrees to sample */
	struct unwind_abi unwind;
	const struct arch *compat; /* that of its 32-bit processes, or NULL */
};

extern const struct arch arch_x86_64, arch_i386, arch_arm64, arch_arm;

/* Each gives NULL for an architecture that has no descriptor. */
const struct arch *arch_host(void);
/* By any name that uname or a recording's header gives: x86_64, i686, aarch64, armv7l. */
const struct arch *arch_by_name(const char *name);
const struct arch *arch_by_elf_machine(unsigned machine);

/* These accept a NULL architecture, which has no registers. */

/* The name of a sample number, or NULL. */
const char *arch_register_name(const struct arch *arch, unsigned number);
/* The sample number of a DWARF number, or NO_REGISTER. */
int arch_register_by_dwarf(const struct arch *arch, int dwarf);
/* What a probe's definition calls a DWARF number, or NULL. */
const char *arch_probe_register(const struct arch *arch, int dwarf);
