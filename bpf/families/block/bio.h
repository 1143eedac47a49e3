/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Whose bios a request holds. Bios are passed as plain addresses; the bios of one request are
 * linked from its first.
 */
#ifndef WEFT_BPF_FAMILIES_BLOCK_BIO_H
#define WEFT_BPF_FAMILIES_BLOCK_BIO_H

#include "core/weft.h"

static __always_inline __u32 disk_id(const struct gendisk *disk)
{
	return DEVICE_ID((__u32)BPF_CORE_READ(disk, major),
			 (__u32)BPF_CORE_READ(disk, first_minor));
}

/* The request goes to its disk. Returns the first target that has a bio in it, or TASK_NONE. */
task_id_t bio__issue(__u64 first);

/* The target that asked for this one bio, or TASK_NONE. */
task_id_t bio__owner(__u64 bio);

/* Whether a target asked for the bio, and bio__issue() has not come upon it. */
int bio__awaits_issue(__u64 bio);

/* The first bytes of the request are through. */
int bio__complete(__u64 first, __u32 bytes);

/* Whether the kernel charges the bio to the target cgroup, whoever submitted it. */
__hidden bool bio__is_in_target_cgroup(__u64 bio);

/* Counts a bio that could not be followed to its request. */
__hidden void bio__count_loss(void);

/* Forgets the bios that have ended unseen. */
__hidden void bio__sweep(void);

#endif
