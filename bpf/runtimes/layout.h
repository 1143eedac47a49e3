/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the recorder tells the BPF programs of a process that has a managed runtime. */
#ifndef WEFT_BPF_RUNTIMES_LAYOUT_H
#define WEFT_BPF_RUNTIMES_LAYOUT_H

#include "runtimes/jvm/layout.h"
#include "runtimes/python/layout.h"
#include "runtimes/v8/layout.h"

enum runtime_kind {
	RUNTIME_CPYTHON = 1,
	RUNTIME_HOTSPOT,
	RUNTIME_V8,
};

struct runtime_layout {
	__u64 bias;   /* what the process adds to the addresses of the runtime's binary */
	__u32 binary; /* its number */
	__u8 kind;
	__u8 thread_key; /* written by the programs: see DEFINE_FIND_THREAD() */
	union {
		struct python_layout python;
		struct jvm_layout jvm;
		struct v8_layout v8;
	};
};

#endif
