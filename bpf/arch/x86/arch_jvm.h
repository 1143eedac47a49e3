/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The frames, registers and instructions of the code that HotSpot generates for x86-64. */
#ifndef WEFT_BPF_ARCH_X86_ARCH_JVM_H
#define WEFT_BPF_ARCH_X86_ARCH_JVM_H

#include "arch.h"
#include "runtimes/jvm/frame.h"

/* The frame pointer points at its link. */
struct jvm_interpreted_frame {
	__u64 monitors;
	__u64 bytecode; /* as of its last call */
	__u64 locals;	/* an address; in 21, words from the frame pointer */
	__u64 cache;
	__u64 profile;
	__u64 mirror;
	__u64 method;
	__u64 last_sp;
	__u64 caller_sp;
	struct jvm_link link;
};

/* The stub by which native code calls Java: its arguments, from its frame pointer. */
#define JVM_CALL_WRAPPER (-48)
#define JVM_CALL_THREAD	 24

/* Around its return address, the instructions at which it has its frame in every release. */
#define JVM_CALL_BEFORE 0x60
#define JVM_CALL_AFTER	0x40

/* The stub behind the barrier at a method's entry has a word between the two of its link. */
#define JVM_BARRIER_FRAME_END 24

/* The first place from sp on where a call from a compiled method can have put its return address. */
#define JVM_RETURN_SLOT(sp) ((sp) | 8)

/* The interpreter's registers. */
#define JVM_BYTECODE(regs) ((regs)->r13)
#define JVM_LOCALS(regs)   ((regs)->r14)

/* On the way into an interpreted method. The return address is off the stack for a moment. */
#define JVM_ENTRY_SP(regs) ((regs)->r13)
#define JVM_ENTRY_PC(regs) ((regs)->ax)

/* On the way out. */
#define JVM_EXIT_SP(regs) ((regs)->bx)
#define JVM_EXIT_PC(regs) ((regs)->r13)

/* The bytes on both sides of an address in code. */
struct jvm_code {
	__u64 earlier;
	__u64 before;
	__u64 at;
};

/* Instructions, or how they begin, with the first byte lowest. */
#define OP_PUSH_FP	0x55
#define OP_POP_FP	0x5d
#define OP_POP_EXIT_PC	0x5d41
#define OP_SET_FP	0xec8b48
#define OP_LEAVE	0xc9
#define OP_RETURN	0xc3
#define OP_TOUCH_STACK	0x248489
#define OP_GROW_8	0xec8348
#define OP_GROW_32	0xec8148
#define OP_SHRINK_8	0xc48348
#define OP_SAVE_FP_8	0x246c8948
#define OP_SAVE_FP_32	0x24ac8948
#define OP_POLL		0xa73b49 /* and 4 bytes */
#define OP_GUARD	0x7f8141 /* of the barrier at a method's entry */
#define OP_IF_ABOVE	0x870f
#define OP_IF_UNEQUAL	0x850f
#define OP_IF_EQUAL_8	0x74
#define OP_CALL		0xe8
#define OP_LOAD_SCRATCH 0xba49 /* and 8 bytes */
#define OP_CALL_SCRATCH 0xd2ff41
#define OP_NOP		0x90
#define OP_NOP_2	0x9066
#define OP_NOP_LONG	0x1f0f

#define OP_MASK(op) ((op) >> 24 ? 0xffffffff : (op) >> 16 ? 0xffffff : (op) >> 8 ? 0xffff : 0xff)

#define IS_AT(code, op)		  (((code)->at & OP_MASK(op)) == (op))
#define IS_BEFORE(code, back, op) (((code)->before >> (64 - 8 * (back)) & OP_MASK(op)) == (op))

/* What comes in a prologue after the frame has been built. */
static __always_inline bool jvm_code__in_barrier(const struct jvm_code *code)
{
	return IS_AT(code, OP_GUARD) || IS_AT(code, OP_IF_UNEQUAL) || IS_AT(code, OP_IF_EQUAL_8) ||
	       IS_AT(code, OP_CALL) || IS_AT(code, OP_NOP) || IS_AT(code, OP_NOP_2) ||
	       IS_AT(code, OP_NOP_LONG);
}

/*
 * A method has one prologue that HotSpot tells of, may have a second for a loop that the interpreter
 * hands over, and has any number of epilogues.
 */
static __always_inline enum jvm_stage jvm_code__stage(const struct jvm_code *code, bool in_prologue)
{
	const bool grows = IS_AT(code, OP_GROW_8) || IS_AT(code, OP_GROW_32);

	if (IS_AT(code, OP_POP_FP) || IS_AT(code, OP_SET_FP) ||
	    (grows && (IS_BEFORE(code, 1, OP_PUSH_FP) || IS_BEFORE(code, 3, OP_SET_FP))))
		return STAGE_LINKED;
	if (IS_AT(code, OP_PUSH_FP) || IS_AT(code, OP_RETURN) || IS_AT(code, OP_POLL) ||
	    (IS_AT(code, OP_TOUCH_STACK) && code->at >> 55 & 1) ||
	    (IS_AT(code, OP_IF_ABOVE) && IS_BEFORE(code, 7, OP_POLL)) ||
	    (IS_BEFORE(code, 1, OP_POP_FP) && IS_BEFORE(code, 5, OP_SHRINK_8)))
		return STAGE_BARE;
	if (!in_prologue || jvm_code__in_barrier(code))
		return STAGE_WHOLE;
	return IS_AT(code, OP_SAVE_FP_8) || IS_AT(code, OP_SAVE_FP_32) ? STAGE_UNSAVED : STAGE_BARE;
}

/* The interpreter has saved the caller's frame pointer, and not yet set its own. */
static __always_inline bool jvm_code__sets_fp(const struct jvm_code *code)
{
	return IS_AT(code, OP_SET_FP);
}

/* It has given up its frame, and the return address is on top of the stack. */
static __always_inline bool jvm_code__pops_exit_pc(const struct jvm_code *code)
{
	return IS_AT(code, OP_POP_EXIT_PC) && IS_BEFORE(code, 1, OP_LEAVE);
}

/* What the call before a return address has called, or 0 if the instructions do not say. */
static __always_inline __u64 jvm_code__callee(const struct jvm_code *code, __u64 pc)
{
	if (IS_BEFORE(code, 3, OP_CALL_SCRATCH) && (__u16)(code->earlier >> 24) == OP_LOAD_SCRATCH)
		return code->earlier >> 40 | code->before << 24;
	return IS_BEFORE(code, 5, OP_CALL) ? pc + ((__s64)code->before >> 32) : 0;
}

#endif
