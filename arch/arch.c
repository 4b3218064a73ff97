#include "arch/arch.h"

#include <fnmatch.h>
#include <strings.h>

const struct arch *arch_host(void)
{
#if defined(__x86_64__)
	return &arch_x86_64;
#elif defined(__aarch64__)
	return &arch_arm64;
#else
	return NULL;
#endif
}

const struct arch *arch_by_name(const char *name)
{
	static const struct {
		const char *pattern;
		const struct arch *arch;
	} names[] = {
		{ "x86_64", &arch_x86_64 }, { "amd64", &arch_x86_64 },	 { "i[3-6]86", &arch_i386 },
		{ "x86", &arch_i386 },	    { "aarch64*", &arch_arm64 }, { "arm64", &arch_arm64 },
		{ "arm*", &arch_arm },
	};
	for (size_t i = 0; name && i < ARRAY_SIZE(names); i++)
		if (fnmatch(names[i].pattern, name, FNM_CASEFOLD) == 0)
			return names[i].arch;
	return NULL;
}

const struct arch *arch_by_elf_machine(unsigned machine)
{
	static const struct arch *const all[] = { &arch_x86_64, &arch_i386, &arch_arm64, &arch_arm };
	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		if (all[i]->elf_machine == machine)
			return all[i];
	return NULL;
}

const char *arch_register_name(const struct arch *arch, unsigned number)
{
	return arch && number < arch->register_count ? arch->registers[number].name : NULL;
}

int arch_register_by_dwarf(const struct arch *arch, int dwarf)
{
	for (unsigned i = 0; arch && dwarf != NO_REGISTER && i < arch->register_count; i++)
		if (arch->registers[i].name && arch->registers[i].dwarf == dwarf)
			return (int)i;
	return NO_REGISTER;
}

const char *arch_probe_register(const struct arch *arch, int dwarf)
{
	int number = arch_register_by_dwarf(arch, dwarf);
	return number == NO_REGISTER ? NULL : arch->registers[number].probe_name;
}
