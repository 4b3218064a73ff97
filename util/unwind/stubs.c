#include "util/unwind/stubs.h"

#include "util/base/cursor.h"

static const struct cfi_rule x86_64_return = { CFI_SAVED_AT_OFFSET, 16, -8 };
static const struct cfi_row x86_64_entry = { .cfa_register = 7,
					     .cfa_offset = 8,
					     .return_register = 16,
					     .is_simple = true,
					     .return_offset = -8,
					     .rule_count = 1,
					     .rules = &x86_64_return };

static const struct cfi_row arm64_entry = { .cfa_register = 31, .return_register = 30, .is_simple = true };

/* The kernel's signal frame: a siginfo, the head of a ucontext and the fault address, then x0 to x30, sp and pc. */
#define SAVED(number)                                                                                                  \
	{                                                                                                              \
		CFI_SAVED_AT_OFFSET, number, 128 + 176 + 8 + 8 * (number)                                              \
	}
static const struct cfi_rule arm64_signal_rules[] = {
	SAVED(19), SAVED(20), SAVED(21), SAVED(22), SAVED(23), SAVED(24), SAVED(25),
	SAVED(26), SAVED(27), SAVED(28), SAVED(29), SAVED(30), SAVED(31), SAVED(32),
};
static const struct cfi_row arm64_signal = { .cfa_register = 31,
					     .return_register = 32,
					     .is_signal = true,
					     .rule_count = ARRAY_SIZE(arm64_signal_rules),
					     .rules = arm64_signal_rules };

static bool accept(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);
	return cursor_left(code) >= size && memcmp(code->next, bytes, size) == 0 && cursor_bytes(code, size);
}

/* A jump through a pointer at a fixed place leaves the function, so the return address is on top. */
static const struct cfi_row *x86_64_row(struct cursor code)
{
	accept(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	accept(&code, "\xf2");		   /* bnd */
	return accept(&code, "\xff\x25") ? &x86_64_entry : NULL;
}

static const struct cfi_row *arm64_row(struct cursor code)
{
	const uint32_t br_x17 = 0xd61f0220, mov_x8_sigreturn = 0xd2801168, svc = 0xd4000001;
	uint32_t next[4];
	for (size_t i = 0; i < ARRAY_SIZE(next); i++)
		next[i] = cursor_u32(&code);
	/* A return address is looked up in the instruction before it. */
	if ((next[0] == mov_x8_sigreturn && next[1] == svc) || (next[1] == mov_x8_sigreturn && next[2] == svc))
		return &arm64_signal;
	/* adrp x16; ldr x17, [x16]; add x16; br x17 */
	for (size_t i = 0; i < ARRAY_SIZE(next) && (next[i] == br_x17 || (next[i] & 0x1e) == 16); i++)
		if (next[i] == br_x17)
			return &arm64_entry;
	return NULL;
}

const struct cfi_row *stub_row(struct binary *binary, uint64_t offset)
{
	const struct arch *arch = cfi_arch(binary);
	if (arch != &arch_x86_64 && arch != &arch_arm64)
		return NULL;
	struct span code = binary_code(binary, arch == &arch_arm64 ? offset & ~UINT64_C(3) : offset);
	return (arch == &arch_arm64 ? arm64_row : x86_64_row)(cursor_over(code.data, code.size, false));
}
