/* The time that a task or a CPU spent in each state. */
#ifndef WEFT_ANALYSIS_TIMES_H
#define WEFT_ANALYSIS_TIMES_H

#include "model/model.h"

struct state_times {
	uint64_t ns[STATES];
};

static inline void state_times__add(struct state_times *times, const struct span *span)
{
	times->ns[span->state] += span->end_ns - span->start_ns;
}

static inline uint64_t state_times__total(const struct state_times *times)
{
	uint64_t total = 0;

	for (enum state state = 0; state < STATES; state++)
		total += times->ns[state];
	return total;
}

static inline uint64_t state_times__on_cpu(const struct state_times *times)
{
	return times->ns[STATE_USER] + times->ns[STATE_KERNEL] + times->ns[STATE_TRAP] +
	       times->ns[STATE_IRQ] + times->ns[STATE_SOFTIRQ] + times->ns[STATE_RUNNING];
}

#define STATE_COLUMN(name, title)                                \
	{                                                        \
		name "_ns", title, VALUE_DURATION, COLUMN_SPARSE \
	}

/* The states that tasks and CPUs share. */
#define ON_CPU_COLUMNS                                                    \
	STATE_COLUMN("user", "USER"), STATE_COLUMN("kernel", "KERNEL"),   \
		STATE_COLUMN("trap", "TRAP"), STATE_COLUMN("irq", "IRQ"), \
		STATE_COLUMN("softirq", "SOFTIRQ"), STATE_COLUMN("running", "RUNNING")
#define ON_CPU_CELLS(times)                                                                  \
	cell__number((times)->ns[STATE_USER]), cell__number((times)->ns[STATE_KERNEL]),      \
		cell__number((times)->ns[STATE_TRAP]), cell__number((times)->ns[STATE_IRQ]), \
		cell__number((times)->ns[STATE_SOFTIRQ]), cell__number((times)->ns[STATE_RUNNING])

#endif
