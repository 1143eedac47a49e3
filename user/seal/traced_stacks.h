/*
 * Lets a task's open calls and its unwound stacks make up for each other, in a capture with probes.
 * Each task is as the model has it just after the events that were copied, or NULL.
 */
#ifndef WEFT_SEAL_TRACED_STACKS_H
#define WEFT_SEAL_TRACED_STACKS_H

#include "base/interner.h"
#include "capture/names.h"
#include "capture/stacks.h"
#include "model/task.h"

typedef VEC(uint32_t) function_list_t;

/* All zeros is one for a capture without probes, which only traced_stacks__clear() takes. */
struct traced_stacks {
	const struct names *names;
	struct stack_table *table;
	struct interner functions; /* by name */
	struct hashmap repairs;	   /* by task */
	struct frame_list frames;
};

/* The names and the table outlive it. */
int traced_stacks__init(struct traced_stacks *traced, const struct names *names,
			struct stack_table *table);
void traced_stacks__clear(struct traced_stacks *traced);

/* Adds the open calls that a stack lacks, if it has ended early or is 0 for none. */
int traced_stacks__complete(struct traced_stacks *traced, const struct task *task, uint32_t *stack);

/* Keeps the callers that a gap has cost the task, if an unwound stack shows them. */
int traced_stacks__learn(struct traced_stacks *traced, const struct task *task,
			 struct ev_stack taken);

/*
 * Hands over those callers, innermost first, if they can be opened after this event. Otherwise the
 * list is empty. The caller frees it.
 */
function_list_t traced_stacks__take_callers(struct traced_stacks *traced, const struct task *task,
					    const struct event *event);

#endif
