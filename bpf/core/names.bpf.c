// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/names.h"

#include <linux/limits.h>

/* A program that finds the first in use has interrupted another. */
#define DRAFTS 2

struct draft {
	__u64 busy;
	name_record_t record;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, DRAFTS);
	__type(key, __u32);
	__type(value, struct draft);
} name_drafts SEC(".maps");

static __always_inline struct draft *take_draft(void)
{
	struct draft *draft = bpf_map_lookup_elem(&name_drafts, &(__u32){ 0 });

	if (draft && draft->busy)
		draft = bpf_map_lookup_elem(&name_drafts, &(__u32){ 1 });
	if (!draft || draft->busy)
		return NULL;
	draft->busy = 1;
	barrier(); /* as in ring__stage() */
	return draft;
}

static __always_inline __u32 send_draft(struct draft *draft, __u64 size, const struct name_key *key)
{
	const __u32 number = names__send(&draft->record, size, key);

	barrier();
	draft->busy = 0;
	return number;
}

struct descent {
	const struct cgroup *cgroup;
	struct draft *draft;
};

/* Meanwhile the draft's header has the length of the path. One that is too long is cut. */
static long add_level(__u32 level, struct descent *descent)
{
	name_record_t *record = &descent->draft->record;
	const __u64 length = opaque(record->header.size);
	const struct cgroup *ancestor;
	long size;

	if (length > PATH_TEXT_MAX - NAME_MAX - 2)
		return 1;
	bpf_probe_read_kernel(&ancestor, sizeof(void *),
			      (const char *)&descent->cgroup->ancestors +
				      (level + 1ULL) * sizeof(void *));
	record->text[length] = '/';
	size = bpf_probe_read_kernel_str(record->text + length + 1, NAME_MAX + 1,
					 BPF_CORE_READ(ancestor, kn, name));
	record->header.size = length + (size > 0 ? size : 1);
	return 0;
}

/* From the kernel, since the recorder may not have the hierarchy mounted. */
__noinline __u32 names__of_cgroup(__u64 address)
{
	const struct cgroup *cgroup = (const struct cgroup *)address;
	const int levels = BPF_CORE_READ(cgroup, level);
	struct descent descent = { .cgroup = cgroup };
	struct name_key key;
	const __u32 *number;

	__builtin_memset(&key, 0, sizeof(key));
	key.cgroup = BPF_CORE_READ(cgroup, kn, id);
	key.hierarchy = BPF_CORE_READ(cgroup, root, hierarchy_id);
	key.type = KEY_OF_CGROUP;
	number = bpf_map_lookup_elem(&named_files, &key);
	if (number || !levels)
		return number ? *number : 0;

	descent.draft = take_draft();
	if (!descent.draft)
		return 0;
	descent.draft->record.header.size = 0;
	bpf_loop(levels, add_level, &descent, 0);
	return send_draft(descent.draft, descent.draft->record.header.size + 1, &key);
}

__noinline __u32 names__of_string(const union short_string *string)
{
	struct name_key key;
	struct draft *draft;
	const __u32 *number;

	if (!string)
		return 0;
	__builtin_memset(&key, 0, sizeof(key));
	key.text_hash = short_string__hash(string);
	key.type = KEY_OF_TEXT;
	number = bpf_map_lookup_elem(&named_files, &key);
	if (number)
		return *number;

	draft = take_draft();
	if (!draft)
		return 0;
	return send_draft(draft,
			  bpf_probe_read_kernel_str(draft->record.text, TITLE_SIZE, string->text),
			  &key);
}
