#include "record/x86.h"

#include <stdio.h>
#include <string.h>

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

static enum subject_kind subject_of(const char *syscall)
{
	static const char on_descriptor[] =
		" accept accept4 connect epoll_pwait epoll_pwait2 epoll_wait fadvise64 fallocate fchmod"
		" fchown fcntl fcntl64 fdatasync fgetxattr flock fsetxattr fstat fstat64 fstatfs fsync"
		" ftruncate ftruncate64 getdents getdents64 io_uring_enter ioctl lseek mq_timedreceive"
		" mq_timedsend pread64 preadv preadv2 pwrite64 pwritev pwritev2 read readahead readv"
		" recvfrom recvmmsg recvmsg sendmmsg sendmsg sendto sync_file_range syncfs vmsplice"
		" write writev ";
	static const char on_futex[] = " futex futex_time64 futex_wait ";
	char word[64];

	snprintf(word, sizeof(word), " %s ", syscall ?: "");
	if (strstr(on_descriptor, word))
		return SUBJECT_FD;
	return strstr(on_futex, word) ? SUBJECT_FUTEX : SUBJECT_NONE;
}

static const char *syscall_name(enum syscall_abi abi, size_t number)
{
	if (number - FIRST_NEWER_SYSCALL < ARRAY_SIZE(newer_syscalls))
		return newer_syscalls[number - FIRST_NEWER_SYSCALL];
	if (abi == ABI_32)
		return number < ARRAY_SIZE(syscalls_32) ? syscalls_32[number] : NULL;
	return number < ARRAY_SIZE(syscalls_64) ? syscalls_64[number] : NULL;
}

bool x86__syscall_is(enum syscall_abi abi, size_t number, const char *name)
{
	return syscall_name(abi, number) && !strcmp(syscall_name(abi, number), name);
}

bool x86__has_syscall(const char *name)
{
	for (size_t number = 0; number < SYSCALLS_MAX; number++) {
		if (x86__syscall_is(ABI_64, number, name) || x86__syscall_is(ABI_32, number, name))
			return true;
	}
	return false;
}

void x86__list_traits(const struct stack_opts *stacks, uint8_t traits[][SYSCALLS_MAX])
{
	for (enum syscall_abi abi = ABI_64; abi <= ABI_32; abi++) {
		for (size_t number = 0; number < SYSCALLS_MAX; number++) {
			traits[abi][number] = subject_of(syscall_name(abi, number));
			vec__for_each(&stacks->on_syscalls, name)
				traits[abi][number] |= x86__syscall_is(abi, number, *name) ?
							       TRAIT_TAKES_STACK :
							       0;
		}
	}
}

int x86__add_names(struct names *names)
{
	int err = 0;

	for (const struct x86_vector *vector = x86_vectors; !err && vector->name; vector++)
		err = names__set(names, NAME_VECTOR, vector->number, vector->name);
	for (size_t trap = 0; !err && trap < ARRAY_SIZE(traps); trap++)
		err = traps[trap] ? names__set(names, NAME_TRAP, trap, traps[trap]) : 0;
	for (unsigned int id = 0; !err && id < SYSCALL_ID(ABI_32, SYSCALL_INVALID); id++) {
		const char *name = syscall_name(SYSCALL_ABI(id), SYSCALL_NR(id));

		err = name ? names__set(names, NAME_SYSCALL, id, name) : 0;
	}
	return err;
}
