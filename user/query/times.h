/* The time that a task or a CPU spent in each state. */
#ifndef WEFT_QUERY_TIMES_H
#define WEFT_QUERY_TIMES_H

#include "base/table.h"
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

/* A light recording has all time on a CPU as running, but for any interrupts. */
static inline struct cell mode_time_cell(const struct capture_info *info,
					 const struct state_times *times, enum state state)
{
	const bool is_interrupt = state == STATE_IRQ || state == STATE_SOFTIRQ;

	return cell__if(!capture_info__is_light(info) ||
				(is_interrupt && info->families & FAMILY_IRQ),
			times->ns[state]);
}

#define ON_CPU_CELLS(info, times)                                                                \
	mode_time_cell(info, times, STATE_USER), mode_time_cell(info, times, STATE_KERNEL),      \
		mode_time_cell(info, times, STATE_TRAP), mode_time_cell(info, times, STATE_IRQ), \
		mode_time_cell(info, times, STATE_SOFTIRQ),                                      \
		cell__number((times)->ns[STATE_RUNNING])

#endif
