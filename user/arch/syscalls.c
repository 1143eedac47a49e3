#include "arch/syscalls.h"

#include <fnmatch.h>
#include <limits.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"

/* Syscalls that the library may predate. Every ABI gives them the same numbers. */
#define FIRST_NEWER_SYSCALL 451
static const char *const newer_syscalls[] = {
	"cachestat",	     "fchmodat2",	  "map_shadow_stack", "futex_wake",
	"futex_wait",	     "futex_requeue",	  "statmount",	      "listmount",
	"lsm_get_self_attr", "lsm_set_self_attr", "lsm_list_modules", "mseal",
	"setxattrat",	     "getxattrat",	  "listxattrat",      "removexattrat",
	"open_tree_attr",    "file_getattr",	  "file_setattr",     "listns",
	"rseq_slice_yield",  "fchroot",
};

const char *syscall_table__name(struct syscall_table *table, size_t number)
{
	char *known = NULL, *name;

	if (number >= SYSCALL_TABLE_SIZE)
		return NULL;
	if (!table->first && number - FIRST_NEWER_SYSCALL < ARRAY_SIZE(newer_syscalls))
		return newer_syscalls[number - FIRST_NEWER_SYSCALL];
	if (table->names[number])
		return table->names[number];
	name = seccomp_syscall_resolve_num_arch(table->abi, table->first + (int)number);
	if (!atomic_compare_exchange_strong(&table->names[number], &known, name))
		free(name);
	return table->names[number];
}

uint32_t syscall_abi__named(const char *machine)
{
	static const char *const aliases[][2] = {
		{ "i[3-6]86", "x86" },	{ "amd64", "x86_64" },	     { "x86-64", "x86_64" },
		{ "arm64", "aarch64" }, { "aarch64_be", "aarch64" }, { "arm[ve]*", "arm" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++) {
		if (!fnmatch(aliases[i][0], machine, 0))
			return seccomp_arch_resolve_name(aliases[i][1]);
	}
	return seccomp_arch_resolve_name(machine);
}

bool syscall_abi__name(uint32_t abi, int64_t number, char name[static SYSCALL_NAME_SIZE])
{
	char *known = abi && number >= 0 && number <= INT_MAX ?
			      seccomp_syscall_resolve_num_arch(abi, (int)number) :
			      NULL;
	const bool is_newer = abi &&
			      (uint64_t)number - FIRST_NEWER_SYSCALL < ARRAY_SIZE(newer_syscalls);

	if (!known && !is_newer)
		return false;
	snprintf(name, SYSCALL_NAME_SIZE, "%s",
		 known ?: newer_syscalls[number - FIRST_NEWER_SYSCALL]);
	free(known);
	return true;
}
