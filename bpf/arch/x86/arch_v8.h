/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the walk over V8's frames has to know of x86-64. */
#ifndef WEFT_BPF_ARCH_X86_ARCH_V8_H
#define WEFT_BPF_ARCH_X86_ARCH_V8_H

/* From the thread pointer, in glibc and in musl: the table of each module's block of TLS. */
#define GLIBC_TLS_TABLE 8
#define MUSL_TLS_TABLE	8

/* Of the first instruction of a piece of generated code. */
#define V8_CODE_ALIGNMENT 64

/* How far below its frame pointer an entry frame keeps that of the exit frame before it. */
#define V8_ENTRY_SAVED_EXIT 64

/* The interpreter's own registers. */
#define V8_REG_BYTECODE(regs) ((regs)->r12)
#define V8_REG_OFFSET(regs)   ((regs)->r9)

#endif
