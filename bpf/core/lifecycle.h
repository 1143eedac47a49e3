/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef WEFT_BPF_CORE_LIFECYCLE_H
#define WEFT_BPF_CORE_LIFECYCLE_H

#include <linux/limits.h>

#include "core/task.h"

#define ARGS_MAX	 4096
#define COMMAND_TEXT_MAX (COMM_SIZE + PATH_MAX + ARGS_MAX)

/* Sends a lifecycle event that has no payload. */
__hidden void lifecycle__send_bare(enum event_type type, task_id_t id, __u64 now);

/* Returns the size of a string that it has put in the text, which is at least its NUL. */
static __always_inline __u32 read_string(char *text, __u32 room, const void *string)
{
	const __u64 last = opaque(bpf_probe_read_kernel_str(text, room, string) - 1);

	if (last < room)
		return last + 1;
	text[0] = '\0';
	return 1;
}

enum args_of {
	ARGS_OF_CURRENT,
	ARGS_OF_OTHER, /* only for a program that may sleep */
};

/* Copies from the start of a task's arguments to an address. Returns the size, or 0. */
static __always_inline __u32 copy_args(char *text, struct task_struct *task, __u64 end,
				       enum args_of whose, __u8 *cut)
{
	const void *args = (const void *)task->mm->arg_start;
	__u64 size = end - (__u64)args;

	*cut = size > ARGS_MAX;
	size = opaque(size);
	if (size > ARGS_MAX)
		size = ARGS_MAX;
	if (size < 1)
		return 0;
	if (whose == ARGS_OF_CURRENT ? bpf_probe_read_user(text, size, args) :
				       bpf_copy_from_user_task(text, size, args, task, 0))
		return 0;
	return size;
}

static __always_inline char *last_byte(char *text, __u32 size)
{
	return &text[(size - 1) & (ARGS_MAX - 1)];
}

/* Whether a title has overwritten the NUL that ends the arguments. */
static __always_inline bool has_long_title(struct task_struct *task)
{
	char last = '\0';

	bpf_copy_from_user_task(&last, 1, (const void *)task->mm->arg_end - 1, task, 0);
	return last;
}

/* It is one string, which may go on in the environment. Nothing that follows it is kept. */
static __always_inline __u32 read_long_title(char *text, struct task_struct *task, __u8 *cut)
{
	const struct mm_struct *mm = task->mm;
	const __u64 end = mm->env_start == mm->arg_end ? mm->env_end : mm->arg_end;
	const __u32 copied = copy_args(text, task, end, ARGS_OF_OTHER, cut);
	__u32 size;

	if (!copied)
		return 0;
	*cut = *last_byte(text, copied) != '\0';
	*last_byte(text, copied) = '\0';
	size = read_string(text, ARGS_MAX, text);
	*cut &= size == copied;
	/* The size may have been spilled before its check, and 6.1 then knows no bound for it. */
	return ((opaque(size) - 1) & (ARGS_MAX - 1)) + 1;
}

/* Puts a task's arguments in the text, as /proc shows them, and returns their size. */
static __always_inline __u32 read_args(char *text, struct task_struct *task, enum args_of whose,
				       __u8 *cut)
{
	__u32 size;

	if (whose == ARGS_OF_OTHER && has_long_title(task))
		return read_long_title(text, task, cut);
	size = copy_args(text, task, task->mm->arg_end, whose, cut);
	if (size)
		*last_byte(text, size) = '\0';
	return size;
}

#endif
