#include "arch/arch.h"

#include <string.h>

#include "arch/arm64/arm64.h"
#include "arch/x86/x86.h"
#include "base/util.h"

static const struct arch *const architectures[] = { &arch_x86, &arch_arm64 };

const struct arch *arch__named(const char *name)
{
	/* It was the only one before captures had the key. */
	if (!name)
		return &arch_x86;
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++) {
		if (!strcmp(architectures[i]->name, name))
			return architectures[i];
	}
	return NULL;
}

const struct arch *arch__of_elf(uint16_t machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++) {
		if (architectures[i]->elf_machine == machine)
			return architectures[i];
	}
	return NULL;
}

bool arch__syscall_is(const struct arch *arch, enum syscall_abi abi, size_t number,
		      const char *name)
{
	const char *known = arch->syscall_name(abi, number);

	return known && !strcmp(known, name);
}

bool arch__has_syscall(const struct arch *arch, const char *name)
{
	for (size_t number = 0; number < SYSCALL_INVALID; number++) {
		if (arch__syscall_is(arch, ABI_64, number, name) ||
		    arch__syscall_is(arch, ABI_32, number, name))
			return true;
	}
	return false;
}
