// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Sleeps for a mutex or an rwsem. The end of a contention is traced with the lock held, spinlocks
 * included, so a program there would slow the whole machine. Instead, the lock's own list says
 * whether the task still waits for it.
 */
#include "core/names.h"
#include "families/restraint/restraint.h"

/* A task that sleeps again is the first in the list, and one that has just come is near its end. */
#define LAST_WAITERS 32
/* A waiter's entry is on its kernel stack, and no stack is smaller. */
#define STACK_BYTES 16384

#define RT_WRITER_BIAS (1 << 30)

/* It runs inside the slow path of spinlocks too, so it must take no lock. */
SEC("tp_btf/contention_begin")
int BPF_PROG(on_contention, void *lock, unsigned int flags)
{
	struct task_info *info;

	if (flags != (LCB_F_RT | LCB_F_WRITE) &&
	    (flags & (LCB_F_SPIN | LCB_F_RT | LCB_F_PERCPU) || !flags))
		return 0;
	info = task__lookup(bpf_get_current_task_btf());
	if (!task__is_recorded(info))
		return 0;
	info->awaited = (__u64)lock;
	info->awaited_kind = flags & LCB_F_MUTEX ? AWAITED_MUTEX : AWAITED_RWSEM;
	return 0;
}

/* The head of the list, or since Linux 7.1 its first entry. */
#define WAITERS_OF(type, lock)                                                    \
	({                                                                        \
		const struct type *old = (const void *)(lock);                    \
		const struct type##___7_1 *new = (const void *)(lock);            \
		const struct list_head *list = NULL;                              \
                                                                                  \
		if (bpf_core_field_exists(old->wait_list))                        \
			list = &old->wait_list;                                   \
		else if (bpf_core_field_exists(new->first_waiter))                \
			bpf_core_read(&list, sizeof(void *), &new->first_waiter); \
		list;                                                             \
	})

static __always_inline bool is_waiter(const struct task_struct *task, const struct task_info *info)
{
	const __u64 stack = (__u64)BPF_CORE_READ(task, stack);
	const struct list_head *at = info->awaited_kind == AWAITED_MUTEX ?
					     WAITERS_OF(mutex, info->awaited) :
					     WAITERS_OF(rw_semaphore, info->awaited);

	if ((__u64)BPF_CORE_READ(at, next) - stack < STACK_BYTES)
		return true;
	for (int i = 0; i < LAST_WAITERS; i++) {
		if ((__u64)at - stack < STACK_BYTES)
			return true;
		at = BPF_CORE_READ(at, prev);
	}
	return false;
}

/* The object that has a lock as this member is known by a pointer that leads back to it. */
static __always_inline bool is_mmap_lock(const struct task_struct *task, __u64 lock)
{
	const struct mm_struct *mm = container_of((void *)lock, struct mm_struct, mmap_lock);

	return mm == BPF_CORE_READ(task, mm) ||
	       (bpf_core_field_exists(mm->owner) && BPF_CORE_READ(mm, owner, mm) == mm);
}

static __always_inline const struct inode *inode_if_real(const struct inode *inode)
{
	return BPF_CORE_READ(inode, i_data.host) == inode ? inode : NULL;
}

static __always_inline const unsigned char *name_of_inode(const struct inode *inode)
{
	const struct hlist_node *alias = BPF_CORE_READ(inode, i_dentry.first);
	const struct dentry *dentry;

	if (bpf_core_field_exists(struct dentry, d_alias))
		dentry = container_of(alias, struct dentry, d_alias);
	else
		dentry = (const void *)container_of(alias, struct dentry___6_1, d_u.d_alias);
	return alias ? BPF_CORE_READ(dentry, d_name.name) : NULL;
}

#define PRINT(string, format, ...) BPF_SNPRINTF((string)->text, TITLE_SIZE, format, ##__VA_ARGS__)

static __always_inline bool name_rwsem(const struct task_struct *task, __u64 lock,
				       union short_string *name)
{
	const struct inode *own = inode_if_real(container_of((void *)lock, struct inode, i_rwsem));
	const struct inode *of_pages =
		inode_if_real(container_of((void *)lock, struct inode, i_data.invalidate_lock));

	if (is_mmap_lock(task, lock))
		PRINT(name, "mmap_lock");
	else if (own)
		PRINT(name, "i_rwsem(%s)", name_of_inode(own));
	else if (of_pages)
		PRINT(name, "invalidate_lock(%s)", name_of_inode(of_pages));
	return name->text[0];
}

/* A global lock has a symbol. Of any other the kernel prints the address, which is its secret. */
__noinline __u32 name_lock(__u64 task, __u64 lock, __u32 kind)
{
	union short_string name = { 0 };

	if (kind == AWAITED_MUTEX || !name_rwsem((const struct task_struct *)task, lock, &name))
		PRINT(&name, "%ps", lock);
	if (name.text[0] && name.text[0] != '0')
		return names__of_string(&name);
	__builtin_memset(&name, 0, sizeof(name));
	if (kind == AWAITED_RWSEM)
		__builtin_memcpy(name.text, "rwsem", sizeof("rwsem"));
	else
		__builtin_memcpy(name.text, "mutex", sizeof("mutex"));
	return names__of_string(&name);
}

/* A writer has the mutex already, and waits until the count says that the readers have gone. */
static __always_inline bool awaits_readers(const struct task_struct *task,
					   const struct task_info *info)
{
	const struct rw_semaphore___rt *rwsem = (const void *)info->awaited;

	return info->awaited_kind == AWAITED_RWSEM &&
	       ((__u64)BPF_CORE_READ(rwsem, rwbase.rtmutex.owner) & ~1ULL) == (__u64)task &&
	       BPF_CORE_READ(rwsem, rwbase.readers.counter) != RT_WRITER_BIAS;
}

/* On PREEMPT_RT all of them are built on an rt_mutex. A sleep for a futex can have one too. */
static __always_inline __u32 realtime_lock(const struct task_struct *task, struct task_info *info)
{
	const struct rw_semaphore___rt *rwsem;
	const void *mutex = BPF_CORE_READ(task, pi_blocked_on, lock);

	if (!mutex && awaits_readers(task, info))
		return name_lock((__u64)task, info->awaited, AWAITED_RWSEM);
	if (!mutex && info->awaited_kind == AWAITED_RWSEM)
		info->awaited_kind = AWAITED_NONE;
	if (!mutex || BPF_CORE_READ(task, __state) & TASK_INTERRUPTIBLE)
		return 0;
	rwsem = container_of(mutex, struct rw_semaphore___rt, rwbase.rtmutex);
	return name_lock((__u64)task, (__u64)rwsem, AWAITED_NONE);
}

/* Returns the number of its name, or 0 if the task waits for none. */
__noinline __u32 kernel_lock__awaited(__u64 address)
{
	const struct task_struct *task = (const struct task_struct *)address;
	struct task_info *info = task__lookup(task);

	if (!info)
		return 0;
	if (bpf_core_field_exists(((struct rw_semaphore___rt *)0)->rwbase))
		return realtime_lock(task, info);
	if (info->awaited_kind != AWAITED_MUTEX && info->awaited_kind != AWAITED_RWSEM)
		return 0;
	if (is_waiter(task, info))
		return name_lock(address, info->awaited, info->awaited_kind);
	info->awaited_kind = AWAITED_NONE;
	return 0;
}
