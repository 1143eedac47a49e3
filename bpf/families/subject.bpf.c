// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "families/subject.h"
#include "arch.h"
#include "core/names.h"
#include "core/task.h"
#include "families/net/net.h"

#define SOCKET "socket:"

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
static __always_inline bool has_path(const struct file *file, const struct dentry *dentry)
{
	const struct vfsmount *mount = QUICK_READ(file, f_path.mnt);

	return dentry != QUICK_READ(dentry, d_parent) || dentry == QUICK_READ(mount, mnt_root);
}

static __always_inline void make_key(const struct file *file, struct name_key *key)
{
	const struct dentry *dentry = QUICK_READ(file, f_path.dentry);
	const struct inode *inode = QUICK_READ(file, f_inode);

	__builtin_memset(key, 0, sizeof(*key));
	if (has_path(file, dentry)) {
		key->dentry = (__u64)dentry;
		key->name_hash = QUICK_READ(dentry, d_name.hash_len);
		key->inode = QUICK_READ(inode, i_ino);
		return;
	}
	key->type = QUICK_READ(inode, i_mode) | ~S_IFMT;
	if ((key->type & S_IFMT) == S_IFIFO)
		__builtin_memcpy(key->kind, "pipe", 4);
	else
		bpf_probe_read_kernel_str(key->kind, KIND_SIZE, QUICK_READ(dentry, d_name.name));
}

/* Returns the file's new number, or 0 if the recorder cannot be told of it. */
static __noinline __u32 name_file(const struct file *file, const struct name_key *key, __u32 user)
{
	name_record_t *record = bpf_map_lookup_elem(&name_records, &user);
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
	return names__send(record, size, key);
}

/* Global, so that the verifier goes through it once. Returns the file's number, or 0. */
__noinline __u32 subject_file(__u64 address, __u32 user)
{
	const struct file *file = (const struct file *)address;
	struct name_key key;
	const __u32 *number;

	if (!file)
		return 0;
	make_key(file, &key);
	number = bpf_map_lookup_elem(&named_files, &key);
	return number ? *number : name_file(file, &key, user);
}

/* A struct futex_waitv has the address after the value. Only the snapshot may wait for a page. */
static __always_inline __u64 first_futex(const struct task_struct *task, __u64 list,
					 enum path_user user)
{
	const void *at = (const void *)(list + sizeof(__u64));
	__u64 futex;

	if (user == PATH_FOR_SNAPSHOT)
		bpf_copy_from_user_task(&futex, sizeof(futex), at, (struct task_struct *)task, 0);
	else
		bpf_probe_read_user(&futex, sizeof(futex), at);
	return futex;
}

static __always_inline const struct file *named_by(const struct task_struct *task,
						   const struct pt_regs *regs, __u16 syscall,
						   __u32 number)
{
	const struct file *file = NULL;

	if (subject__kind(syscall) == SUBJECT_FD ||
	    !(regs_argument(regs, syscall, 3) & IORING_ENTER_REGISTERED_RING))
		return file_of(task, number);
	if (bpf_core_field_exists(task->io_uring) && number < IO_RINGFD_REG_MAX)
		bpf_probe_read_kernel(&file, sizeof(void *),
				      BPF_CORE_READ(task, io_uring)->registered_rings + number);
	return file;
}

static __always_inline bool find(const struct task_struct *task, const struct pt_regs *regs,
				 __u16 syscall, enum path_user user, struct ev_subject *subject)
{
	const __u64 argument = regs_argument(regs, syscall, 0);
	const struct inode *socket = NULL;
	const struct file *file = NULL;

	subject->sp = user_sp(user_regs(task));
	if (subject__kind(syscall) == SUBJECT_CALLER)
		return true;
	if (subject__kind(syscall) == SUBJECT_FUTEX)
		subject->futex = argument;
	else if (subject__kind(syscall) == SUBJECT_FUTEX_LIST)
		subject->futex = first_futex(task, argument, user);
	else
		file = named_by(task, regs, syscall, argument);
	if (file)
		subject->file = subject_file((__u64)file, user);
	if (names_endpoints() && syscall_traits(syscall) >> SOCKET_USE_SHIFT)
		socket = socket__inode(file);
	if (socket)
		subject->endpoint = socket__endpoint((__u64)socket);
	return subject->futex || subject->file;
}

__hidden bool subject__find(struct task_struct *task, __u16 syscall, struct ev_subject *subject)
{
	return subject__kind(syscall) != SUBJECT_NONE &&
	       find(task, (const struct pt_regs *)bpf_task_pt_regs(task), syscall,
		    PATH_FOR_SNAPSHOT, subject);
}

__noinline int subject__look(struct cpu_state *cpu, __u64 now)
{
	RECORD(ev_subject) record;

	if (!cpu)
		return 0;
	cpu->has_subject = 1;
	record__init(&record, EV_SUBJECT, cpu->task, now);
	if (find(cpu__current(cpu), cpu__user_regs(cpu), cpu->syscall, PATH_FOR_SWITCH,
		 &record.payload))
		ring__emit(cpu, &record, LOSS_MODE);
	return 0;
}
