/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The conditions of a jump_operand. Of each pair, the odd one is the opposite of the even one. */
#ifndef WEFT_BPF_ARCH_ARM64_ARCH_CONDITIONS_H
#define WEFT_BPF_ARCH_ARM64_ARCH_CONDITIONS_H

/* Those below 16 are the processor's, on its flags. These test the index, whose scale is 0. */
#define CONDITION_ZERO_32   0x10
#define CONDITION_ZERO_64   0x12
#define CONDITION_BIT_CLEAR 0x40 /* plus twice the number of the bit */

#endif
