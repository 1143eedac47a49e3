/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What HotSpot's frames have in common on every architecture. */
#ifndef WEFT_BPF_RUNTIMES_JVM_FRAME_H
#define WEFT_BPF_RUNTIMES_JVM_FRAME_H

#include <linux/types.h>

/* The top of every frame. A compiled method keeps any value in the frame pointer, but saves it. */
struct jvm_link {
	__u64 fp;
	__u64 pc;
};

#define JVM_FRAME_BELOW_FP offsetof(struct jvm_interpreted_frame, link)

/* How much of its frame an interrupted function has. */
enum jvm_stage {
	STAGE_BARE,    /* what the call has left */
	STAGE_LINKED,  /* its link */
	STAGE_UNSAVED, /* all the room, but the caller's frame pointer is still in its register */
	STAGE_WHOLE,
};

#endif
