/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What every BPF file starts from. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include "vmlinux.h"

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "control.h"

#define unlikely(condition) __builtin_expect(!!(condition), 0)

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

static __always_inline struct cpu_state *cpu_state(__u32 number)
{
	return bpf_map_lookup_elem(&cpus, &number);
}

static __always_inline bool records(enum family family)
{
	return config.families & family;
}

static __always_inline bool whole_machine(void)
{
	return config.others_scope != SCOPE_STRANGER;
}

static __always_inline __u8 syscall_traits(__u16 syscall)
{
	const __u64 number = opaque(SYSCALL_NR(syscall));

	if (number >= SYSCALLS_MAX)
		return 0;
	return config.syscall_traits[opaque(SYSCALL_ABI(syscall)) & ABI_32][number];
}

#endif
