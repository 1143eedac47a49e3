#include "arch/syscalls.h"

#include <seccomp.h>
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
