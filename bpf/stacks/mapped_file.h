/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Where the code in an executable mapping comes from, and the numbers of the files that hold it. */
#ifndef WEFT_BPF_STACKS_MAPPED_FILE_H
#define WEFT_BPF_STACKS_MAPPED_FILE_H

#include "core/path.h"
#include "stacks/vma.h"

/*
 * Turns an executable mapping into one of the code's source: of the file that it is a copy of, or
 * of no file if the program has generated it.
 */
int mapped_file__resolve(struct region *region);

/*
 * The number for a resolved region, which the recorder is told of if it is new. Takes a task's
 * address.
 */
__u32 mapped_file__number(__u64 address, struct region *region, __u32 user);

#endif
