/* The table of arm64, with the names of its vectors, traps and syscalls. */
#include "arch/arm64/arm64.h"

#include <elf.h>
#include <seccomp.h>

#include "arch/arm64/arch_regs.h"
#include "arch/syscalls.h"
#include "base/util.h"

/* To the kernel they are irqs. An IPI's line is its kind, and their names are those of x86. */
static const struct arch_vector vectors[] = {
	{ "local_timer", 1, "arch_timer", ANY_LINE },
	{ "reschedule", 2, "IPI", 0 },
	{ "call_function", 3, "IPI", 1 },
	{ "timer_broadcast", 4, "IPI", 4 },
	{ "irq_work", 5, "IPI", 5 },
	{ NULL },
};

static const char *const traps[] = {
	[ARM64_UNDEFINED] = "invalid_opcode",
	[ARM64_BREAKPOINT] = "breakpoint",
	[ARM64_DEBUG] = "debug",
	[ARM64_PAGE_FAULT] = "page_fault",
	[ARM64_BAD_ADDRESS] = "bad_address",
	[ARM64_ALIGNMENT] = "alignment_check",
	[ARM64_FLOATING_POINT] = "floating_point",
	[ARM64_TAG_CHECK] = "tag_check",
	[ARM64_CONTROL_FLOW] = "control_protection",
};

static const char *syscall_name(enum syscall_abi abi, size_t number)
{
	static struct syscall_table wide = { SCMP_ARCH_AARCH64 }, narrow = { SCMP_ARCH_ARM };
	static struct syscall_table private = { SCMP_ARCH_ARM, ARM_PRIVATE_SYSCALLS };

	if (abi == ABI_32 && number - ARM_PRIVATE_IDS < ARM_PRIVATE_COUNT)
		return syscall_table__name(&private, number - ARM_PRIVATE_IDS);
	return syscall_table__name(abi == ABI_32 ? &narrow : &wide, number);
}

static const char *const interrupt_entries[] = { "el1h_64_irq", "el1h_64_fiq", NULL };

const struct arch arch_arm64 = {
	.name = "aarch64",
	.title = "arm64",
	.elf_machine = EM_AARCH64,
	.library_path = "/usr/local/lib:/lib/aarch64-linux-gnu:/usr/lib/aarch64-linux-gnu:/lib64:"
			"/usr/lib64:/lib:/usr/lib",
	.syscall_name = syscall_name,
	.traps = traps,
	.trap_count = ARRAY_SIZE(traps),
	.page_fault = ARM64_PAGE_FAULT,
	.vectors = vectors,
	.interrupt_entries = interrupt_entries,
	.plt = { { R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT }, arm64__read_stub },
	.frames = &arm64_frames,
	.probes = &arm64_probes,
	.parse_operand = arm64__parse_operand,
};
