#include "util/elf/disassembler.h"

#include "tests/unit/unit.h"

struct example {
	const struct arch *arch;
	const char *bytes;
	size_t size;
	enum instruction_flow flow;
	uint64_t target; /* or 0 */
};

#define X86(bytes, ...)                                                                                                \
	{                                                                                                              \
		&arch_x86_64, bytes, sizeof(bytes) - 1, __VA_ARGS__                                                    \
	}
#define ARM64(bytes, ...)                                                                                              \
	{                                                                                                              \
		&arch_arm64, bytes, 4, __VA_ARGS__                                                                     \
	}

/* Each lies at 0x1000. */
static const struct example examples[] = {
	X86("\xe8\x10\x00\x00\x00", FLOW_CALL, 0x1015),
	X86("\x75\xfe", FLOW_CONDITIONAL_JUMP, 0x1000),
	X86("\xe2\x02", FLOW_CONDITIONAL_JUMP, 0x1004),		/* loop */
	X86("\x3e\xff\xe0", FLOW_JUMP),				/* notrack jmp *%rax */
	X86("\xc2\x08\x00", FLOW_RETURN),			/* ret $8 */
	X86("\xf3\x0f\x1e\xfa", FLOW_NEXT),			/* endbr64 */
	X86("\xc5\xf8\x77", FLOW_NEXT),				/* vzeroupper */
	X86("\xc5\xfb\x93\xc0", FLOW_NEXT),			/* kmovd %k0, %eax */
	X86("\x62\xf3\x7d\x20\x3f\x47\x01\x00", FLOW_NEXT),	/* vpcmpeqb 0x20(%rdi), %ymm16, %k0 */
	X86("\x62\xf3\x6d\x22\x3f\x4c\x17\xff\x04", FLOW_NEXT), /* vpcmpneqb -0x20(%rdi,%rdx), %ymm18, %k1{%k2} */
	X86("\x0f\x01\xee", FLOW_NEXT),				/* rdpkru */
	X86("\xf3\x48\x0f\x1e\xc8", FLOW_NEXT),			/* rdsspq %rax */
	ARM64("\x04\x00\x00\x94", FLOW_CALL, 0x1010),
	ARM64("\x41\x00\x00\x54", FLOW_CONDITIONAL_JUMP, 0x1008), /* b.ne */
	ARM64("\x40\x00\x18\x36", FLOW_CONDITIONAL_JUMP, 0x1008), /* tbz w0, #3 */
	ARM64("\xc0\x03\x5f\xd6", FLOW_RETURN),
	ARM64("\xff\xff\xff\xff", FLOW_NEXT),
};

static void test_sizes_and_targets(void **state)
{
	for (const struct example *example = examples; example < examples + ARRAY_SIZE(examples); example++) {
		AUTO(disassembler_free) struct disassembler *disassembler = disassembler_new(example->arch, SYNTAX_ATT);
		uint8_t code[32] = { 0 };
		memcpy(code, example->bytes, example->size);
		struct instruction instruction;
		assert_true(
			disassembler_decode(disassembler, (struct span){ code, sizeof(code) }, 0x1000, &instruction));
		assert_int_equal(instruction.size, example->size);
		assert_int_equal(instruction.flow, example->flow);
		assert_int_equal(instruction.has_target ? instruction.target : 0, example->target);
	}
}

static void test_any_bytes_are_used_up(void **state)
{
	uint64_t seed = 3, words[2048];
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = unit_random(&seed);
	AUTO(disassembler_free) struct disassembler *disassembler = disassembler_new(&arch_x86_64, SYNTAX_INTEL);
	struct span code = { (const void *)words, sizeof(words) };
	for (struct instruction instruction; disassembler_decode(disassembler, code, 0, &instruction);) {
		assert_in_range(instruction.size, 1, MIN(code.size, 15));
		code = (struct span){ code.data + instruction.size, code.size - instruction.size };
	}
}

UNIT_SUITE(disassembler, cmocka_unit_test(test_sizes_and_targets), cmocka_unit_test(test_any_bytes_are_used_up))
