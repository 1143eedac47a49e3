/* The stack of open calls, which the core cuts and carries on as tasks come, exec and go. */
#ifndef WEFT_MODEL_FAMILIES_CALLS_H
#define WEFT_MODEL_FAMILIES_CALLS_H

#include "model/family.h"
#include "model/task.h"

#define FIRST_CHECKPOINT_WITH_GOROUTINES 7

enum call_ending {
	CALL_RETURNED,
	CALL_SKIPPED,
	CALL_MISSED, /* it is over, but nothing tells since when */
	CALL_CUT,
	CALL_ONGOING, /* only the range ends */
};

/* Readies the task for a branch, with room for one more call. Returns false on failure. */
bool calls__prepare(struct model *model, struct task *task);
/* These three need a task that has a stack. This one comes before each change of its state. */
void calls__advance(const struct model *model, struct task *task);
/* Takes the call's arguments, even if it fails. */
bool calls__push(struct model *model, struct task *task, struct open_call call);
void calls__close(struct model *model, struct task *task, size_t depth, enum call_ending ending);
void calls__flush(struct model *model, struct task *task, enum call_ending ending);
/* A new process goes on with the calls of its maker, which may be NULL. */
void calls__inherit(struct model *model, struct task *child, const struct task *maker);
void calls__free(struct task *task);

/* A goroutine's calls between two threads. Returns NULL if the task has none open. */
struct thread_stack *calls__put_aside(struct model *model, struct task *task);
void calls__advance_aside(const struct model *model, struct thread_stack *aside,
			  enum call_state state);
/* Both take the stack. The first cuts the task's own calls, and the second leaves them alone. */
void calls__take_up(struct model *model, struct task *task, struct thread_stack *aside,
		    uint64_t goroutine);
void calls__end_aside(struct model *model, struct task *task, struct thread_stack *aside,
		      uint64_t goroutine, enum call_ending ending);

/* The stack may be NULL. */
void thread_stack__delete(struct thread_stack *stack);
void thread_stack__visit(struct codec *codec, struct thread_stack **place);

static inline struct open_call *calls__top(const struct thread_stack *stack)
{
	return &stack->calls.items[stack->calls.count - 1];
}

/* branches.c */
event_handler branches__apply;

/* probe_spans.c */
event_handler probe_spans__apply;

#endif
