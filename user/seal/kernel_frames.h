/* The kernel's part of a stack, as it would be if nothing were tracing it. */
#ifndef WEFT_SEAL_KERNEL_FRAMES_H
#define WEFT_SEAL_KERNEL_FRAMES_H

#include "arch/arch.h"
#include "capture/names.h"
#include "capture/stacks.h"

/* Extends a path by the functions at these addresses, which come innermost first. */
int add_kernel_frames(const struct arch *arch, struct stack_table *table, const struct names *names,
		      const uint64_t *addresses, size_t count, uint32_t *path);

#endif
