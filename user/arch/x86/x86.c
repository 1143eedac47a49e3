/* The table of x86-64, with the names of its vectors, traps and syscalls. */
#include "arch/x86/x86.h"

#include <elf.h>

#include "base/util.h"

static const struct arch_vector vectors[] = {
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
	"open_tree_attr",    "file_getattr",	  "file_setattr",     "listns",
	"rseq_slice_yield",  "fchroot",
};

/*
 * Newer too, and only for 64 bits. No program makes these: the kernel's probes do, from within it.
 */
#define FIRST_PROBE_SYSCALL 335
static const char *const probe_syscalls[] = { "uretprobe", "uprobe" };

static const char *syscall_name(enum syscall_abi abi, size_t number)
{
	if (number - FIRST_NEWER_SYSCALL < ARRAY_SIZE(newer_syscalls))
		return newer_syscalls[number - FIRST_NEWER_SYSCALL];
	if (abi == ABI_32)
		return number < ARRAY_SIZE(syscalls_32) ? syscalls_32[number] : NULL;
	if (number - FIRST_PROBE_SYSCALL < ARRAY_SIZE(probe_syscalls))
		return probe_syscalls[number - FIRST_PROBE_SYSCALL];
	return number < ARRAY_SIZE(syscalls_64) ? syscalls_64[number] : NULL;
}

static const char *const interrupt_entries[] = { "asm_sysvec_", "asm_common_interrupt", NULL };

const struct arch arch_x86 = {
	.name = "x86_64",
	.title = "x86-64",
	.elf_machine = EM_X86_64,
	.library_path = "/usr/local/lib:/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/lib64:"
			"/usr/lib64:/lib:/usr/lib",
	.syscall_name = syscall_name,
	.traps = traps,
	.trap_count = ARRAY_SIZE(traps),
	.page_fault = 14,
	.vectors = vectors,
	.interrupt_entries = interrupt_entries,
	.plt = { { R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT }, x86__stub_size, x86__find_slot },
	.frames = &x86_frames,
	.probes = &x86_probes,
};
