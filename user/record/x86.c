#include "record/x86.h"

#include <stddef.h>

#include "base/util.h"
#include "wire.h"

const struct x86_vector x86_vectors[] = {
	{ "local_timer", 0xec },	  { "deferred_error_apic", 0xf4 }, { "irq_work", 0xf6 },
	{ "x86_platform_ipi", 0xf7 },	  { "threshold_apic", 0xf9 },	   { "thermal_apic", 0xfa },
	{ "call_function_single", 0xfb }, { "call_function", 0xfc },	   { "reschedule", 0xfd },
	{ "error_apic", 0xfe },		  { "spurious_apic", 0xff },	   { NULL },
};

static const char *const traps[] = {
	[0] = "divide_error",	     [1] = "debug",
	[3] = "breakpoint",	     [4] = "overflow",
	[5] = "bound_range",	     [6] = "invalid_opcode",
	[10] = "invalid_tss",	     [11] = "segment_not_present",
	[12] = "stack_segment",	     [13] = "general_protection",
	[14] = "page_fault",	     [16] = "x87_error",
	[17] = "alignment_check",    [19] = "simd_error",
	[21] = "control_protection",
};

static const char *const syscalls_64[] = {
#include "syscalls_64.h"
};

static const char *const syscalls_32[] = {
#include "syscalls_32.h"
};

/* Syscalls that the build machine's headers may predate. Both ABIs give them the same numbers. */
#define FIRST_NEWER_SYSCALL 451
static const char *const newer_syscalls[] = {
	"cachestat",	     "fchmodat2",	  "map_shadow_stack", "futex_wake",
	"futex_wait",	     "futex_requeue",	  "statmount",	      "listmount",
	"lsm_get_self_attr", "lsm_set_self_attr", "lsm_list_modules", "mseal",
	"setxattrat",	     "getxattrat",	  "listxattrat",      "removexattrat",
	"open_tree_attr",    "file_getattr",	  "file_setattr",
};

int x86__add_names(struct names *names)
{
	static const struct {
		enum name_kind kind;
		unsigned int first;
		const char *const *list;
		size_t count;
	} lists[] = {
		{ NAME_TRAP, 0, traps, ARRAY_SIZE(traps) },
		{ NAME_SYSCALL, SYSCALL_ID(ABI_64, 0), syscalls_64, ARRAY_SIZE(syscalls_64) },
		{ NAME_SYSCALL, SYSCALL_ID(ABI_32, 0), syscalls_32, ARRAY_SIZE(syscalls_32) },
		{ NAME_SYSCALL, SYSCALL_ID(ABI_64, FIRST_NEWER_SYSCALL), newer_syscalls,
		  ARRAY_SIZE(newer_syscalls) },
		{ NAME_SYSCALL, SYSCALL_ID(ABI_32, FIRST_NEWER_SYSCALL), newer_syscalls,
		  ARRAY_SIZE(newer_syscalls) },
	};
	int err = 0;

	for (const struct x86_vector *vector = x86_vectors; !err && vector->name; vector++)
		err = names__set(names, NAME_VECTOR, vector->number, vector->name);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (size_t n = 0; !err && n < lists[i].count; n++) {
			if (lists[i].list[n])
				err = names__set(names, lists[i].kind, lists[i].first + n,
						 lists[i].list[n]);
		}
	}
	return err;
}
