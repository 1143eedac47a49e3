/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Every read and write of a target comes here, so the usual ones stay within their program. */
#ifndef WEFT_BPF_FAMILIES_NET_TRANSFER_H
#define WEFT_BPF_FAMILIES_NET_TRANSFER_H

#include "core/trigger.h"
#include "families/net/net.h"

static __always_inline __u16 ticks_behind(const struct socket_slot *slot, const struct sock *sock,
					  bool quick)
{
	__u32 ticks;

	if (slot->kind != SOCKET_TCP)
		return 0;
	ticks = (__u32)bpf_jiffies64() -
		QUICK_READ(quick, struct inet_connection_sock, sock, icsk_ack.lrcvtime);
	return ticks > 0xffff ? 0xffff : ticks;
}

/*
 * Whether the peer has sent more without having had this answer. On one machine, it may have had it
 * before the send returns. The end of the stream takes up one number of the sequence.
 */
static __always_inline bool has_unread(const struct socket_slot *slot, const void *sock, bool quick)
{
	const struct tcp_sock *tcp = sock;

	if (!QUICK_READ(quick, struct sock, sock, sk_receive_queue.qlen))
		return false;
	if (slot->kind == SOCKET_TCP)
		return BPF_CORE_READ(tcp, rcv_nxt) - BPF_CORE_READ(tcp, copied_seq) > 1 &&
		       BPF_CORE_READ(tcp, snd_una) != BPF_CORE_READ(tcp, write_seq);
	return bpf_core_type_exists(struct unix_sock) &&
	       BPF_CORE_READ((const struct unix_sock *)sock, peer, sk_receive_queue.qlen);
}

/* As socket__inode() of file_of(). To read a pointer, any struct that begins with one will do. */
static __always_inline const struct inode *quick_inode_of(const struct task_struct *task, __u32 fd,
							  bool quick)
{
	const struct fdtable *table = task->files->fdt;
	const struct inode *inode;
	const void *file;

	if (fd >= table->max_fds)
		return NULL;
	file = QUICK_READ(quick, struct list_head, table->fd + fd, next);
	inode = file ? QUICK_READ(quick, struct file, file, f_inode) : NULL;
	return inode && (QUICK_READ(quick, struct inode, inode, i_mode) & S_IFMT) == S_IFSOCK ?
		       inode :
		       NULL;
}

static __always_inline int transfer__emit(__u32 fd, __u32 type, __u32 bytes, __u64 now, bool quick)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	const struct inode *inode = quick_inode_of(task, fd, quick);
	RECORD(ev_transfer) record;
	struct socket_slot *slot;
	const struct sock *sock;
	struct cpu_state *cpu;
	__u32 socket;

	if (!inode)
		return 0;
	socket = QUICK_READ(quick, struct inode, inode, i_ino);
	slot = socket__slot(socket);
	cpu = cpu_state(bpf_get_smp_processor_id());
	if (!slot || !cpu)
		return 0;
	if (unlikely(slot->socket != socket || slot->process != (__u32)task->tgid))
		socket__describe((__u64)socket__sock(socket__inode(file_of(task, fd))), socket,
				 now);
	if (!slot->kind)
		return 0;
	sock = (const struct sock *)slot->sock;

	record__init(&record, type, cpu->task, now);
	record.payload.socket = socket;
	record.payload.bytes = bytes;
	record.payload.serial = slot->serial++;
	if (type == EV_SEND) {
		record.payload.offset = slot->kind == SOCKET_TCP ?
						QUICK_READ(quick, struct tcp_sock, sock,
							   write_seq) :
						(slot->sent += bytes);
		if (slot->role == SOCKET_SERVER && slot->last_type != type)
			record.payload.behind = has_unread(slot, sock, quick);
		trigger__check(config.triggers.request, cpu->task, slot->request_ns, now);
	} else {
		record.payload.offset = slot->kind == SOCKET_TCP ?
						QUICK_READ(quick, struct tcp_sock, sock,
							   copied_seq) :
						(slot->received += bytes);
		if (slot->last_type != type)
			record.payload.behind = ticks_behind(slot, sock, quick);
		if (slot->last_type != type && slot->role == SOCKET_SERVER)
			slot->request_ns = now;
	}
	if (bytes)
		slot->last_type = type;
	ring__emit(cpu, &record, LOSS_MODE);
	return 0;
}

static __always_inline void net__leave_syscall(const struct pt_regs *regs, __u16 syscall,
					       long result, __u64 now)
{
	const enum socket_use use = socket_use_of(syscall);

	if (!use || use == USE_CLOSE || (result < 0 && use != USE_CONNECT))
		return;
	if (use != USE_SEND && use != USE_READ && use != USE_RECVFROM)
		net__leave_other(syscall, result, now);
	else if (use == USE_SEND ? result > 0 :
				   use == USE_READ || !(regs_fourth_argument(regs, syscall) &
							MSG_TAKES_NOTHING))
		transfer__emit(regs_first_argument(regs, syscall),
			       use == USE_SEND ? EV_SEND : EV_RECEIVE, result, now, true);
}

#endif
