/*
 * A wait in pieces: timed sleeps that expire and are tried again, with almost no work between. A
 * thread may retry one call, look for a child that has ended, or try a file's lock.
 */
#ifndef WEFT_ANALYSIS_WHY_PIECES_H
#define WEFT_ANALYSIS_WHY_PIECES_H

#include "analysis/why/step.h"
#include "base/util.h"
#include "model/model.h"
#include "query/syscall_roles.h"

/* Almost no work: what an interpreter needs to try again. */
#define PIECE_SLACK_NS (300 * NSEC_PER_USEC)

struct pieces {
	uint64_t start_ns, end_ns;
	uint64_t last_ns; /* where the last piece begins, with the gap before it */
	uint32_t count;
	enum inference kind;	    /* INFERRED_NOT for none */
	struct operation operation; /* of the pieces; of the attempts, for a file's lock */
	uint32_t sp;
	bool began;	  /* the start of the first was seen */
	bool interrupted; /* a signal has ended one of them */
	task_id_t holder; /* that handed the lock over, or is about to */
};

/* Follows one thread. All zeros is one that has done nothing yet. */
struct piecer {
	struct pieces open, done;
	struct pieces handed; /* the last wait that ended in a hand-over */
	enum inference tried; /* what has failed since its last sleep */
	uint32_t tried_with;  /* the syscall */
	uint64_t rested_ns;   /* the end of its last sleep that was more than a moment */
	uint64_t slack_ns;    /* how much more it may run before its next piece */
	bool asked;	      /* it has received something, and sent nothing since */
	bool sends;	      /* so its writes are no answers */
	bool interrupted;     /* nor are they if a signal has ended its last piece */
};

/*
 * Each returns a wait that has just proved to be over, or NULL. It is valid until the next call.
 * Retries count only if something other than time has ended the last, which is then the span.
 */
const struct pieces *piecer__add_span(struct piecer *piecer, struct syscall_roles *roles,
				      const struct task *task, const struct span *span);
const struct pieces *piecer__add_call(struct piecer *piecer, enum syscall_role role,
				      const struct mode_span *call);
const struct pieces *piecer__finish(struct piecer *piecer);

/* For a wait that has expired: see handovers.h. Returns NULL if it has been given already. */
const struct pieces *piecer__hand_over(struct piecer *piecer, const struct pieces *expired,
				       task_id_t holder);

#endif
