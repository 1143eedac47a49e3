/* The table of x86-64, with the names of its vectors, traps and syscalls. */
#include "arch/x86/x86.h"

#include <elf.h>
#include <seccomp.h>

#include "arch/syscalls.h"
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

/* The library may predate these. No program makes them: the kernel's probes do, from within it. */
#define FIRST_PROBE_SYSCALL 335
static const char *const probe_syscalls[] = { "uretprobe", "uprobe" };

static const char *syscall_name(enum syscall_abi abi, size_t number)
{
	static struct syscall_table wide = { SCMP_ARCH_X86_64 }, narrow = { SCMP_ARCH_X86 };

	if (abi == ABI_64 && number - FIRST_PROBE_SYSCALL < ARRAY_SIZE(probe_syscalls))
		return probe_syscalls[number - FIRST_PROBE_SYSCALL];
	return syscall_table__name(abi == ABI_32 ? &narrow : &wide, number);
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
	.plt = { { R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT }, x86__read_stub },
	.frames = &x86_frames,
	.probes = &x86_probes,
	.parse_operand = x86__parse_operand,
};
