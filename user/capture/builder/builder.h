/* Makes a raw capture of another tool's branches: numbers its threads and functions. */
#ifndef WEFT_CAPTURE_BUILDER_BUILDER_H
#define WEFT_CAPTURE_BUILDER_BUILDER_H

#include "base/slice.h"
#include "capture/files/file.h"
#include "wire.h"

#define TRACE_ID_UNKNOWN UINT32_MAX

struct trace;

/* In all of these, a text that is not known is empty. */
struct trace_thread {
	struct slice name;
	uint32_t pid;
	uint32_t tid; /* 0 is the CPU's idle task */
	uint16_t cpu; /* below CPUS_MAX, or CPU_NONE */
};

struct trace_place {
	uint64_t address;
	struct slice symbol;
	struct slice binary;
	uint64_t offset; /* in the symbol */
	bool has_offset;
};

struct trace_branch {
	struct trace_thread thread;
	uint64_t time_ns;
	bool has_time; /* without one, it comes a nanosecond after the latest branch */
	bool ends_trace;
	enum branch_kind kind;
	struct trace_place from, to;
};

struct trace_totals {
	uint64_t branches;
	uint64_t threads;
	uint64_t timeless;
	uint64_t raised; /* were earlier than their thread's last branch, and took its time */
};

/* The file stays the caller's. The source says where the trace is from, and must outlive it. */
int trace__new(const struct new_file *file, const char *source, struct trace **trace);
void trace__delete(struct trace *trace);

/* A thread's branches come in the order in which it took them. Threads may come in any order. */
int trace__add_branch(struct trace *trace, const struct trace_branch *branch);

/*
 * The thread's branches are missing after its last one. For NULL, that may be true of any thread.
 */
int trace__add_gap(struct trace *trace, const struct trace_thread *id);

int trace__finish(struct trace *trace);
const struct trace_totals *trace__totals(const struct trace *trace);

#endif
