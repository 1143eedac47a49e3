/*
 * What the parts of the model share. A handler changes what is known of a task, and then has
 * spans.c work out its state. A failure is kept in the model, and ends the replay after the event.
 */
#ifndef WEFT_MODEL_INTERNAL_H
#define WEFT_MODEL_INTERNAL_H

#include "base/hashmap.h"
#include "base/util.h"
#include "model/model.h"

/* Far longer than events that belong together can be apart, or than a state dump takes. */
#define GRACE_NS NSEC_PER_SEC

/* Events of these classes may be missing before these times. */
struct loss_ends {
	uint64_t sched_ns;
	uint64_t mode_ns;
};

/* A task in a run queue, whose holders have been reported up to a time. */
struct waiter {
	const struct task *task;
	uint64_t since_ns;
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
	VEC(struct waiter) waiters; /* derived: see holders__start() */
};

struct listener {
	const struct model_observer *observer;
	void *ctx;
};

struct model {
	const struct capture_info *info;
	uint64_t from_ns;
	uint64_t to_ns;
	uint64_t now_ns;
	int err;

	struct cpu *cpus;
	unsigned int cpu_count;
	struct hashmap tasks;	  /* by serial; owns them */
	struct hashmap processes; /* by group: the newest process of each */
	struct hashmap devices;	  /* by DEVICE_ID(); owns them */
	struct hashmap requests;  /* in flight, by serial; owns them. Each has its device. */
	bool keeps_queues;	  /* derived: see holders__start() */

	struct loss_ends loss; /* on any CPU */
	uint64_t lifecycle_loss_ns;
	uint64_t block_loss_ns;
	uint64_t lost;
	uint32_t loss_classes; /* a bit for each that has touched the range */
	uint64_t dump_ns;      /* of the last state dump */
	uint64_t sweep_ns;     /* when to look for overdue tasks next */

	/* For each callback, the observers that have it. */
	struct {
		VEC(struct listener)
		event, task_span, cpu_span, mode_span, request_span, held, call_opened, call_span,
			task_done;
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
	return task->scope != SCOPE_STRANGER || model->info->whole_machine;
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

/* Applies an event, and returns the task in its header, or NULL. */
typedef struct task *event_handler(struct model *model, const struct event *event);

/* tasks.c: the task table. Each lookup returns NULL for a serial that no task can have. */

void task__init(struct task *task, task_id_t id, uint64_t now_ns);
void task__destroy(struct model *model, struct task *task);
struct task *tasks__find(const struct model *model, task_id_t id);
/* Adds a stranger for a serial that is not known, for the caller to describe. */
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
event_handler process__map;
/* Any mapping may have been replaced unseen. */
void process__forget_mappings(struct model *model);

/* stacks.c */

event_handler stacks__note;
/* The stack that came for the event which is being applied, or 0. The task may be NULL. */
uint32_t stacks__take(const struct model *model, struct task *task, enum stack_reason reason);

/* calls.c: the stack of open calls. */

enum call_ending {
	CALL_RETURNED,
	CALL_SKIPPED,
	CALL_CUT,
	CALL_ONGOING, /* only the range ends */
};

/* Readies the task for a branch, with room for one more call. Returns false on failure. */
bool calls__prepare(struct model *model, struct task *task);
/* These three need a task that has a stack. This one comes before each change of its state. */
void calls__advance(const struct model *model, struct task *task);
bool calls__push(struct model *model, struct task *task, struct open_call call);
void calls__close(struct model *model, struct task *task, size_t depth, enum call_ending ending);
void calls__flush(struct model *model, struct task *task, enum call_ending ending);
/* A new process goes on with the calls of its maker, which may be NULL. */
void calls__inherit(struct model *model, struct task *child, const struct task *maker);
void calls__free(struct task *task);

static inline struct open_call *calls__top(const struct thread_stack *stack)
{
	return &stack->calls.items[stack->calls.count - 1];
}

/* branches.c */

event_handler branches__apply;

/* spans.c: states, and the spans that observers see. */

/* Closes the spans of the task and its CPU, if what is known of it now gives another state. */
void spans__update(struct model *model, struct task *task);
/* The same, for a change that loss has caused, and for one that a waker has. */
void spans__cut(struct model *model, struct task *task);
void spans__wake(struct model *model, struct task *task, const struct waker *waker);
/* The same, for a change that happened at some time before now. */
void spans__discover(struct model *model, struct task *task);
/* An event contradicts the open spans of the task and its CPU: they become unknown. */
void spans__doubt(struct model *model, struct task *task);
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
struct task *sched__actor(struct model *model, const struct event *event);

/* modes.c */

/* What a switch or a dump says of a task's modes. */
struct mode_hint {
	uint16_t syscall;
	bool in_fault;
};

event_handler modes__syscall_enter, modes__syscall_exit, modes__fault_enter, modes__fault_exit,
	modes__trap, modes__subject, modes__interrupt_enter, modes__interrupt_exit,
	modes__softirq_raise;
/* The runs of the softirqs that are pending on the CPU may go unseen. */
void modes__forget_raised(struct cpu *cpu);
/* In these, the caller updates the task's span. */
void modes__close(struct model *model, struct task *task, unsigned int depth);
void modes__forget(struct model *model, struct task *task);
void modes__settle(struct model *model, struct task *task, struct mode_hint hint);
/* Forgets the modes of a task that may have missed switches, unless the hint bears them out. */
void modes__verify(struct model *model, struct task *task, struct mode_hint hint);
void modes__leave_interrupts(struct model *model, struct task *task);

/* block.c */

event_handler block__issue, block__done;
/* Ties a task that is in iowait to the disk that it has a request on. */
void block__tie(struct task *task);
/* Block events are missing until then. */
void block__lose(struct model *model, uint64_t end_ns);
/* Gives up the requests whose ends are overdue, and settles the disks after a loss. */
void block__sweep(struct model *model);
void block__finish(struct model *model);

/* holders.c: while queues are kept, each runnable task but strangers is in that of its CPU. */

/* Builds the queues from the tasks, if they are wanted and not there yet. */
void holders__start(struct model *model);
void holders__enqueue(struct model *model, struct task *task);
void holders__dequeue(struct model *model, const struct task *task, const struct task *holder);
void holders__credit_all(struct model *model, struct cpu *cpu, const struct task *holder);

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
	if (cpu->waiters.count)
		holders__credit_all(model, cpu, holder);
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
