/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The frames of a managed runtime: one that interprets or compiles a program as it runs. A stack
 * has only a key for each. The first time that a key comes up, a sighting tells the recorder where
 * in the process its name can be read.
 */
#ifndef WEFT_BPF_RUNTIMES_RECORDS_H
#define WEFT_BPF_RUNTIMES_RECORDS_H

#include <linux/types.h>

#define MANAGED_FRAMES_MAX 512
#define MANAGED_BYTES_MAX  (MANAGED_FRAMES_MAX * sizeof(struct managed_frame))

/* Among a stack's user frames, a key has a tag that no address has. */
#define CODE_KEY_BITS	       60
#define CODE_KEY(hash)	       ((__u64)(hash) >> (64 - CODE_KEY_BITS) | 2ULL << CODE_KEY_BITS)
#define FRAME_IS_MANAGED(word) ((word) >> CODE_KEY_BITS == 2)

/* What stands in place of a key where an entry is no frame. Stored in raw captures. */
enum managed_mark {
	MARK_HOST = 0,	    /* it only gives its sp to the frames before it */
	MARK_EXIT = 1,	    /* generated code was called with the frame record that lies at sp */
	MARK_CALLER = 2,    /* the frames count only if a native frame begins exactly at sp */
	MARK_EVALUATOR = 3, /* a function that begins at sp runs each frame. Add its size. */
};

/* After a MARK_EVALUATOR: an exception is being thrown through the frame, or else it is traced. */
#define SP_MAY_BE_SUSPENDED 1

/* They come innermost first. */
struct managed_frame {
	__u64 key; /* or a managed_mark */
	__u64 sp;  /* an address within the native frame that runs it; 0 for the next one's */
};

/*
 * A place in a piece of code. An address may be used again, so the checks must tell the code from
 * any other that has been or will be there. Only the runtime's own two halves know what they mean.
 */
struct code_place {
	__u64 address;
	__u64 place;
	__u64 checks[4];
};

/* No event. Text: excerpts of the process's memory, each padded to 8 bytes. */
#define WIRE_SIGHTING	   0xfffc
#define EXCERPT_BYTES_MAX  8192
#define SIGHTING_BYTES_MAX 16384 /* of all its excerpts */

struct wire_sighting {
	__u64 key;
	__u64 bias; /* these two as in the layout */
	__u64 binary;
	__u32 pid, tid;
	struct code_place code;
};

struct wire_excerpt {
	__u64 address;
	__u64 size;
};

/* Follows the payload of an EV_MAP in the ring, and is not stored. */
struct wire_mapper {
	__u64 space; /* the key of its layout */
	__u32 tid;
	__u32 wanted; /* the file may be a runtime's; if not, the others are 0 */
};

#endif
