/* A turn, or busy span, runs from a thread's wakeup out of one idle wait to the start of the next. */
#ifndef WEFT_ANALYSIS_WHY_TURNS_H
#define WEFT_ANALYSIS_WHY_TURNS_H

#include "analysis/why/callbacks.h"
#include "analysis/why/habits.h"
#include "query/waits.h"

enum turn_part {
	PART_WORK,
	PART_FAULTS,
	PART_CPU_WAIT,
	PART_IO,
	PART_IMPOSED,
	PART_STOPPED,
	PART_HELD, /* on a futex or a lock, until another task let it go on */
	PART_SLEEP,
	TURN_PARTS,
};

struct turn {
	uint64_t from_ns, to_ns;
	struct operation idle; /* that it came out of */
	bool whole;	       /* otherwise the thread's life or the range has cut it */
	bool cut_by_range;     /* at either end, and by the life at neither */
	bool has_answered;     /* by a glimpse, and has not slept since */
	uint64_t served_ns;    /* when it last wrote to a client; or 0 */
	uint64_t stuck_ns;     /* in haunts that are known to hold it up */
	bool lock_seen;	       /* the stack or the syscall of one of them names a lock */
	uint64_t doubtful_ns;  /* in sleeps that may have been idle; with a tenth, it is no turn */
	uint64_t paused_ns;    /* at safepoints, by its stacks */
	uint64_t collected_ns; /* of that, at those in which a collection was seen */
	uint64_t ns[TURN_PARTS];
	struct frame_vote callback, innermost; /* of its time in an event loop's callbacks */

	/* Its longest wait. */
	uint64_t wait_ns;
	struct operation wait;
	enum wait_ender ender;
	task_id_t waker; /* or the sender of the packet that woke it */
	char waker_name[TITLE_SIZE];
};

static inline uint64_t turn__ns(const struct turn *turn)
{
	return turn->to_ns - turn->from_ns;
}

static inline bool turn__is_stuck(const struct turn *turn)
{
	return turn->stuck_ns * 2 > turn__ns(turn);
}

static inline bool turn__is_paused(const struct turn *turn)
{
	return turn->paused_ns * 2 > turn__ns(turn);
}

enum turn_part turn__main_part(const struct turn *turn);

typedef int turn_visitor(void *ctx, const struct task *task, const struct habits *habits,
			 const struct turn *turn);

/*
 * Takes a pass up to the range's end, from its start or an earlier time, for the threads in the book.
 * Adds the whole turns to their habits.
 */
int turns__cut(struct replay *replay, uint64_t from_ns, struct habit_book *book,
	       turn_visitor *visit, void *ctx);

#endif
