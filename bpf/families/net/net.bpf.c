// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What the syscalls do with sockets. No payload is read. */
#include "families/net/net.h"
#include "arch.h"
#include "core/preempt.h"
#include "core/task.h"
#include "core/trigger.h"

#define MESSAGES_MAX 1024

/* A struct mmsghdr ends in the length of its message. */
#define MMSGHDR_WORDS 8

static __always_inline const struct inode *inode_of(const struct cpu_state *cpu, __u32 fd)
{
	return cpu ? socket__inode(file_of(cpu__current(cpu), fd)) : NULL;
}

/* Returns NULL unless it is watched. */
static __always_inline struct socket_slot *find_slot(const struct cpu_state *cpu,
						     const struct inode *inode, __u64 now)
{
	const __u32 socket = QUICK_READ(inode, i_ino);
	struct socket_slot *slot = socket__slot(socket);

	if (slot &&
	    unlikely(slot->socket != socket || slot->process != (__u32)cpu__current(cpu)->tgid))
		socket__describe((__u64)socket__sock(inode), socket, now);
	return slot && slot->kind ? slot : NULL;
}

static __always_inline __u16 ticks_behind(const struct socket_slot *slot, const struct sock *sock)
{
	__u32 ticks;

	if (slot->kind != SOCKET_TCP)
		return 0;
	ticks = (__u32)bpf_jiffies64() -
		QUICK_READ((const struct inet_connection_sock *)sock, icsk_ack.lrcvtime);
	return ticks > 0xffff ? 0xffff : ticks;
}

/*
 * Whether the peer has sent more without having had this answer. On one machine, it may have had it
 * before the send returns. The end of the stream takes up one number of the sequence.
 */
static __always_inline bool has_unread(const struct socket_slot *slot, const struct sock *sock)
{
	const struct tcp_sock *tcp = (const struct tcp_sock *)sock;

	if (!QUICK_READ(sock, sk_receive_queue.qlen))
		return false;
	if (slot->kind == SOCKET_TCP)
		return QUICK_READ(tcp, rcv_nxt) - QUICK_READ(tcp, copied_seq) > 1 &&
		       QUICK_READ(tcp, snd_una) != QUICK_READ(tcp, write_seq);
	return bpf_core_type_exists(struct unix_sock) &&
	       BPF_CORE_READ((const struct unix_sock *)sock, peer, sk_receive_queue.qlen);
}

__noinline int net__transfer(__u32 fd, __u32 type, __u32 bytes, __u64 now)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	const struct inode *inode = inode_of(cpu, fd);
	struct socket_slot *slot = inode ? find_slot(cpu, inode, now) : NULL;
	RECORD(ev_transfer) record;
	const struct sock *sock;

	if (!slot || !cpu)
		return 0;
	sock = (const struct sock *)slot->sock;

	record__init(&record, type, cpu->task, now);
	record.payload.socket = slot->socket;
	record.payload.bytes = bytes;
	record.payload.serial = slot->serial++;
	if (type == EV_SEND) {
		record.payload.offset = slot->kind == SOCKET_TCP ?
						QUICK_READ((const struct tcp_sock *)sock,
							   write_seq) :
						(slot->sent += bytes);
		if (slot->role == SOCKET_SERVER && slot->last_type != type)
			record.payload.behind = has_unread(slot, sock);
		trigger__check(config.triggers.request, cpu->task, slot->request_ns, now);
	} else {
		record.payload.offset = slot->kind == SOCKET_TCP ?
						QUICK_READ((const struct tcp_sock *)sock,
							   copied_seq) :
						(slot->received += bytes);
		if (slot->last_type != type)
			record.payload.behind = ticks_behind(slot, sock);
		if (slot->last_type != type && slot->role == SOCKET_SERVER)
			slot->request_ns = now;
	}
	if (bytes)
		slot->last_type = type;
	ring__emit(cpu, &record, LOSS_MODE);
	return 0;
}

struct message_sum {
	const char *lengths;
	__u32 stride, bytes;
};

static long add_length(__u32 index, struct message_sum *sum)
{
	__u32 length;

	bpf_probe_read_user(&length, sizeof(length), sum->lengths + (__u64)index * sum->stride);
	sum->bytes += length;
	return 0;
}

__noinline __u32 net__bytes_of_messages(__u32 syscall, __u32 count)
{
	const __u64 word = SYSCALL_ABI(syscall) == ABI_32 ? sizeof(__u32) : sizeof(__u64);
	struct message_sum sum = {
		(const char *)task_argument(bpf_get_current_task_btf(), syscall, 1) +
			(MMSGHDR_WORDS - 1) * word,
		.stride = MMSGHDR_WORDS * word,
	};

	bpf_loop(count < MESSAGES_MAX ? count : MESSAGES_MAX, add_length, &sum, 0);
	return sum.bytes;
}

__noinline int net__accept(__u32 listening_fd, __u32 fd, __u64 now)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	const struct inode *inode = inode_of(cpu, fd), *listening = inode_of(cpu, listening_fd);
	const struct sock *listener;
	const struct socket_slot *slot;
	RECORD(ev_accept) record;

	if (!inode || !listening || !cpu)
		return 0;
	slot = find_slot(cpu, inode, now);
	if (!slot)
		return 0;
	listener = socket__sock(listening);
	record__init(&record, EV_ACCEPT, cpu->task, now);
	record.payload.socket = slot->socket;
	record.payload.listener = BPF_CORE_READ(listening, i_ino);
	record.payload.backlog = slot->kind == SOCKET_TCP ?
					 BPF_CORE_READ(listener, sk_ack_backlog) :
					 BPF_CORE_READ(listener, sk_receive_queue.qlen);
	record.payload.limit = BPF_CORE_READ(listener, sk_max_ack_backlog);
	record.payload.drops = BPF_CORE_READ(listener, sk_drops.counter);
	record.payload.behind = ticks_behind(slot, socket__sock(inode));
	ring__emit(cpu, &record, LOSS_MODE);
	return 0;
}

/* A socket that was looked at before it had a peer is looked at again. */
__noinline int net__connect(__u32 fd, __u64 now)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	const struct inode *inode = inode_of(cpu, fd);
	const struct socket_slot *slot;
	RECORD(ev_socket_use) record;

	if (!inode || !cpu)
		return 0;
	record__init(&record, EV_CONNECT, cpu->task, now);
	record.payload.socket = BPF_CORE_READ(inode, i_ino);
	socket__describe((__u64)socket__sock(inode), record.payload.socket, now);
	slot = socket__slot(record.payload.socket);
	if (slot && slot->kind)
		ring__emit(cpu, &record, LOSS_MODE);
	return 0;
}

/* A process that has passed a socket on to another closes only its own copy. */
__noinline int net__enter_close(__u64 now)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	struct task_struct *task = bpf_get_current_task_btf();
	const struct inode *inode = cpu ? inode_of(cpu, task_argument(task, cpu->syscall, 0)) :
					  NULL;
	RECORD(ev_close) record;
	struct socket_slot *slot;

	if (!inode || !cpu)
		return 0;
	record__init(&record, EV_CLOSE, cpu->task, now);
	record.payload.socket = BPF_CORE_READ(inode, i_ino);
	slot = socket__slot(record.payload.socket);
	if (!slot || slot->socket != record.payload.socket || slot->process != (__u32)task->tgid ||
	    !slot->kind)
		return 0;
	record.payload.serial = slot->serial;
	slot->process = 0;
	ring__emit(cpu, &record, LOSS_MODE);
	return 0;
}

static __always_inline __u64 flags_of(struct task_struct *task, __u16 syscall, enum socket_use use)
{
	if (use == USE_RECVMSG)
		return task_argument(task, syscall, 2);
	return task_argument(task, syscall, 3);
}

__noinline int net__leave_other(__u32 syscall, __s64 result, __u64 now)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const enum socket_use use = socket_use_of(syscall);
	const __u32 fd = task_argument(task, syscall, 0);

	if (use == USE_CONNECT)
		return !result || result == -EINPROGRESS ? net__connect(fd, now) : 0;
	if (use == USE_ACCEPT)
		return net__accept(fd, result, now);
	if (use == USE_SENDMMSG || use == USE_RECVMMSG)
		result = net__bytes_of_messages(syscall, result);
	if (use == USE_SENDMMSG)
		return result ? net__transfer(fd, EV_SEND, result, now) : 0;
	if (use != USE_SPLICE && flags_of(task, syscall, use) & MSG_TAKES_NOTHING)
		return 0;
	net__transfer(fd, EV_RECEIVE, result, now);
	if (use == USE_SPLICE && result)
		net__transfer(task_argument(task, syscall, 2), EV_SEND, result, now);
	return 0;
}

PREEMPTIBLE_PROG(tcp_retransmit_skb, on_retransmit, const struct sock *sock)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	const __u32 socket = socket__number(sock);
	const struct socket_slot *slot = socket__slot(socket);
	RECORD(ev_socket_use) record;

	if (!cpu || !socket || !slot || slot->socket != socket)
		return 0;
	record__init(&record, EV_RETRANSMIT, TASK_NONE, bpf_ktime_get_ns());
	record.payload.socket = socket;
	ring__send(cpu, &record.header, sizeof(record), LOSS_MODE);
	return 0;
}
