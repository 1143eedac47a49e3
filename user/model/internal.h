/*
 * What the parts of the model share. A handler changes what is known of a task, and then has
 * spans.c work out its state. A failure is kept in the model, and ends the replay after the event.
 */
#ifndef WEFT_MODEL_INTERNAL_H
#define WEFT_MODEL_INTERNAL_H

#include "base/hashmap.h"
#include "base/util.h"
#include "model/families/calls.h"
#include "model/family.h"
#include "model/model.h"
#include "model/timeslices.h"

/* Far longer than events that belong together can be apart, or than a state dump takes. */
#define GRACE_NS NSEC_PER_SEC

/* Events of these classes may be missing before these times. */
struct loss_ends {
	uint64_t sched_ns;
	uint64_t mode_ns;
};

/* A task in a run queue, whose holders have been reported up to a time. */
struct waiter {
	struct task *task;
	uint64_t since_ns;
	size_t first_timeslice; /* that has ended since */
};

struct run_queue {
	VEC(struct waiter) waiters;
	struct timeslices timeslices;
	uint64_t since_ns; /* when the last timeslice ended, or the first waiter came */
};

struct cpu {
	/* NULL if not known. A task is SCHED_ON_CPU exactly while it is some CPU's current. */
	struct task *current;
	enum state state;
	bool began;
	uint64_t since_ns;
	struct loss_ends loss;
	uint64_t raised_ns[SOFTIRQS]; /* when each softirq that has yet to run was raised; or 0 */
	struct task idle;
	struct run_queue queue; /* derived: see holders__start() */
};

struct listener {
	const struct model_observer *observer;
	void *ctx;
};

/* The members of struct model_observer that are functions. */
#define MODEL_CALLBACKS(CALLBACK) \
	CALLBACK(event)           \
	CALLBACK(task_span)       \
	CALLBACK(cpu_span)        \
	CALLBACK(mode_span)       \
	CALLBACK(glimpse)         \
	CALLBACK(disk_span)       \
	CALLBACK(restraint_span)  \
	CALLBACK(timeslice)       \
	CALLBACK(queued)          \
	CALLBACK(call_opened)     \
	CALLBACK(call_span)       \
	CALLBACK(calls_suspended) \
	CALLBACK(goroutine_span)  \
	CALLBACK(program_done)    \
	CALLBACK(task_done)

#define CALLBACK_LISTENERS(name) VEC(struct listener) name;
#define FAMILY_STATE(name)	 struct name##_state *name;

struct model {
	const struct capture_info *info;
	const struct arch *arch;
	uint64_t from_ns;
	uint64_t to_ns;
	uint64_t now_ns;
	int err;

	struct cpu *cpus;
	unsigned int cpu_count;
	struct hashmap tasks;	  /* by serial; owns them */
	struct hashmap processes; /* by group: the newest process of each */
	bool forgets_names;
	bool keeps_queues; /* derived: see holders__start() */
	bool keeps_holds;  /* an observer wants them */

	struct loss_ends loss;		      /* on any CPU */
	uint64_t lost_until_ns[LOSS_CLASSES]; /* of lifecycle, and of the families */
	uint64_t lost;
	uint32_t loss_classes; /* a bit for each that has touched the range */
	uint64_t dump_ns;      /* of the last state dump */
	uint64_t sweep_ns;     /* when to look for overdue tasks next */

	MODEL_FAMILIES(FAMILY_STATE)
	event_handler *handlers[EV_TYPES];

	/* For each callback, the observers that have it. */
	struct {
		MODEL_CALLBACKS(CALLBACK_LISTENERS)
	} listeners;
};

#define model__notify(model, callback, ...)                                                  \
	do {                                                                                 \
		const struct listener *to = (model)->listeners.callback.items;               \
                                                                                             \
		for (size_t left = (model)->listeners.callback.count; left && !(model)->err; \
		     left--, to++)                                                           \
			model__check(model, to->observer->callback(to->ctx, __VA_ARGS__));   \
	} while (0)

static inline void model__check(struct model *model, int err)
{
	if (__builtin_expect(err < 0, 0) && !model->err)
		model->err = err;
}

static inline struct cpu *model__cpu(const struct model *model, unsigned int number)
{
	return number < model->cpu_count ? &model->cpus[number] : NULL;
}

static inline bool model__has(const struct model *model, enum family family)
{
	return model->info->families & family;
}

/* Whether the capture holds all of the task's switches, and the interrupts that land on it. */
static inline bool model__follows(const struct model *model, const struct task *task)
{
	return task->scope != SCOPE_NON_TARGET || model->info->whole_machine;
}

static inline bool task__is_dead(const struct task *task)
{
	return task->sched == SCHED_DEAD;
}

/*
 * A task that is woken while its state is unknown may have been on a CPU all along. Only its
 * switch-in proves that it was runnable.
 */
static inline bool task__may_be_running(const struct task *task)
{
	return task->woken && task->sched == SCHED_RUNNABLE;
}

static inline uint64_t time_after(uint64_t time_ns, uint64_t span_ns)
{
	return span_ns > UINT64_MAX - time_ns ? UINT64_MAX : time_ns + span_ns;
}

/* Appends the map's values to the VEC, in the order of their keys. */
#define add_values(vec, map)                                                    \
	({                                                                      \
		uint64_t *keys = hashmap__sorted_keys(map);                     \
		int add_err = keys ? 0 : -ENOMEM;                               \
                                                                                \
		for (size_t at = 0; !add_err && at < (map)->count; at++)        \
			add_err = vec__push(vec, hashmap__find(map, keys[at])); \
		free(keys);                                                     \
		add_err;                                                        \
	})

/* tasks.c: the task table. Each lookup returns NULL for a serial that no task can have. */

void task__init(struct task *task, task_id_t id, uint64_t now_ns);
void task__destroy(struct model *model, struct task *task);
struct task *tasks__find(const struct model *model, task_id_t id);
/* Adds a non-target for a serial that is not known, for the caller to describe. */
struct task *tasks__add(struct model *model, task_id_t id);
/* Adds a placeholder for a serial that is not known. */
struct task *tasks__meet(struct model *model, task_id_t id);
void tasks__release(struct model *model, struct task *task);
/* In order of serial, without idle tasks. The visitor may release its task. */
void tasks__visit(struct model *model, void (*visit)(struct model *model, struct task *task));
void tasks__clear(struct model *model);

/* process.c: processes and address spaces. */

/* The maker is NULL if it is not known. */
int process__fork(struct model *model, struct task *child, const struct task *maker,
		  const struct ev_task *info);
int process__join(struct model *model, struct task *task, const struct ev_task *info);
int process__exec(struct model *model, struct task *task, const char *command, size_t size,
		  const struct ev_exec *exec);
int process__set_command(struct process *process, const char *command, size_t size);
void process__leave(struct model *model, struct task *task);
event_handler process__map, process__retitle;
/* Any mapping may have been replaced unseen: in one task's process, or in all for TASK_NONE. */
void process__forget_mappings(struct model *model, task_id_t id);

/* glimpses.c: only for a light recording. */

event_handler glimpses__apply;
/* The task has left its CPU. The caller updates its span. */
void glimpses__begin_wait(struct model *model, struct task *task, uint16_t syscall);
/* The task is back on a CPU, and its span has been updated. */
void glimpses__end_wait(struct model *model, struct task *task, bool interrupted);

/* stacks.c */

event_handler stacks__note;
/* The stack that came for the event which is being applied, or 0. The task may be NULL. */
uint32_t stacks__take(const struct model *model, struct task *task, enum stack_reason reason);

/* spans.c: states, and the spans that observers see. */

/* Closes the spans of the task and its CPU, if what is known of it now gives another state. */
void spans__update(struct model *model, struct task *task);
/* The same, for a change that loss has caused, and for one that a waker has. */
void spans__cut(struct model *model, struct task *task);
void spans__wake(struct model *model, struct task *task, const struct waker *waker);
/* The same, for a change that happened at some time before now. */
void spans__discover(struct model *model, struct task *task);
/* The open spans of a running task and its CPU have been in its present mode all along. */
void spans__correct(struct model *model, struct task *task);
/* An event contradicts the open spans of the task and its CPU: they become unknown. */
void spans__doubt(struct model *model, struct task *task);
/* The task's next event will not come. In a trace without arrivals, only that proves its span. */
void spans__doubt_unproven(struct model *model, struct task *task);
/* Both report the open span, and leave it open. */
void spans__preview_task(struct model *model, struct task *task);
void spans__preview_cpu(struct model *model, const struct cpu *cpu);
/* The CPU has lost its current task. */
void spans__vacate(struct model *model, struct cpu *cpu);
void spans__close_task(struct model *model, struct task *task);
void spans__close_cpu(struct model *model, struct cpu *cpu);
void spans__close_mode(struct model *model, const struct task *task, const struct mode *mode,
		       const struct event *exit);
void spans__cut_mode(struct model *model, const struct task *task, const struct mode *mode);

/* lifecycle.c */

event_handler lifecycle__fork, lifecycle__dump, lifecycle__command, lifecycle__exec,
	lifecycle__rename, lifecycle__killed, lifecycle__exit, lifecycle__dead, lifecycle__free;
void lifecycle__widen(struct model *model, struct task *task, enum scope scope);
/* The task has left its CPU for the last time. */
void lifecycle__die(struct model *model, struct task *task);
/* Releases the tasks whose last events are overdue. */
void lifecycle__sweep(struct model *model);
void lifecycle__finish(struct model *model, struct task *task);

/* The last switch and the free reach us from different CPUs, in either order. */
static inline bool task__is_gone(const struct task *task)
{
	return task->freed && task__is_dead(task);
}

/* sched.c */

event_handler sched__switch, sched__waking, sched__wakeup, sched__migrate;
/* The task has been seen on the CPU, which may be NULL. */
void sched__claim(struct model *model, struct cpu *cpu, struct task *task);
/* Takes what a fork or a dump says of a task whose state is not known. */
void sched__settle(struct model *model, struct task *task, const struct ev_task *info);
/* Makes the task SCHED_UNKNOWN, and takes it off its CPU. The caller updates its span. */
void sched__forget(struct model *model, struct task *task);
/* Forgets a waking that came before the task was seen to leave its CPU. */
void sched__drop_waking(struct model *model, struct task *task);

/* The task in the event's header, if it is the one that is known to be on the event's CPU. */
static inline struct task *sched__current(const struct model *model, const struct event *event)
{
	const struct cpu *cpu = model__cpu(model, event->cpu);

	return cpu && cpu->current && cpu->current->id == event->task ? cpu->current : NULL;
}

/* The task in the header of an event that it caused on a CPU. */
struct task *sched__running_task(struct model *model, const struct event *event);

/* modes.c */

/* What a switch or a dump says of a task's modes. */
struct mode_hint {
	uint16_t syscall;
	bool in_fault;
	bool in_softirq;
};

event_handler modes__syscall_enter, modes__syscall_exit, modes__fault_enter, modes__fault_exit,
	modes__trap, modes__subject, modes__interrupt_enter, modes__interrupt_exit,
	modes__softirq_raise;
/* The runs of the softirqs that are pending on the CPU may go unseen. */
void modes__forget_raised(struct cpu *cpu);
/* In these, the caller updates the task's span. */
void modes__close(struct model *model, struct task *task, unsigned int depth);
void modes__drop_subject(struct task *task);
void modes__forget(struct model *model, struct task *task);
void modes__settle(struct model *model, struct task *task, struct mode_hint hint);
/* Forgets the modes of a task that may have missed switches, unless the hint bears them out. */
void modes__verify(struct model *model, struct task *task, struct mode_hint hint);
/* At a switch. The time until a task resumes a softirq is not that softirq's. */
void modes__leave_interrupts(struct model *model, struct task *task, bool in_softirq);
void modes__resume_softirq(struct model *model, struct task *task);

/* holders.c: while queues are kept, each runnable task but non-targets is in that of its CPU. */

/* Builds the queues from the tasks, if they are wanted and not there yet. */
void holders__start(struct model *model);
void holders__enqueue(struct model *model, struct task *task);
void holders__dequeue(struct model *model, const struct task *task, const struct task *holder);
void holders__end_timeslice(struct model *model, struct cpu *cpu, const struct task *holder);
/* Of the timeslices that have ended. */
void holders__tell_all(struct model *model, struct cpu *cpu);

static inline void holders__join(struct model *model, struct task *task)
{
	if (model->keeps_queues && task->state == STATE_RUNNABLE)
		holders__enqueue(model, task);
}

/* Comes before a task changes its state or its CPU. A holder of NULL is the CPU's current. */
static inline void holders__leave(struct model *model, const struct task *task,
				  const struct task *holder)
{
	if (model->keeps_queues && task->state == STATE_RUNNABLE)
		holders__dequeue(model, task, holder);
}

/* The holder, or for NULL nobody that we know of, has had the CPU until now. */
static inline void holders__credit(struct model *model, struct cpu *cpu, const struct task *holder)
{
	if (cpu->queue.waiters.count)
		holders__end_timeslice(model, cpu, holder);
}

/* loss.c */

event_handler loss__apply;

/* Whether the task's entries and exits may be getting lost now. */
static inline bool loss__hides_modes(const struct model *model, const struct task *task)
{
	if (model->now_ns >= model->loss.mode_ns)
		return false;
	if (task->sched == SCHED_ON_CPU)
		return model->now_ns < model->cpus[task->cpu].loss.mode_ns;
	return task->sched == SCHED_UNKNOWN || task__may_be_running(task);
}

#endif
