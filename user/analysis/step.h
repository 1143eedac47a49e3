/* A stretch of one task's time, with what it was doing or waiting for. */
#ifndef WEFT_ANALYSIS_STEP_H
#define WEFT_ANALYSIS_STEP_H

#include "analysis/labels.h"

enum cause_kind {
	CAUSE_WORK,
	CAUSE_FAULTS,
	CAUSE_INTERRUPTED,
	CAUSE_CPU_WAIT, /* other has the CPU */
	CAUSE_DEVICE,	/* a request is in flight */
	CAUSE_IO_QUEUE, /* a request has yet to be issued */
	CAUSE_TIMER,
	CAUSE_NETWORK,
	CAUSE_INTERRUPT, /* any other ended the wait */
	CAUSE_OUTSIDE,	 /* other ended it, and is not in the capture */
	CAUSE_UNFINISHED,
	CAUSE_UNKNOWN,
	CAUSE_KINDS,
	CAUSE_TASK, /* other ended it, so a path goes on there: never in one */
};

const char *cause_kind__name(enum cause_kind kind);

struct step {
	uint64_t start_ns;
	uint64_t end_ns;
	struct ev_subject subject;
	uint32_t stack; /* of a wait, or a sample taken in the same span; or 0 */
	task_id_t other;
	uint32_t device;
	uint16_t syscall; /* or SYSCALL_NONE */
	uint16_t number;  /* of the interrupt that ended a wait */
	uint8_t context;  /* enum context of that */
	uint8_t state;	  /* enum state */
	uint8_t cause;	  /* enum cause_kind */
	bool continued;	  /* from before the part of the capture that it was taken from */
	bool inferred;
	bool sampled; /* the sample was taken within the step itself */
};

/* The one that it is in, or SYSCALL_NONE. */
static inline uint16_t task__syscall(const struct task *task)
{
	return task__in_syscall(task) ? (uint16_t)task->modes[0].number : SYSCALL_NONE;
}

static inline uint64_t step__ns(const struct step *step)
{
	return step->end_ns - step->start_ns;
}

static inline bool step__waits(const struct step *step)
{
	return state__is_wait(step->state);
}

static inline struct call step__call(const struct step *step)
{
	return (struct call){ step->syscall, step->subject };
}

#endif
