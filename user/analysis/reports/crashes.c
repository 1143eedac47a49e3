#include "analysis/reports/crashes.h"

#include <signal.h>

static bool is_crash(int signal)
{
	return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
	       signal == SIGABRT || signal == SIGTRAP || signal == SIGSYS;
}

/* All of a process's threads die of the signal. Its leader names it, if that is among them. */
int crash_counter__add_exit(struct crash_counter *counter, const struct event *event,
			    const struct task *task)
{
	struct crashes *crashes = &counter->crashes;

	if (!is_crash(event->exit.signal))
		return 0;
	if (!counter->processes.count)
		*crashes = (struct crashes){ .first = task_label__of(task),
					     .first_ns = event->time,
					     .signal = event->exit.signal };
	else if (!task->thread && task->pid == crashes->first.pid)
		crashes->first = task_label__of(task);
	return hashmap__set_number(&counter->processes, task__process(task), true);
}

struct crashes crash_counter__finish(struct crash_counter *counter)
{
	counter->crashes.count = counter->processes.count;
	hashmap__clear(&counter->processes, NULL);
	return counter->crashes;
}
