/* An interval of activity as tables. The caller begins and ends each, so that one can span many. */
#ifndef WEFT_ANALYSIS_LIVE_ACTIVITY_ROWS_H
#define WEFT_ANALYSIS_LIVE_ACTIVITY_ROWS_H

#include "analysis/live/activity.h"

enum activity_order {
	ORDER_CPU,
	ORDER_RUNNABLE,
	ORDER_BLOCKED,
	ORDER_SLEEP,
	ORDER_IRQ,
	ORDER_FAULT,
	ORDER_WORST,
	ORDER_TID,
	ORDER_COMM,
	ORDERS,
};

const char *activity_order__name(enum activity_order order);

/* It borrows all that it points at. */
struct activity_view {
	const struct capture_info *info;
	const struct names *names;
	const struct interval *interval;
	enum activity_order order;
	const char *filter; /* a part of a name, a pid or a tid; empty for all threads */
};

typedef VEC(const struct thread_activity *) thread_choice_t;

/* Replaces the choice with the threads that pass the filter, in order. */
int activity_view__choose(const struct activity_view *view, thread_choice_t *choice);

/* The last of them says in words what the tie is to. */
#define TIE_COLUMNS 6

extern const struct table activity_threads, activity_cpus, activity_ties;

int activity_view__thread_row(const struct activity_view *view,
			      const struct thread_activity *thread, struct sink *sink);
int activity_view__cpu_row(const struct activity_view *view, size_t cpu, struct sink *sink);
int activity_view__tie_row(const struct activity_view *view, const struct tie *tie,
			   struct sink *sink);

/* Appends a line's worth, without its end: when it was, how many threads, and what was lost. */
void activity_view__sum_up(const struct activity_view *view, struct strbuf *out);

#endif
