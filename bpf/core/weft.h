/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What every BPF file starts from. */
#ifndef WEFT_BPF_CORE_WEFT_H
#define WEFT_BPF_CORE_WEFT_H

#include "vmlinux.h"

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "control.h"

#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* libbpf's takes the offset from our own declaration of the type, and not from the kernel's. */
#undef container_of
#define container_of(pointer, type, member) \
	((const type *)((const char *)(pointer)-bpf_core_field_offset(type, member)))

extern const volatile struct config config;
extern struct control control;

/* Maps that several files use are weak: the linker of libbpf 1.1 misplaces extern ones. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1); /* the recorder sets it */
	__type(key, __u32);
	__type(value, struct cpu_state);
} cpus __weak SEC(".maps");

/* Makes the compiler check and use one register, where older verifiers need that to see a bound. */
static __always_inline __u64 opaque(__u64 value)
{
	barrier_var(value);
	return value;
}

/* A pointer as a plain number, which the verifier lets a global function take. */
static __always_inline __u64 address_of(const void *pointer)
{
	__u64 address;

	bpf_probe_read_kernel(&address, sizeof(address), (const void *)&pointer);
	return address;
}

#define kernel_cast(type, pointer)                                        \
	((const type *(*)(const void *, __u32))CALL_RDONLY_CAST)(pointer, \
								 bpf_core_type_id_kernel(type))

/*
 * As BPF_CORE_READ() for one field, but by a plain load where the kernel allows that, which spares a
 * helper. The verifier is told that a number lies there, so a pointer may be used as one.
 */
#define QUICK_READ(pointer, field)                                                    \
	({                                                                            \
		/* Apart, or CO-RE would look in the kernel for our own types too. */ \
		const typeof(*(pointer)) *from_ = (pointer);                          \
                                                                                      \
		config.kernel.has_cast ?                                              \
			*(const typeof(from_->field) *)kernel_cast(struct timespec64, \
								   &from_->field) :   \
			BPF_CORE_READ(from_, field);                                  \
	})

/* Any struct that begins with a word will do. */
static __always_inline __u64 kernel_word(__u64 address)
{
	return QUICK_READ((const struct timespec64 *)address, tv_sec);
}

/*
 * For loading a pointer out of a struct that the verifier trusts. It would search all of the kernel's
 * types up to four times, on each way to the load, to see whether it may trust that one too.
 */
#define UNTRUSTED(type, pointer) \
	(config.kernel.has_cast ? kernel_cast(type, pointer) : (const type *)(pointer))

static __always_inline const struct task_struct *untrusted_task(const struct task_struct *task)
{
	return UNTRUSTED(struct task_struct, task);
}

static __always_inline struct cpu_state *cpu_state(__u32 number)
{
	return bpf_map_lookup_elem(&cpus, &number);
}

static __always_inline bool records(enum family family)
{
	return config.families & family;
}

static __always_inline bool is_light(void)
{
	return records(FAMILY_LIGHT);
}

/* Triggers need to know when a task entered its syscall. For a light recording, a switch is that. */
static __always_inline bool times_syscalls(void)
{
	return config.triggers.any_syscall || is_light();
}

static __always_inline bool whole_machine(void)
{
	return config.others_scope != SCOPE_NON_TARGET;
}

static __always_inline __u8 syscall_traits(__u16 syscall)
{
	const __u64 number = opaque(SYSCALL_NR(syscall));

	if (number >= SYSCALLS_MAX)
		return 0;
	return config.syscall_traits[opaque(SYSCALL_ABI(syscall)) & ABI_32][number];
}

#endif
