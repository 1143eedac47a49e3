// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Reads the maple tree of an address space, without its lock. bpf_find_vma() would not do: it
 * cannot get from one mapping to the next across a gap, and it fails whenever another thread holds
 * the lock or waits for it.
 */
#include "stacks/vma.h"

/* A node has at least five children, and a process fewer than 2^31 mappings. */
#define HEIGHT_MAX 16

struct descent {
	__u64 entry; /* a node, with its type in the low bits; and in the end a mapping or 0 */
	__u64 last;  /* the highest address that the entry covers */
};

/*
 * Moves on to the slot that covers the address. A slot reaches up to its pivot. The last one in use
 * may have none, or a 0 for it, and reaches as far as its node does.
 */
static __always_inline void take_slot(struct descent *descent, __u64 address, const __u64 *pivots,
				      const __u64 *slots, __u32 count)
{
	__u32 slot;

	for (slot = 0; slot < count - 1; slot++) {
		__u64 pivot;

		bpf_probe_read_kernel(&pivot, sizeof(pivot), pivots + slot);
		if (!pivot)
			break;
		if (address <= pivot) {
			descent->last = pivot;
			break;
		}
	}
	bpf_probe_read_kernel(&descent->entry, sizeof(descent->entry), slots + slot);
}

/* Global, so that the verifier goes through it once. Returns the type of the node that it left. */
__noinline int vma__descend(struct descent *descent, __u64 address)
{
	const void *node;
	__u32 type;

	if (!descent)
		return -EAGAIN;
	node = (const void *)(descent->entry & ~MAPLE_NODE_MASK);
	type = descent->entry >> MAPLE_NODE_TYPE_SHIFT & MAPLE_NODE_TYPE_MASK;
	if (type == bpf_core_enum_value(enum maple_type, maple_arange_64))
		take_slot(descent, address,
			  node + bpf_core_field_offset(struct maple_arange_64, pivot),
			  node + bpf_core_field_offset(struct maple_arange_64, slot),
			  bpf_core_field_size(struct maple_arange_64, slot) / sizeof(__u64));
	else if (type == bpf_core_enum_value(enum maple_type, maple_leaf_64))
		take_slot(descent, address,
			  node + bpf_core_field_offset(struct maple_range_64, pivot),
			  node + bpf_core_field_offset(struct maple_range_64, slot),
			  bpf_core_field_size(struct maple_range_64, slot) / sizeof(__u64));
	else
		return -EAGAIN;
	return (int)type;
}

/* Whatever the way there was, a mapping of this space that covers the address is the right one. */
static __always_inline int read_leaf(const struct descent *descent, __u64 mm, __u64 address,
				     struct region *region)
{
	const struct vm_area_struct *vma = (const struct vm_area_struct *)descent->entry;

	if (!vma) {
		*region = (struct region){ .start = address, .end = descent->last + 1 };
		return 0;
	}
	region__read(region, vma);
	if (region->mm != mm || address < region->start || address >= region->end)
		return -EAGAIN;
	return 0;
}

__noinline int vma__find(__u64 mm, __u64 address, struct region *region)
{
	const struct mm_struct *space = (const struct mm_struct *)mm;
	struct descent descent = { (__u64)BPF_CORE_READ(space, mm_mt.ma_root), ~0ULL };

	if (!region)
		return -EAGAIN;
	for (int height = 0; height < HEIGHT_MAX; height++) {
		const int type = vma__descend(&descent, address);

		if (type < 0)
			break;
		if (type == (int)bpf_core_enum_value(enum maple_type, maple_leaf_64))
			return read_leaf(&descent, mm, address, region);
	}
	return -EAGAIN;
}
