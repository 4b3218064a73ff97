#include "arch/syscalls.h"

#include <elf.h>
#include <string.h>

#include "util/base/compiler.h"

#include "arch/syscall-params.inc"

static const struct syscall_prototype x86_64_calls[] = {
#include "arch/x86_64/syscalls.inc"
};

static const struct syscall_prototype i386_calls[] = {
#include "arch/i386/syscalls.inc"
};

static const struct syscall_prototype arm64_calls[] = {
#include "arch/arm64/syscalls.inc"
};

static const struct syscall_prototype arm_calls[] = {
#include "arch/arm/syscalls.inc"
};

static const struct syscall_arch x86 = {
	EM_X86_64,
	{ { x86_64_calls, ARRAY_SIZE(x86_64_calls) }, { i386_calls, ARRAY_SIZE(i386_calls) } },
};

static const struct syscall_arch arm64 = {
	EM_AARCH64,
	{ { arm64_calls, ARRAY_SIZE(arm64_calls) }, { arm_calls, ARRAY_SIZE(arm_calls) } },
};

const struct syscall_arch *syscall_arch_find(const char *name)
{
	if (strcmp(name, "x86_64") == 0)
		return &x86;
	if (strcmp(name, "aarch64") == 0 || strcmp(name, "arm64") == 0)
		return &arm64;
	return NULL;
}
