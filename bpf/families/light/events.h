/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The records that a light recording has in the place of syscalls. Part of wire.h. */
#ifndef WEFT_BPF_FAMILIES_LIGHT_EVENTS_H
#define WEFT_BPF_FAMILIES_LIGHT_EVENTS_H

enum glimpse_kind {
	GLIMPSE_NONE = 0,
	GLIMPSE_RECEIVED = 1,	  /* from a socket; of several in a row, only the first is told */
	GLIMPSE_SENT = 2,	  /* likewise */
	GLIMPSE_READ = 3,	  /* from anything else, since its last switch, sample or socket */
	GLIMPSE_WROTE = 4,	  /* likewise */
	GLIMPSE_SOUGHT_CHILD = 5, /* a wait for one that may not block, whatever it has found */
	GLIMPSE_LOCK_REFUSED = 6, /* of a file */
	GLIMPSE_LOCK_CHANGED = 7,
	GLIMPSE_LOOPBACK = 8, /* the softirq that it is in receives its own packet */
	GLIMPSE_WAITED = 9,   /* no event: the model's word for a syscall that was seen to block */
	GLIMPSE_KINDS,
};

/* The task has done something in a syscall. When that began and ended is not known. */
struct ev_glimpse {
	__u16 syscall; /* or SYSCALL_NONE */
	__u8 kind;     /* enum glimpse_kind */
};

#endif
