/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Connections over TCP and Unix stream sockets. Part of wire.h. A socket is known by the number of
 * its inode. All but EV_RETRANSMIT come within the syscall that did it.
 */
#ifndef WEFT_BPF_FAMILIES_NET_EVENTS_H
#define WEFT_BPF_FAMILIES_NET_EVENTS_H

#include <linux/types.h>

#define ADDRESS_SIZE 64

enum socket_kind {
	SOCKET_OTHER = 0,
	SOCKET_TCP = 1,
	SOCKET_UNIX = 2,
};

enum socket_role {
	SOCKET_SERVER = 0, /* it came from accept() */
	SOCKET_CLIENT = 1,
};

/*
 * Comes before a process's first use of the socket, and may come again. Text: the local address and
 * the peer's. That of a Unix client is empty.
 */
struct ev_socket {
	__u32 socket;
	__u32 peer;    /* the other end of a Unix socket, if it has an inode; or 0 */
	__u32 network; /* tells the network namespaces apart */
	__u8 kind;     /* enum socket_kind */
	__u8 role;     /* enum socket_role */
};

/* EV_SEND and EV_RECEIVE. A receive of 0 bytes is the end of the stream. */
struct ev_transfer {
	__u32 socket;
	__u32 bytes;
	__u32 offset; /* after them: TCP's sequence number, or the Unix bytes seen so far */
	/*
	 * The first receive after a send: the ticks for which its last packet had lain there.
	 * A server's first send after a receive: not 0 if more had arrived meanwhile.
	 */
	__u16 behind;
	__u8 serial; /* counts a socket's transfers and its close, so that a loss shows */
};

/* EV_CONNECT, and EV_RETRANSMIT, which has no task. */
struct ev_socket_use {
	__u32 socket;
};

struct ev_close {
	__u32 socket;
	__u8 serial;
};

struct ev_accept {
	__u32 socket;
	__u32 listener;
	__u32 backlog; /* the connections that still wait */
	__u32 limit;
	__u32 drops;  /* of the listener, since it was made */
	__u16 behind; /* as for a receive */
};

#endif
