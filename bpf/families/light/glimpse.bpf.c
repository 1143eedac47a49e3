// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/wait.h>

#include "core/preempt.h"
#include "families/light/glimpse.h"
#include "families/net/net.h"

__noinline int glimpse__emit(struct cpu_state *cpu, __u32 kind, __u32 syscall, __u64 now)
{
	RECORD(ev_glimpse) record;

	if (!cpu || cpu->scope == SCOPE_NON_TARGET)
		return 0;
	record__init(&record, EV_GLIMPSE, cpu->task, now);
	record.payload.syscall = syscall;
	record.payload.kind = kind;
	ring__emit(cpu, &record, LOSS_MODE);
	return 0;
}

/* The kernel's own users of sockets, such as a network file system, are in other calls or none. */
static __always_inline void note_transfer(enum glimpse_kind kind, int bytes)
{
	struct cpu_state *cpu = target_cpu(SYSCALL_NONE);

	if (!cpu)
		return;
	if (cpu->last_glimpse != kind) {
		const __u16 syscall = cpu__syscall_in_progress(cpu);
		const __u64 now = bpf_ktime_get_ns();

		if (syscall == SYSCALL_NONE || cpu->softirq)
			return;
		glimpse__count_io(cpu, now);
		glimpse__emit(cpu, kind, syscall, now);
		cpu->last_glimpse = kind;
	}
	if (kind == GLIMPSE_RECEIVED)
		cpu->reads.of_sockets += bytes;
	else
		cpu->writes.of_sockets += bytes;
}

PREEMPTIBLE_PROG(sock_recv_length, on_socket_received, struct sock *sock, int result, int flags)
{
	if (result > 0 && !(flags & MSG_TAKES_NOTHING))
		note_transfer(GLIMPSE_RECEIVED, result);
	return 0;
}

PREEMPTIBLE_PROG(sock_send_length, on_socket_sent, struct sock *sock, int result)
{
	if (result > 0)
		note_transfer(GLIMPSE_SENT, result);
	return 0;
}

PREEMPTIBLE_PROG(sched_process_wait, on_child_sought, struct pid *child)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct cpu_state *cpu = target_cpu(SYSCALL_NONE);
	const __u16 syscall = cpu ? cpu__syscall_in_progress(cpu) : SYSCALL_NONE;
	const __u64 options = syscall_is_waitid(syscall) ? task_argument(task, syscall, 3) :
							   task_argument(task, syscall, 2);

	if (syscall != SYSCALL_NONE && options & WNOHANG)
		glimpse__emit(cpu, GLIMPSE_SOUGHT_CHILD, syscall, bpf_ktime_get_ns());
	return 0;
}

/* A result above 0 says that the call is about to block. */
static __always_inline int note_lock(int result)
{
	struct cpu_state *cpu = target_cpu(SYSCALL_NONE);

	if (cpu && (!result || result == -EAGAIN || result == -EACCES))
		glimpse__emit(cpu, result ? GLIMPSE_LOCK_REFUSED : GLIMPSE_LOCK_CHANGED,
			      cpu__syscall_in_progress(cpu), bpf_ktime_get_ns());
	return 0;
}

PREEMPTIBLE_PROG(fcntl_setlk, on_range_lock, struct inode *inode, void *lock, int result)
{
	return note_lock(result);
}

PREEMPTIBLE_PROG(flock_lock_inode, on_file_lock, struct inode *inode, void *lock, int result)
{
	return note_lock(result);
}
