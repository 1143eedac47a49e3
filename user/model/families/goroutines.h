/* The goroutines that Go's scheduler was seen to handle. Only the model writes to these. */
#ifndef WEFT_MODEL_FAMILIES_GOROUTINES_H
#define WEFT_MODEL_FAMILIES_GOROUTINES_H

#include "base/hashmap.h"
#include "model/families/thread_stack.h"
#include "wire.h"

enum goroutine_state {
	GO_UNKNOWN,
	GO_RUNNING, /* it has a thread, which may be in a syscall or wait for a CPU */
	GO_RUNNABLE,
	GO_PARKED,
	GO_STATES,
};

struct goroutine {
	uint64_t id;
	task_id_t process;
	task_id_t thread; /* that has it, or was the last to have it or to wake it */
	enum goroutine_state state;
	uint32_t stack; /* where it has parked, until it runs again; or 0 */
	uint64_t since_ns;
	struct thread_stack *calls; /* those that are open, while it has no thread; or NULL */
};

/* A stretch of a goroutine's time in one state, clipped to the model's range. */
struct goroutine_span {
	uint64_t start_ns, end_ns;
	bool began; /* within the range */
	bool ended; /* that was seen */

	/* Only for a wait. */
	uint64_t waker;	      /* the goroutine that ended it; or 0 */
	uint32_t waker_stack; /* or 0 */
};

struct go_process {
	struct hashmap goroutines; /* by id */
};

struct goroutines_state {
	struct hashmap processes; /* by serial */
	struct hashmap running;	  /* derived: the goroutine of each thread */
};

struct model;
struct task;

/* The task execs or exits. If it leads its process, that is the end of all the goroutines. */
void goroutines__leave(struct model *model, struct task *task);

#endif
