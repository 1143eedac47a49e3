/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The payloads of the block family. This is a part of wire.h. */
#ifndef WEFT_BPF_FAMILIES_BLOCK_EVENTS_H
#define WEFT_BPF_FAMILIES_BLOCK_EVENTS_H

/* A disk is its device number, as the kernel packs it. 0 is none. */
#define DEVICE_ID(major, minor) ((major) << 20 | (minor))

enum block_op {
	BLOCK_READ = 0,
	BLOCK_WRITE = 1,
	BLOCK_FLUSH = 2,
	BLOCK_DISCARD = 3,
	BLOCK_OTHER = 4,
	BLOCK_OPS,
};

/*
 * A request goes to its disk, and EV_BLOCK_DONE ends it. The header's task is whoever happens to be
 * on the CPU; in a capture of a target that may be a non-target. EV_BLOCK_OPEN has the same
 * payload, and is part of a state dump: the request went to its disk at some earlier time.
 */
struct ev_block_issue {
	__u32 request; /* a serial */
	__u32 device;
	__u32 bytes;
	task_id_t owner; /* the task that asked, if that is known */
	__u8 op;	 /* enum block_op */
};

struct ev_block_done {
	__u32 request;
	__u32 device;
	__u8 failed;
};

#endif
