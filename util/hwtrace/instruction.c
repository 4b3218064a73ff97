#include "util/hwtrace/instruction.h"

#include "util/base/text.h"
#include "util/hwtrace/arm.h"

/* By the start of the mnemonic. The first match counts. */
static const struct {
	const char *mnemonic;
	uint16_t flags;
} x86_privilege_changes[] = {
	{ "syscall", BRANCH_CALL | BRANCH_SYSCALL },  { "sysenter", BRANCH_CALL | BRANCH_SYSCALL },
	{ "sysret", BRANCH_RETURN | BRANCH_SYSCALL }, { "sysexit", BRANCH_RETURN | BRANCH_SYSCALL },
	{ "iret", BRANCH_RETURN | BRANCH_INTERRUPT }, { "int", BRANCH_CALL | BRANCH_INTERRUPT },
};

static struct instruction_facts x86_facts(const struct instruction *instruction)
{
	uint8_t size = instruction->size;
	if (instruction->mnemonic[0] == '(')
		return (struct instruction_facts){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(x86_privilege_changes); i++)
		if (text_after(instruction->mnemonic, x86_privilege_changes[i].mnemonic))
			return (struct instruction_facts){ size, EFFECT_NONE,
							   BRANCH_TAKEN | x86_privilege_changes[i].flags };
	switch (instruction->flow) {
	case FLOW_JUMP:
		return (struct instruction_facts){ size, instruction->has_target ? EFFECT_JUMP : EFFECT_INDIRECT_JUMP,
						   BRANCH_TAKEN };
	case FLOW_CONDITIONAL_JUMP:
		return (struct instruction_facts){ size, EFFECT_JUMP, BRANCH_TAKEN | BRANCH_CONDITIONAL };
	case FLOW_CALL:
		return (struct instruction_facts){ size, EFFECT_CALL, BRANCH_TAKEN | BRANCH_CALL };
	case FLOW_RETURN:
		return (struct instruction_facts){ size, EFFECT_RETURN, BRANCH_TAKEN | BRANCH_RETURN };
	default:
		return (struct instruction_facts){ size };
	}
}

static struct instruction_facts x86_cached_facts(struct instruction_cache *cache, struct span code)
{
	struct instruction_facts facts = { 0 };
	const struct intmap_entry *known = intmap_find(&cache->facts, (uintptr_t)code.data);
	if (likely(known)) {
		memcpy(&facts, &known->number, sizeof(facts));
		return facts;
	}
	if (!cache->disassembler)
		cache->disassembler =
			disassembler_new(cache->arch == &arch_i386 ? &arch_i386 : &arch_x86_64, SYNTAX_INTEL);
	struct instruction instruction;
	if (cache->disassembler && disassembler_decode(cache->disassembler, code, 0, &instruction))
		facts = x86_facts(&instruction);
	memcpy(&intmap_put(&cache->facts, (uintptr_t)code.data)->number, &facts, sizeof(facts));
	return facts;
}

struct instruction_facts instruction_cache_get(struct instruction_cache *cache, enum instruction_set isa,
					       struct span code)
{
	if (isa == ISA_FIXED)
		return (struct instruction_facts){ 4 };
	if (isa == ISA_THUMB)
		return (struct instruction_facts){ thumb_instruction_size(code) };
	return code.size ? x86_cached_facts(cache, code) : (struct instruction_facts){ 0 };
}

void instruction_cache_deinit(struct instruction_cache *cache)
{
	if (cache->disassembler)
		disassembler_free(cache->disassembler);
	intmap_deinit(&cache->facts);
}
