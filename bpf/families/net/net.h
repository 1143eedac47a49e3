/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Sockets are watched from the syscalls, which cost no further tracepoint and are alike on every
 * kernel. Kernel objects are passed as addresses, so that the verifier goes through each function
 * once.
 */
#ifndef WEFT_BPF_FAMILIES_NET_NET_H
#define WEFT_BPF_FAMILIES_NET_NET_H

#include "arch.h"
#include "core/names.h"

/* socket.bpf.c: what a socket is. */

struct socket_slot {
	__u64 request_ns; /* when the server began to read its request; only for triggers */
	__u64 sock;	  /* its address */
	__u32 socket;
	__u32 process;	      /* that it was last described for */
	__u32 sent, received; /* of a Unix socket */
	__u32 endpoint;	      /* once it has been named */
	__u8 kind;	      /* SOCKET_OTHER for one that is not watched */
	__u8 role;
	__u8 serial;
	__u8 last_type; /* of its transfers */
};

/*
 * By the low bits of the inode's number, which is cheaper than a hash. A socket that has lost its
 * slot is only described again.
 */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1); /* the recorder sets it */
	__type(key, __u32);
	__type(value, struct socket_slot);
} socket_slots __weak SEC(".maps");

static __always_inline __u32 socket_slot_count(void)
{
	return is_light() ? LIGHT_SOCKET_SLOTS : SOCKET_SLOTS;
}

static __always_inline struct socket_slot *socket__slot(__u32 socket)
{
	return bpf_map_lookup_elem(&socket_slots, &(__u32){ socket & (socket_slot_count() - 1) });
}

/* The inode of a file, if that is a socket; or NULL. */
static __always_inline const struct inode *socket__inode(const struct file *file)
{
	const struct inode *inode = file ? QUICK_READ(file, f_inode) : NULL;

	return inode && (QUICK_READ(inode, i_mode) & S_IFMT) == S_IFSOCK ? inode : NULL;
}

static __always_inline const struct sock *socket__sock(const struct inode *inode)
{
	const struct socket_alloc *both = container_of(inode, struct socket_alloc, vfs_inode);

	return BPF_CORE_READ(both, socket.sk);
}

/* 0 for one that no descriptor has. */
static __always_inline __u32 socket__number(const struct sock *sock)
{
	const struct socket_alloc *both = (const void *)BPF_CORE_READ(sock, sk_socket);

	return both ? BPF_CORE_READ(both, vfs_inode.i_ino) : 0;
}

/* Gives the socket its slot, for the current task's process, and sends an EV_SOCKET. */
int socket__describe(__u64 address, __u32 socket, __u64 now);

/* The number of the name of its server's address, or 0 if it is no such socket. */
__u32 socket__endpoint(__u64 inode_address);

/* net.bpf.c: what is done with it. All are for a target. */

/* MSG_OOB, MSG_PEEK and MSG_ERRQUEUE, with which a receive leaves the stream as it is. */
#define MSG_TAKES_NOTHING 0x2003

int net__enter_close(__u64 now);
int net__transfer(__u32 fd, __u32 type, __u32 bytes, __u64 now);
int net__leave_other(__u32 syscall, __s64 result, __u64 now);

static __always_inline bool names_endpoints(void)
{
	return records(FAMILY_NET | FAMILY_LIGHT);
}

static __always_inline enum socket_use socket_use_of(__u16 syscall)
{
	return records(FAMILY_NET) ? syscall_traits(syscall) >> SOCKET_USE_SHIFT : USE_NONE;
}

static __always_inline void net__leave_syscall(const struct pt_regs *regs, __u16 syscall,
					       long result, __u64 now)
{
	const enum socket_use use = socket_use_of(syscall);

	if (!use || use == USE_CLOSE || (result < 0 && use != USE_CONNECT))
		return;
	if (use != USE_SEND && use != USE_READ && use != USE_RECVFROM)
		net__leave_other(syscall, result, now);
	else if (use == USE_SEND ?
			 result > 0 :
			 use == USE_READ || !(regs_argument(regs, syscall, 3) & MSG_TAKES_NOTHING))
		net__transfer(regs_argument(regs, syscall, 0),
			      use == USE_SEND ? EV_SEND : EV_RECEIVE, result, now);
}

#endif
