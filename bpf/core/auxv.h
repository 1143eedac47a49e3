/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the kernel has told a 64-bit program at its start. */
#ifndef WEFT_BPF_CORE_AUXV_H
#define WEFT_BPF_CORE_AUXV_H

#include <linux/auxvec.h>

#include "core/weft.h"

/* The value of an AT_ type for the address space at this address, or 0. */
__u64 auxv__value(__u64 mm, __u64 type);

#endif
