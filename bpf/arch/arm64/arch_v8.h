/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the walk over V8's frames has to know of arm64. */
#ifndef WEFT_BPF_ARCH_ARM64_ARCH_V8_H
#define WEFT_BPF_ARCH_ARM64_ARCH_V8_H

/* From the thread pointer, in glibc and in musl: the table of each module's block of TLS. */
#define GLIBC_TLS_TABLE 0
#define MUSL_TLS_TABLE	(-8)

/* Of the first instruction of a piece of generated code. */
#define V8_CODE_ALIGNMENT 32

/* How far below its frame pointer an entry frame keeps that of the exit frame before it. */
#define V8_ENTRY_SAVED_EXIT 24

/* The interpreter's own registers. */
#define V8_REG_BYTECODE(of) ((of)->regs[20])
#define V8_REG_OFFSET(of)   ((of)->regs[19])

#endif
