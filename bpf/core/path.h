/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The paths of open files. The kernel's own helper for this is not offered to tracepoints. */
#ifndef WEFT_BPF_CORE_PATH_H
#define WEFT_BPF_CORE_PATH_H

#include "core/weft.h"

#define PATH_TEXT_MAX 1024

/* Programs that can interrupt each other need a buffer each. */
enum path_user {
	PATH_FOR_SWITCH,
	PATH_FOR_SNAPSHOT,
	PATH_FOR_MAPPING,
	PATH_FOR_EXEC,
	PATH_USERS,
};

/*
 * The path from the root of the file's mount namespace. One that is too long begins with "...".
 * It stays valid until the same user's next call on this CPU.
 */
__hidden const char *path__of(const struct file *file, enum path_user user);

/* Returns NULL if the descriptor is not open. The verifier must know the task for one. */
static __always_inline const struct file *file_of(const struct task_struct *task, __u32 fd)
{
	const struct fdtable *table = untrusted_task(task)->files->fdt;

	if (fd >= table->max_fds)
		return NULL;
	return (const struct file *)kernel_word((__u64)(table->fd + fd));
}

#endif
