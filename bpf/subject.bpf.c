// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "subject.h"
#include "ring.h"
#include "x86.h"

#define KIND_SIZE 24
#define SOCKET	  "socket:"

/* A file with a path is known by where it hangs. All others of one kind are the same to us. */
struct file_key {
	union {
		struct {
			__u64 dentry;
			__u64 name_hash;
			__u64 inode;
		};
		char kind[KIND_SIZE];
	};
	__u64 type;
};

/* The files whose names the recorder has. One that drops out is only named again. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 8192);
	__type(key, struct file_key);
	__type(value, __u32);
} named_files SEC(".maps");

typedef LIFECYCLE_RECORD(wire_name, PATH_TEXT_MAX) name_record_t;

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, PATH_USERS);
	__type(key, __u32);
	__type(value, name_record_t);
} name_records SEC(".maps");

/*
 * Sockets, pipes and their like hang from nothing, and the kernel names them by their kind: TCP,
 * [eventpoll], memfd:name.
 */
static bool has_path(const struct file *file, const struct dentry *dentry)
{
	return dentry != BPF_CORE_READ(dentry, d_parent) ||
	       dentry == BPF_CORE_READ(file, f_path.mnt, mnt_root);
}

static __always_inline void make_key(const struct file *file, struct file_key *key)
{
	const struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);
	const struct inode *inode = BPF_CORE_READ(file, f_inode);

	__builtin_memset(key, 0, sizeof(*key));
	if (has_path(file, dentry)) {
		key->dentry = (__u64)dentry;
		key->name_hash = BPF_CORE_READ(dentry, d_name.hash_len);
		key->inode = BPF_CORE_READ(inode, i_ino);
		return;
	}
	key->type = BPF_CORE_READ(inode, i_mode) | ~S_IFMT;
	if ((key->type & S_IFMT) == S_IFIFO)
		__builtin_memcpy(key->kind, "pipe", 4);
	else
		bpf_probe_read_kernel_str(key->kind, KIND_SIZE, BPF_CORE_READ(dentry, d_name.name));
}

/* Returns the file's new number, or 0 if the recorder cannot be told of it. */
static __noinline __u32 name_file(const struct file *file, const struct file_key *key, __u32 user)
{
	name_record_t *record = bpf_map_lookup_elem(&name_records, &user);
	__u32 number;
	__u64 size;

	if (!record)
		return 0;
	if (!key->type) {
		size = bpf_probe_read_kernel_str(record->text, PATH_TEXT_MAX, path__of(file, user));
	} else if ((key->type & S_IFMT) == S_IFSOCK) {
		__builtin_memcpy(record->text, SOCKET, sizeof(SOCKET) - 1);
		size = sizeof(SOCKET) - 1 +
		       bpf_probe_read_kernel_str(record->text + sizeof(SOCKET) - 1, KIND_SIZE,
						 key->kind);
	} else {
		size = bpf_probe_read_kernel_str(record->text, KIND_SIZE, key->kind);
	}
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
	bpf_map_update_elem(&named_files, key, &number, BPF_ANY);
	return number;
}

static __always_inline enum subject_kind kind_of(__u16 syscall)
{
	return syscall_traits(syscall) & SUBJECT_MASK;
}

/* Global, so that the verifier goes through it once. Returns the file's number, or 0. */
__noinline __u32 subject_file(__u64 address, __u32 user)
{
	const struct file *file = (const struct file *)address;
	struct file_key key;
	const __u32 *number;

	if (!file)
		return 0;
	make_key(file, &key);
	number = bpf_map_lookup_elem(&named_files, &key);
	return number ? *number : name_file(file, &key, user);
}

static __always_inline bool find(struct task_struct *task, __u16 syscall, enum path_user user,
				 struct ev_subject *subject)
{
	const __u64 argument = syscall_first_argument(task, syscall);

	if (kind_of(syscall) == SUBJECT_FUTEX)
		subject->futex = argument;
	else
		subject->file = subject_file((__u64)file_of(task, argument), user);
	return subject->futex || subject->file;
}

__hidden bool subject__find(struct task_struct *task, __u16 syscall, struct ev_subject *subject)
{
	return kind_of(syscall) != SUBJECT_NONE && find(task, syscall, PATH_FOR_SNAPSHOT, subject);
}

__hidden void subject__emit(struct cpu_state *cpu, __u64 now)
{
	RECORD(ev_subject) record;

	if (cpu->has_subject || kind_of(cpu->syscall) == SUBJECT_NONE)
		return;
	cpu->has_subject = 1;
	record__init(&record, EV_SUBJECT, cpu->task, now);
	if (find(bpf_get_current_task_btf(), cpu->syscall, PATH_FOR_SWITCH, &record.payload))
		ring__emit(cpu, &record, LOSS_MODE);
}
