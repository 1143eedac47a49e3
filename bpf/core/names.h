/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Numbers for texts that many events mention: files, cgroups and kernel locks. */
#ifndef WEFT_BPF_CORE_NAMES_H
#define WEFT_BPF_CORE_NAMES_H

#include "core/path.h"
#include "core/ring.h"

#define KIND_SIZE 24

/* The other types of key are 0 for a file with a path, and the mode of any other file. */
#define KEY_OF_CGROUP 1
#define KEY_OF_TEXT   2

/* A file with a path is known by where it hangs. All others of one kind are the same to us. */
struct name_key {
	union {
		struct {
			__u64 dentry;
			__u64 name_hash;
			__u64 inode;
		};
		struct {
			__u64 cgroup;
			__u64 hierarchy;
		};
		__u64 text_hash;
		char kind[KIND_SIZE];
	};
	__u64 type;
};

/* The names that the recorder has. One that drops out is only sent again. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1); /* the recorder sets it */
	__type(key, struct name_key);
	__type(value, __u32);
} named_files __weak SEC(".maps");

typedef LIFECYCLE_RECORD(wire_name, PATH_TEXT_MAX) name_record_t;

/* Sends a text of this size. Returns its new number, or 0 if the recorder cannot be told of it. */
static __always_inline __u32 names__send(name_record_t *record, __u64 size,
					 const struct name_key *key)
{
	const __u32 *first;
	__u32 number;

	size = opaque(size);
	if (size > PATH_TEXT_MAX)
		return 0;

	number = __sync_fetch_and_add(&control.last_file, 1) + 1;
	record->header.type = WIRE_FILE_NAME;
	record->header.size = sizeof(record->header) + sizeof(record->payload) + size;
	record->payload.number = number;
	if (ring__send_shared(&record->origin, offsetof(name_record_t, text) + size,
			      BPF_RB_NO_WAKEUP))
		return 0;
	/* Two CPUs meet a cgroup's limit at the same moment, and must agree on its number. */
	bpf_map_update_elem(&named_files, key, &number, BPF_NOEXIST);
	first = bpf_map_lookup_elem(&named_files, key);
	return first ? *first : number;
}

/* A string, with zeros after its end. */
union short_string {
	char text[TITLE_SIZE];
	__u64 words[TITLE_SIZE / sizeof(__u64)];
};

static __always_inline __u64 short_string__hash(const union short_string *string)
{
	__u64 hash = 0;

	for (__u32 i = 0; i < TITLE_SIZE / sizeof(__u64); i++) {
		hash = (hash ^ string->words[i]) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 32;
	}
	return hash;
}

/* Each returns 0 if the recorder cannot be told. The root of a hierarchy has no name. */
__u32 names__of_cgroup(__u64 address);
__u32 names__of_string(const union short_string *string);

#endif
