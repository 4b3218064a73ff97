/* The size of an instruction and, on x86, what kind of branch it is. BTS records neither. Not thread-safe. */
#pragma once

#include "util/base/hash.h"
#include "util/elf/disassembler.h"
#include "util/hwtrace/step.h"

struct instruction_facts {
	uint8_t size; /* 0 if it cannot be read */
	uint8_t effect;
	uint16_t flags; /* enum branch_flag, were it taken; 0 if it is no branch */
};

/* Zeroed but for `arch`, it is ready. */
struct instruction_cache {
	const struct arch *arch;
	struct disassembler *disassembler;
	struct intmap facts; /* by the address of the bytes in this process */
};

void instruction_cache_deinit(struct instruction_cache *cache);
/* Of the instruction that `code` starts with. */
struct instruction_facts instruction_cache_get(struct instruction_cache *cache, enum instruction_set isa,
					       struct span code);
