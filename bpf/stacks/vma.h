/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What an address space has at an address, as the kernel's own tree of mappings says. */
#ifndef WEFT_BPF_STACKS_VMA_H
#define WEFT_BPF_STACKS_VMA_H

#include "arch.h"

/* A mapping, or what is left of the gap between two. */
struct region {
	__u64 start, end;
	__u64 offset; /* in the file */
	__u64 file;   /* its address, or 0 */
	__u64 flags;  /* VM_*; 0 in a gap */
	__u64 mm;     /* the address of its mm_struct; 0 in a gap */
};

static __always_inline void region__read(struct region *region, const struct vm_area_struct *vma)
{
	region->start = BPF_CORE_READ(vma, vm_start);
	region->end = BPF_CORE_READ(vma, vm_end);
	region->file = (__u64)BPF_CORE_READ(vma, vm_file);
	region->offset = BPF_CORE_READ(vma, vm_pgoff) * config.page_size;
	region->flags = BPF_CORE_READ(vma, vm_flags);
	region->mm = (__u64)BPF_CORE_READ(vma, vm_mm);
}

static __always_inline const struct inode *region__inode(const struct region *region)
{
	const struct file *file = (const struct file *)region->file;

	return file ? BPF_CORE_READ(file, f_inode) : NULL;
}

/*
 * Takes the address of an mm_struct. The last gap ends at 0. Returns -EAGAIN if it has met another
 * thread's change halfway, which can also show as a gap that is not there.
 */
int vma__find(__u64 mm, __u64 address, struct region *region);

#endif
