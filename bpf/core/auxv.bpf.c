// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/auxv.h"

#define ENTRIES_MAX 24

/* Global, so that the verifier goes through it once. */
__noinline __u64 auxv__value(__u64 mm, __u64 type)
{
	const __u64 start = mm + bpf_core_field_offset(struct mm_struct, saved_auxv);
	__u64 entry[2];

	for (__u64 i = 0; i < ENTRIES_MAX; i++) {
		bpf_probe_read_kernel(entry, sizeof(entry),
				      (const void *)(start + i * sizeof(entry)));
		if (entry[0] == type)
			return entry[1];
	}
	return 0;
}
