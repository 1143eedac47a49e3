/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The kinds of syscall that can make memory executable. Each architecture has their numbers. */
#ifndef WEFT_BPF_STACKS_MAPPING_CALL_H
#define WEFT_BPF_STACKS_MAPPING_CALL_H

enum mapping_call {
	CALL_OTHER,
	CALL_MMAP,
	CALL_OLD_MMAP, /* has its arguments in memory */
	CALL_MPROTECT,
	CALL_MREMAP,
	CALL_REMAP_FILE_PAGES,
	CALL_SHMAT,
	CALL_IPC, /* stands for shmat and others */
	CALL_BRK,
	CALL_ARCH_PRCTL,
};

#endif
