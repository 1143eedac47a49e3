/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the recorder tells the BPF programs of each instruction that it probes. */
#ifndef WEFT_CALL_SITE_H
#define WEFT_CALL_SITE_H

#include <linux/types.h>

#define SITE_ENTRY     (1 << 0)
#define SITE_RETURN    (1 << 1)
#define SITE_JUMP      (1 << 2)
#define SITE_LOOP_HEAD (1 << 3) /* an entry that the function's own jumps may reach */
#define SITE_GO	       (1 << 4)

/* These are the entries of functions that are not traced, but end the calls of those that are. */
#define SITE_THROW   (1 << 5)
#define SITE_CATCH   (1 << 6) /* is called by the frame that has caught */
#define SITE_RESTORE (1 << 7) /* loads sp from its first argument, at the jump's displacement */

/* In place of a register, which is its offset in struct user_regs. */
#define OPERAND_NONE 0xff
#define OPERAND_BIAS 0xfe /* how far the file lies from the addresses that it was linked at */

#define CONDITION_ALWAYS 0xff

/* A jump goes to base + index * scale + displacement, or to the address that is stored there. */
struct jump_operand {
	__u64 displacement;
	__u8 base;
	__u8 index;
	__u8 scale;
	__u8 in_memory;
	__u8 condition; /* as the processor encodes it */
};

struct code_range {
	__u64 start;
	__u64 size;
};

static inline int code_range__holds(const struct code_range *range, __u64 address)
{
	return address - range->start < range->size;
}

/* Addresses are those of the file's own tables. A probe's cookie is the index of its site. */
struct call_site {
	__u64 address;
	__u64 entry; /* where the function's entry is probed: at its start, or just after */
	struct code_range body;
	struct code_range cold;
	struct jump_operand jump;
	__u32 function;
	__u16 file;
	__u8 flags;
	__u8 triggers; /* a bit for each that looks at the function */
};

/* The cookie of a probe in Go's scheduler: an enum goroutine_step, and where a g has its id. */
#define GO_SITE(step, id_offset)  ((__u64)(id_offset) << 8 | (step))
#define GO_SITE_STEP(cookie)	  ((cookie)&0xff)
#define GO_SITE_ID_OFFSET(cookie) ((cookie) >> 8)

/* The key in the map from the start of a traced function to its number. */
struct function_start {
	__u64 address;
	__u64 file;
};

#endif
