/* A stretch of one task's time, with what it was doing or waiting for. */
#ifndef WEFT_ANALYSIS_WHY_STEP_H
#define WEFT_ANALYSIS_WHY_STEP_H

#include "query/cause_kind.h"
#include "query/labels.h"

/* Why a wait is put down to a task that was not seen to end it, or to end all of it. */
enum inference {
	INFERRED_NOT,
	INFERRED_FROM_SEND,
	INFERRED_FROM_RETRIES,
	INFERRED_FROM_CHILD,
	INFERRED_FROM_FILE_LOCK,
	INFERRED_FROM_HANDOVER,
	INFERRED_FROM_ORDER,
	INFERENCES,
};

struct step {
	uint64_t start_ns;
	uint64_t end_ns;
	struct resource subject;
	struct restraint restraint; /* only on a path */
	uint32_t stack;		    /* of a wait, or a sample taken in the same span; or 0 */
	task_id_t other;
	uint32_t waker_stack; /* that of the other, as it ended the wait; or 0 */
	uint32_t device;
	uint16_t syscall; /* or SYSCALL_NONE */
	uint16_t number;  /* of the interrupt that ended a wait; or of the CPU, if queued */
	uint8_t context;  /* enum context of that */
	uint8_t state;	  /* enum state */
	uint8_t cause;	  /* enum cause_kind */
	bool continued;	  /* from before the part of the capture that it was taken from */
	uint8_t inferred; /* enum inference */
	bool queued;	  /* the timeline has yet to be asked who had the CPU */
	bool sampled;	  /* the sample was taken within the step itself */
};

static inline uint64_t step__ns(const struct step *step)
{
	return step->end_ns - step->start_ns;
}

static inline bool step__waits(const struct step *step)
{
	return state__is_wait(step->state);
}

static inline bool step__runs(const struct step *step)
{
	return step->state <= STATE_RUNNING;
}

static inline struct operation step__operation(const struct step *step)
{
	return (struct operation){ step->syscall, step->subject };
}

#endif
