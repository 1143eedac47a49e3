/* The changes that one pass of the model gives: of states, threads, syscalls and processes. */
#include <errno.h>

#include "analysis/diff/collect.h"
#include "analysis/reports/range_requests.h"
#include "analysis/reports/threads.h"

#define MODE_FAMILIES (FAMILY_SYSCALL | FAMILY_TRAP | FAMILY_IRQ)

struct pass {
	const struct adder *adder;
	struct replay *replay;
	struct hashmap syscalls;  /* amounts by number */
	struct hashmap processes; /* amounts by the address of a command's key */
	struct amount nameless;	  /* takes what belongs to no command */
	bool saw_transfer;
};

/* Faults and interrupts that were not recorded hide in user and kernel time. */
static uint64_t families_of_state(const struct comparison *comparison, enum state state)
{
	uint64_t recorded = 0;

	if (state == STATE_IRQ || state == STATE_SOFTIRQ)
		return FAMILY_SCHED | FAMILY_IRQ;
	if (state != STATE_USER && state != STATE_KERNEL)
		return state == STATE_TRAP ? FAMILY_SCHED | FAMILY_TRAP : FAMILY_SCHED;
	vec__for_each(&comparison->runs, run)
		recorded |= run->replay->info->families;
	return FAMILY_SCHED | FAMILY_SYSCALL | (recorded & MODE_FAMILIES);
}

static int add_thread(const struct adder *adder, const struct thread_row *row)
{
	const uint64_t on_cpu_ns = state_times__on_cpu(&row->times);
	int err = 0;

	adder->run->cpu_ns += on_cpu_ns;
	adder->run->unknown_ns += row->times.ns[STATE_UNKNOWN];

	/* "running" is only what a capture without syscalls calls its time on a CPU. */
	for (enum state state = 0; !err && state < STATES; state++) {
		const bool sum = state == STATE_RUNNING;
		const uint64_t ns = sum ? on_cpu_ns : row->times.ns[state];
		const struct amount amount = { ns, .sleep_ns = state == STATE_SLEEP ? ns : 0 };
		struct change about = { CHANGE_STATE, sum ? ON_CPU_NAME : state__name(state),
					.families = families_of_state(adder->comparison, state),
					.has_waits = state > STATE_RUNNING };

		err = adder__add(adder, &about, amount);
		if (!err && state >= STATE_RUNNING) {
			about.kind = CHANGE_THREAD;
			about.comm = task_label__shown(&row->label);
			err = adder__add(adder, &about, amount);
		}
	}
	return err;
}

/* That of what the task's process ran at a time. NULL is out of memory. */
static struct amount *process_amount(struct pass *pass, const struct task *task, uint64_t time_ns)
{
	const struct command_name *name = command_names__find(pass->adder->comparison->commands,
							      adder__number(pass->adder), task->id,
							      time_ns);

	if (!name)
		return &pass->nameless;
	return hashmap__obtain(&pass->processes, (uintptr_t)name->key, sizeof(struct amount));
}

/*
 * A step of a command may be slow without computing: it sleeps, or waits for a disk or a server.
 * That is its own time too. But a wait that another recorded thread ends is that one's time, as
 * when a parent waits for its child. And where weft has attached, what waits is mostly idle, as are
 * a process's further threads.
 */
static bool is_own_wait(const struct pass *pass, const struct task *task, const struct span *span)
{
	const struct task *waker;

	if (!pass->adder->comparison->has_commands || task->thread || !span->waker ||
	    span->state == STATE_STOPPED)
		return false;
	waker = model__task(pass->replay->model, span__woken_by(span));
	return !waker || waker->scope == SCOPE_NON_TARGET || waker->kthread;
}

static int on_span(void *ctx, const struct task *task, const struct span *span)
{
	const uint64_t ns = span->end_ns - span->start_ns;
	struct pass *pass = ctx;
	struct amount *amount;

	if (!replay__selects(pass->replay, task->id))
		return 0;
	amount = process_amount(pass, task, span->end_ns);
	if (!amount)
		return -ENOMEM;
	if (span->state == STATE_UNKNOWN)
		amount->unknown_ns += ns;
	else if (span->state <= STATE_RUNNING || is_own_wait(pass, task, span))
		amount->ns += ns;

	if (span->state != STATE_SLEEP || !task__in_syscall(task))
		return 0;
	amount = hashmap__obtain(&pass->syscalls, task__syscall(task), sizeof(*amount));
	if (!amount)
		return -ENOMEM;
	amount->sleep_ns += ns;
	return 0;
}

static int on_mode(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct pass *pass = ctx;
	struct amount *amount;

	if (span->kind != MODE_SYSCALL || !replay__selects(pass->replay, task->id))
		return 0;
	amount = hashmap__obtain(&pass->syscalls, span->number, sizeof(*amount));
	if (!amount)
		return -ENOMEM;
	amount->ns += span->end_ns - span->start_ns;
	amount->count += span->began;
	return 0;
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	struct pass *pass = ctx;
	struct amount *amount;

	pass->saw_transfer |= event__is_transfer(event);
	if (event->type != EV_EXEC || !task || !replay__selects(pass->replay, task->id))
		return 0;
	amount = process_amount(pass, task, event->time + 1);
	if (!amount)
		return -ENOMEM;
	amount->count++;
	return 0;
}

static int add_syscalls(const struct pass *pass)
{
	struct change about = { CHANGE_SYSCALL, .families = FAMILY_SYSCALL };
	struct short_text spare;

	hashmap__for_each(&pass->syscalls, entry) {
		about.name = number_label(pass->replay->names, NAME_SYSCALL, entry->key, &spare);
		if (adder__add(pass->adder, &about, *(struct amount *)entry->value))
			return -ENOMEM;
	}
	return 0;
}

static int add_processes(const struct pass *pass)
{
	struct change about = { CHANGE_PROCESS, .families = FAMILY_SCHED,
				.has_waits = pass->adder->comparison->has_commands };

	hashmap__for_each(&pass->processes, entry) {
		about.name = (const char *)(uintptr_t)entry->key;
		if (adder__add(pass->adder, &about, *(struct amount *)entry->value))
			return -ENOMEM;
	}
	return 0;
}

int add_times(const struct adder *adder, bool *saw_transfer)
{
	static const struct model_observer observer = { .event = on_event,
							.task_span = on_span,
							.mode_span = on_mode };
	struct pass pass = { adder, adder->run->replay };
	struct thread_list threads = { .by_program = true };
	int err = thread_list__collect_beside(&threads, pass.replay,
					      &(struct watcher){ &observer, &pass });

	vec__for_each(&threads.rows, row) {
		if (!err)
			err = add_thread(adder, row);
	}
	if (!err)
		err = add_syscalls(&pass);
	if (!err)
		err = add_processes(&pass);
	*saw_transfer = pass.saw_transfer;
	hashmap__clear(&pass.syscalls, free);
	hashmap__clear(&pass.processes, free);
	thread_list__clear(&threads);
	return err;
}
