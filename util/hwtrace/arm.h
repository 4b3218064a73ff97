/*
 * Arm code, as far as a trace unit cares. The instructions of which it reports whether they were taken are called
 * waypoints: the branches, and a few barriers. Between two waypoints the program runs straight on.
 */
#pragma once

#include "util/base/compiler.h"

enum arm_set {
	ARM_A64,
	ARM_A32,
	ARM_T32,
};

/* What an instruction is: a set of these. 0 for any that is no waypoint. */
enum arm_trait {
	ARM_BARRIER = 1 << 0,
	ARM_WAIT = 1 << 1, /* a waypoint only to some units */
	ARM_DIRECT = 1 << 2,
	ARM_INDIRECT = 1 << 3,
	ARM_BRANCH = ARM_DIRECT | ARM_INDIRECT,

	ARM_CONDITIONAL = 1 << 4,
	ARM_CALL = 1 << 5,
	ARM_RETURN = 1 << 6,
	ARM_EXCEPTION_RETURN = 1 << 7,
	ARM_EXCHANGE = 1 << 8, /* a direct call between A32 and T32 */
};

struct arm_instruction {
	int32_t distance; /* from its own address to the target of a direct branch */
	uint16_t traits;
	uint8_t size; /* 0 if the code is cut short */
};

/* The top five bits of the first halfword tell whether a second follows. */
static inline unsigned thumb_instruction_size(struct span code)
{
	return code.size < 2 ? 0 : code.data[1] >= 0xe8 ? 4 : 2;
}

/* The instruction that `code` starts with, which lies at `address`. */
struct arm_instruction arm_instruction_at(enum arm_set set, struct span code, uint64_t address);
