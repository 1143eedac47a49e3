// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/title.h"

/* A program's first argument is a word or a path. A title has several words. */
static __always_inline bool is_title(const union short_string *string)
{
	const __u64 ones = 0x0101010101010101;
	__u64 spaces = 0;

	for (__u32 i = 0; i < TITLE_SIZE / sizeof(__u64); i++) {
		const __u64 word = string->words[i] ^ ones * ' ';

		spaces |= (word - ones) & ~word & ones << 7;
	}
	return spaces && string->text[0] != '/' && string->text[0] != '.';
}

__noinline int title__offer(__u64 task, const union short_string *title, __u64 now)
{
	struct task_info *info = task__lookup((const struct task_struct *)task);
	struct {
		struct wire_origin origin;
		struct wire_header header;
		char text[TITLE_SIZE];
	} record;
	__u64 size;

	if (!info || !title || !is_title(title) ||
	    info->title_hash == (__u16)short_string__hash(title))
		return 0;
	info->title_hash = short_string__hash(title);
	size = opaque(bpf_probe_read_kernel_str(record.text, TITLE_SIZE, title->text));
	if (size > TITLE_SIZE)
		return 0;
	record.header = (struct wire_header){ now, info->id, sizeof(record.header) + size,
					      EV_TITLE };
	ring__send_lifecycle(&record.origin, sizeof(record));
	return 0;
}

__noinline int title__look_at_current(__u64 now)
{
	union short_string title = { 0 };

	if (bpf_probe_read_user_str(title.text, TITLE_SIZE,
				    (const void *)bpf_get_current_task_btf()->mm->arg_start) > 0)
		title__offer(bpf_get_current_task(), &title, now);
	return 0;
}
