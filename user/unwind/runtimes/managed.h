/*
 * The recorder's half of a managed runtime. It tells the BPF programs, in bpf/runtimes/, how the
 * process is laid out, and names the code that they have sighted. Each is a folder here, and a line
 * in managed.c. Nothing that is read from a binary or a process is trusted.
 */
#ifndef WEFT_UNWIND_RUNTIMES_MANAGED_H
#define WEFT_UNWIND_RUNTIMES_MANAGED_H

#include "capture/code_names.h"
#include "runtimes/layout.h"
#include "symbols/binary.h"
#include "unwind/runtimes/memory.h"

#define RUNTIME_VERSION_SIZE 32

/* One build of a runtime. */
struct runtime_build {
	const struct managed_runtime *runtime;
	char version[RUNTIME_VERSION_SIZE];
	void *facts; /* the runtime's own: one block, for free() */
};

struct managed_runtime {
	const char *name;
	const char *versions; /* that are known, for people */
	/* It does without the cache for the checks that must see the process as it is by then. */
	bool reads_through_cache;

	/*
	 * Fills in the version and the facts. Returns -ENOENT if the binary is something else, and
	 * -ENOTSUP, with the version as far as it can tell, if it does not know that.
	 */
	int (*recognize)(struct binary *binary, struct runtime_build *build);

	/*
	 * Fills in the kind and its own part of the layout; the bias is there. Returns -EAGAIN, to be
	 * asked again soon, if the process has not got that far; -ENOENT if the mapping is only a
	 * copy of a part of the binary; or -ENOTSUP, as above.
	 */
	int (*lay_out)(struct runtime_build *build, struct process_memory *memory,
		       struct runtime_layout *layout);

	/* Appends with code_name__add(). Returns false if the code is not, or no longer, there. */
	bool (*describe)(const struct runtime_build *build, struct process_memory *memory,
			 const struct wire_sighting *sighting, struct strbuf *name);

	/*
	 * Whether a function of its binary that managed code has called is worth showing, as a library
	 * that is linked into it may be. NULL if none is.
	 */
	bool (*shows)(const char *function);
	/* The same for one that has gone on to call managed code. */
	bool (*shows_between)(const char *function);
};

/* Returns as recognize does, for whichever runtime it is. */
int runtime_build__recognize(struct runtime_build *build, struct binary *binary);

/* The one whose name a capture's NAME_RUNTIME begins with, or NULL. */
const struct managed_runtime *managed_runtime__named(const char *name);

#endif
