/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The frames, registers and instructions of the code that HotSpot generates for arm64. */
#ifndef WEFT_BPF_ARCH_ARM64_ARCH_JVM_H
#define WEFT_BPF_ARCH_ARM64_ARCH_JVM_H

#include "arch.h"
#include "runtimes/jvm/frame.h"

/* The frame pointer points at its link. */
struct jvm_interpreted_frame {
	__u64 monitors;
	__u64 bytecode; /* as of its last call */
	__u64 locals;	/* an address; in 21, words from the frame pointer */
	__u64 cache;
	__u64 mirror;
	__u64 extended_sp;
	__u64 profile;
	__u64 method;
	__u64 last_sp;
	__u64 caller_sp;
	struct jvm_link link;
};

/* The stub by which native code calls Java: its arguments, from its frame pointer. */
#define JVM_CALL_WRAPPER (-64)
#define JVM_CALL_THREAD	 (-8)

/* Around its return address, the instructions at which it has its frame in every release. */
#define JVM_CALL_BEFORE 0x50
#define JVM_CALL_AFTER	0x60

/* The interpreter's registers. */
#define JVM_BYTECODE(of) ((of)->regs[22])
#define JVM_LOCALS(of)	 ((of)->regs[24])

#define JVM_CODE_BEFORE 16

/* The instructions on both sides of an address in code. */
struct jvm_code {
	__u32 before[JVM_CODE_BEFORE];
	__u32 at, next;
};

#define BEFORE(code, back) ((code)->before[JVM_CODE_BEFORE - (back)])

#define OP_PUSH_LINK	0xa9bf7bfd /* stp x29, x30, [sp, #-16]! */
#define OP_POP_LINK	0xa8c17bfd
#define OP_SET_FP	0x910003fd
#define OP_RETURN	0xd65f03c0
#define OP_POLL		0xeb2863ff /* cmp sp, x8 */
#define OP_TOUCH_STACK	0xf900013f /* str xzr, [x9] */
#define OP_ALIGN_TO_ESP 0x927cee9f /* and sp, x20, #-16 */
#define OP_MOVE_TO_ESP	0x9100029f
#define OP_DROP_PAIR	0x910043ff /* add sp, sp, #16 */
#define OP_POP_SCRATCH	0xa8c133e8 /* ldp x8, x12, [sp], #16 */

/* These have an immediate operand. */
#define SAVES_LINK(op)		(((op)&0xffc07fff) == 0xa9007bfd)
#define PUSHES_FRAME(op)	(((op)&0xffc07fff) == 0xa9807bfd)
#define LOADS_LINK(op)		(((op)&0xffc07fff) == 0xa9407bfd)
#define GROWS(op)		(((op)&0xff8003ff) == 0xd10003ff)
#define SHRINKS(op)		(((op)&0xff8003ff) == 0x910003ff)
#define SETS_FP(op)		(((op)&0xff8003ff) == OP_SET_FP)
#define AIMS_AT_STACK(op)	(((op)&0xffc003ff) == 0xd14003e9) /* sub x9, sp, #N, lsl #12 */
#define IS_CALL(op)		(((op)&0xfc000000) == 0x94000000)
#define IS_CALL_BY_REGISTER(op) (((op)&0xfffffc1f) == 0xd63f0000)
#define IS_PAGE_OF(op)		(((op)&0x9f000000) == 0x90000000)
#define MOVES_WIDE(op)		(((op)&0xdf800000) == 0xd2800000) /* movz or movk */

#define PAIR_OFFSET(op) ((__s64)((__s32)((op) << 10) >> 25) * 8)
#define IMMEDIATE(op)	((__u64)((op) >> 10 & 0xfff) << ((op) >> 22 & 1) * 12)
#define WIDE_PART(op)	((__u64)((op) >> 5 & 0xffff) << ((op) >> 21 & 3) * 16)

/* Without a branch, of which the verifier would follow each outcome. */
static __always_inline bool jvm_code__has_saved_link(const struct jvm_code *code)
{
	__u64 found = 0;

	for (int i = 0; i < JVM_CODE_BEFORE; i++)
		found |= opaque((code->before[i] & 0xff407fff) ^ 0xa9007bfd) - 1;
	return found >> 63;
}

/*
 * A method has one prologue that HotSpot tells of, may have a second for a loop that the interpreter
 * hands over, and has any number of epilogues. A small frame gets its room first, and then its link.
 */
static __always_inline enum jvm_stage jvm_code__stage(const struct jvm_code *code, bool in_prologue)
{
	const __u32 at = code->at, last = BEFORE(code, 1);

	if ((SAVES_LINK(at) && GROWS(last)) || (SHRINKS(at) && LOADS_LINK(last)))
		return STAGE_UNSAVED;
	if (at == OP_POP_LINK || last == OP_PUSH_LINK || (GROWS(at) && last == OP_SET_FP))
		return STAGE_LINKED;
	if (at == OP_PUSH_LINK || (GROWS(at) && SAVES_LINK(code->next)) || AIMS_AT_STACK(at) ||
	    (at == OP_TOUCH_STACK && AIMS_AT_STACK(last)) || last == OP_POP_LINK ||
	    (SHRINKS(last) && LOADS_LINK(BEFORE(code, 2))) || at == OP_POLL || last == OP_POLL ||
	    at == OP_RETURN)
		return STAGE_BARE;
	return !in_prologue || jvm_code__has_saved_link(code) ? STAGE_WHOLE : STAGE_BARE;
}

/* What the call before a return address has called, or 0 if the instructions do not say. */
static __always_inline __u64 jvm_code__callee(const struct jvm_code *code, __u64 pc)
{
	const __u32 call = BEFORE(code, 1), page = BEFORE(code, 3);
	/* C2 pushes the return address between the load of a function's address and the call. */
	const __u32 *wide = MOVES_WIDE(BEFORE(code, 2)) ? &BEFORE(code, 4) : &BEFORE(code, 5);

	if (IS_CALL(call))
		return pc - 4 + (__s64)((__s32)(call << 6) >> 6) * 4;
	if (!IS_CALL_BY_REGISTER(call))
		return 0;
	if (IS_PAGE_OF(page))
		return ((pc - 12) & ~0xfffULL) + IMMEDIATE(BEFORE(code, 2)) +
		       ((__s64)((__s32)(page << 8) >> 13) * 4 + (page >> 29 & 3)) * 4096;
	if (!MOVES_WIDE(wide[0]) || !MOVES_WIDE(wide[1]) || !MOVES_WIDE(wide[2]))
		return 0;
	return WIDE_PART(wide[0]) | WIDE_PART(wide[1]) | WIDE_PART(wide[2]);
}

#endif
