/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The payloads of a static probe's event, and of those of Go's scheduler. A part of wire.h. */
#ifndef WEFT_BPF_FAMILIES_CALLS_EVENTS_H
#define WEFT_BPF_FAMILIES_CALLS_EVENTS_H

#include <linux/types.h>

enum probe_kind {
	PROBE_INSTANT = 0,
	PROBE_BEGIN = 1,
	PROBE_END = 2,
	/* Begins a span that may lie within another of its name in the same frame. */
	PROBE_ENTRY = 3,
	PROBE_OPEN = 4, /* no hit: the span was open before a flight capture began */
};

/* The task has passed a static probe. Text: each argument that was asked for. */
struct ev_probe {
	__u64 sp;
	__u32 probe;   /* a number among the capture's names of probes */
	__u32 span;    /* a number among its names of functions; 0 for an instant */
	__u8 kind;     /* enum probe_kind */
	__u8 args_cut; /* a string was too long, and ends in "..." */
};

enum goroutine_step {
	GOROUTINE_RUN = 0, /* the task takes it up, and lets go of any other */
	GOROUTINE_PARK = 1,
	GOROUTINE_READY = 2, /* the task ends its wait. The network's poller does that unseen. */
	GOROUTINE_EXIT = 3,
	GOROUTINE_RUNNING = 4, /* no step: the task had it before a flight capture began */
};

struct ev_goroutine {
	__u64 id;    /* as Go numbers them in a process */
	__u64 waker; /* GOROUTINE_READY: the goroutine that does it; 0 for the runtime */
	__u8 step;   /* enum goroutine_step */
};

#endif
