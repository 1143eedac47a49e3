/* The names that replay needs and that only the recorded machine knows. */
#ifndef WEFT_CAPTURE_NAMES_H
#define WEFT_CAPTURE_NAMES_H

#include <stdint.h>

#include "base/hashmap.h"

/* Stored in captures: only grows. */
enum name_kind {
	NAME_IRQ = 0,
	NAME_VECTOR = 1,
	NAME_SOFTIRQ = 2,
	NAME_TRAP = 3,
	NAME_SYSCALL = 4, /* by SYSCALL_ID() */
	NAME_DEVICE = 5,  /* by DEVICE_ID() */
	NAME_FILE = 6,	  /* a path, or a kind: pipe, socket:TCP, [eventpoll] */
	NAME_CGROUP = 7,
	NAME_BINARY = 8,    /* the path of a mapped file; the next four go by the same numbers */
	NAME_BUILD_ID = 9,  /* in hex */
	NAME_STAMP = 10,    /* SIZE:MTIME_NS, which tells a file that has no build id */
	NAME_IMAGE = 11,    /* raw captures: all the bytes of the vDSO, in hex */
	NAME_SYMBOLS = 12,  /* sealed captures: where its symbols came from */
	NAME_KERNEL = 13,   /* raw captures: the function around an address in a kernel stack */
	NAME_FUNCTION = 14, /* one number for each function, and each span of static probes */
	NAME_TRIGGER = 15,  /* as the user gave it */
	NAME_PROBE = 16,    /* a static probe: PROVIDER:NAME */
	NAME_CODE = 17, /* raw captures: what a managed frame's key stands for; see code_names.h */
	NAME_RUNTIME = 18,   /* by binary: the managed runtime that it is, with its version */
	NAME_CONTAINER = 19, /* by cgroup: the container that it is part of */
	NAME_KINDS,
};

/* The NAME_FILE of the futexes of CPython's global interpreter lock. */
#define GIL_NAME "GIL"

/* All zeros is an empty set. */
struct names {
	struct hashmap by_kind[NAME_KINDS]; /* number to string */
};

/* Copies the name, and replaces an earlier one. */
int names__set(struct names *names, enum name_kind kind, uint64_t number, const char *name);

void names__forget(struct names *names, enum name_kind kind, uint64_t number);

/* Returns NULL if the number has no name. */
const char *names__find(const struct names *names, enum name_kind kind, uint64_t number);

void names__clear(struct names *names);

#endif
