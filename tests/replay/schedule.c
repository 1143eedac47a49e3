#include "replay/schedule.h"

#include "base/util.h"
#include "capture/event.h"

#define FIRST_TASKS 6
/* From here on nothing is born or lost, and each task that gets a CPU exits. */
#define CLOSING_NS (SCHEDULE_NS - 1500)

struct path_task {
	task_id_t id;
	enum sched_state sched; /* SCHED_UNKNOWN until it is born */
	enum scope scope;
	uint32_t group;
	bool kthread, exiting, freed, woken;
	struct waker waker;
	uint16_t switches;
	uint16_t cpu;
	uint8_t file;
	unsigned int depth;
	struct mode modes[MODE_DEPTH];
};

struct machine {
	const struct schedule_opts *opts;
	struct schedule *schedule;
	uint64_t seed;
	uint64_t now_ns;
	task_id_t next_id;
	struct path_task tasks[SCHEDULE_TASKS];
	struct path_task idle[SCHEDULE_CPUS];
	struct path_task *current[SCHEDULE_CPUS];
	bool followed[SCHEDULE_CPUS];
	uint64_t lossy_until[LOSS_CLASSES][SCHEDULE_CPUS];
};

/* splitmix64 */
uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	uint64_t bits = *seed += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return (bits ^ bits >> 31) % limit;
}

static unsigned int roll(struct machine *machine, unsigned int sides)
{
	return random_below(&machine->seed, sides);
}

static bool is_closing(const struct machine *machine)
{
	return machine->now_ns >= AT(CLOSING_NS);
}

static bool is_recorded(const struct machine *machine, const struct path_task *who)
{
	return who->scope != SCOPE_NON_TARGET || !machine->opts->target_only;
}

static void send(struct machine *machine, unsigned int cpu, const struct path_task *who,
		 struct event event)
{
	const enum loss_class kind = event_desc__find(event.type)->class;

	event.time = machine->now_ns;
	event.cpu = cpu;
	event.task = who->id;
	if (machine->now_ns >= machine->lossy_until[kind][cpu] || !roll(machine, 4))
		ASSERT_EQ(0, vec__push(&machine->schedule->events, event));
}

static const struct mode *top(const struct path_task *who)
{
	return who->depth ? &who->modes[who->depth - 1] : NULL;
}

static bool in_mode(const struct path_task *who, enum mode_kind kind)
{
	return who->depth && top(who)->kind == kind;
}

static bool in_hard_irq(const struct path_task *who)
{
	return in_mode(who, MODE_IRQ) || in_mode(who, MODE_VECTOR);
}

static bool in_interrupt(const struct path_task *who)
{
	return in_hard_irq(who) || in_mode(who, MODE_SOFTIRQ);
}

static uint16_t syscall_of(const struct path_task *who)
{
	return who->depth && who->modes[0].kind == MODE_SYSCALL ? who->modes[0].number :
								  SYSCALL_NONE;
}

static enum state true_state(const struct path_task *who)
{
	static const enum state off_cpu[] = {
		[SCHED_UNKNOWN] = NOT_ALIVE,	 [SCHED_RUNNABLE] = STATE_RUNNABLE,
		[SCHED_SLEEP] = STATE_SLEEP,	 [SCHED_BLOCKED] = STATE_BLOCKED,
		[SCHED_STOPPED] = STATE_STOPPED, [SCHED_DEAD] = NOT_ALIVE,
	};

	if (who->sched != SCHED_ON_CPU)
		return off_cpu[who->sched];
	if (in_interrupt(who))
		return in_hard_irq(who) ? STATE_IRQ : STATE_SOFTIRQ;
	if (in_mode(who, MODE_TRAP))
		return STATE_TRAP;
	if (TASK_IS_IDLE(who->id))
		return STATE_IDLE;
	if (who->depth || who->kthread || who->exiting)
		return STATE_KERNEL;
	return who->scope == SCOPE_TARGET ? STATE_USER : STATE_RUNNING;
}

static void pass_nanosecond(struct machine *machine)
{
	const uint64_t at = machine->now_ns++ - AT(0);

	for (task_id_t id = 0; id < SCHEDULE_TASKS; id++) {
		const struct path_task *task = &machine->tasks[id];

		machine->schedule->task_states[id][at] = task->scope == SCOPE_NON_TARGET ?
								 NOT_ALIVE :
								 true_state(task);
		machine->schedule->task_cpus[id][at] = task->cpu;
		machine->schedule->task_files[id][at] = task->file;
	}
	for (unsigned int cpu = 0; cpu < SCHEDULE_CPUS; cpu++) {
		machine->schedule->cpu_states[cpu][at] = true_state(machine->current[cpu]);
		machine->schedule->cpu_tasks[cpu][at] = machine->current[cpu]->id;
	}
}

/* A task in one of the states, each a bit; or NULL. */
static struct path_task *pick(struct machine *machine, unsigned int states)
{
	const unsigned int first = roll(machine, SCHEDULE_TASKS);

	for (unsigned int i = 0; i < SCHEDULE_TASKS; i++) {
		struct path_task *task = &machine->tasks[(first + i) % SCHEDULE_TASKS];

		if (states & 1 << task->sched && !task->freed && !task->woken)
			return task;
	}
	return NULL;
}

static struct event describe(enum event_type type, const struct path_task *task, unsigned int cpu)
{
	struct event event = { .type = type, .text = "name", .text_size = 5 };

	event.info = story__describe(task->id, task->sched, cpu);
	event.info.group = task->group;
	event.info.scope = task->scope;
	event.info.syscall = syscall_of(task);
	event.info.flags = (task->kthread ? TASK_KTHREAD : 0) |
			   (task->group != task->id ? TASK_THREAD | TASK_SHARES_VM : 0);
	return event;
}

static struct path_task *add_task(struct machine *machine, enum scope scope)
{
	struct path_task *task = &machine->tasks[machine->next_id];

	task->id = task->group = machine->next_id++;
	task->sched = SCHED_RUNNABLE;
	task->scope = scope;
	return task;
}

static void boot(struct machine *machine)
{
	const enum scope others = machine->opts->target_only ? SCOPE_NON_TARGET : SCOPE_MACHINE;

	for (unsigned int i = 0; i < FIRST_TASKS; i++) {
		struct path_task *task = add_task(machine, i % 3 ? SCOPE_TARGET : others);

		task->kthread = !i;
		if (task->scope == SCOPE_TARGET && roll(machine, 2)) {
			task->sched = SCHED_SLEEP;
			task->modes[task->depth++] = (struct mode){ .kind = MODE_SYSCALL };
		}
		send(machine, 0, task, describe(EV_TASK, task, 0));
	}
	for (unsigned int cpu = 0; cpu < SCHEDULE_CPUS; cpu++) {
		struct path_task *idle = machine->current[cpu] = &machine->idle[cpu];

		*idle = (struct path_task){ .id = TASK_IDLE(cpu),
					    .sched = SCHED_ON_CPU,
					    .cpu = cpu };
		if (is_recorded(machine, idle))
			send(machine, cpu, idle, describe(EV_TASK, idle, cpu));
	}
}

static void end_wait(struct machine *machine, struct path_task *task)
{
	const struct true_wait wait = { task->id, machine->now_ns, task->waker };

	task->sched = SCHED_RUNNABLE;
	task->woken = false;
	if (task->scope != SCOPE_NON_TARGET)
		ASSERT_EQ(0, vec__push(&machine->schedule->waits, wait));
}

static bool has_queued_target(const struct machine *machine, unsigned int cpu)
{
	for (task_id_t id = 0; id < SCHEDULE_TASKS; id++) {
		const struct path_task *task = &machine->tasks[id];

		if (task->sched == SCHED_RUNNABLE && task->cpu == cpu &&
		    task->scope == SCOPE_TARGET)
			return true;
	}
	return false;
}

static void pull(struct machine *machine, unsigned int cpu, struct path_task *task)
{
	struct event event = { .type = EV_MIGRATE };

	if (!task || task->cpu == cpu)
		return;
	event.migrate = (struct ev_migrate){ task->id, machine->current[task->cpu]->id, task->cpu,
					     cpu };
	if (is_recorded(machine, task))
		send(machine, cpu, machine->current[cpu], event);
	task->cpu = cpu;
}

static void send_subject(struct machine *machine, unsigned int cpu, struct path_task *task)
{
	if (task->file || syscall_of(task) == SYSCALL_NONE)
		return;
	task->file = 1 + roll(machine, 200);
	send(machine, cpu, task, (struct event){ .type = EV_SUBJECT, .subject.file = task->file });
}

static void send_switch(struct machine *machine, unsigned int cpu, const struct path_task *prev,
			const struct path_task *next)
{
	const bool wanted = is_recorded(machine, prev) || is_recorded(machine, next) ||
			    has_queued_target(machine, cpu);
	const struct ev_switch change = {
		.next = wanted ? next->id : TASK_NONE,
		.prev_switches = prev->switches,
		.next_switches = next->switches,
		.prev_syscall = syscall_of(prev),
		.next_syscall = syscall_of(next),
		.state = prev->sched,
		.flags = (prev->sched == SCHED_BLOCKED ? SWITCH_IOWAIT : 0) |
			 (in_mode(prev, MODE_TRAP) ? SWITCH_PREV_FAULT : 0) |
			 (in_mode(next, MODE_TRAP) ? SWITCH_NEXT_FAULT : 0),
	};

	if (wanted || machine->followed[cpu])
		send(machine, cpu, prev,
		     (struct event){ .type = EV_SWITCH, .sched_switch = change });
	machine->followed[cpu] = wanted;
}

static void switch_away(struct machine *machine, unsigned int cpu, enum sched_state state)
{
	struct path_task *prev = machine->current[cpu];
	struct path_task *next = pick(machine, 1 << SCHED_RUNNABLE) ?: &machine->idle[cpu];

	if (next == prev)
		return;
	pull(machine, cpu, next);
	if (state == SCHED_SLEEP || state == SCHED_BLOCKED)
		send_subject(machine, cpu, prev);
	prev->sched = state;
	prev->switches++;
	if (state == SCHED_DEAD && is_recorded(machine, prev))
		send(machine, cpu, prev, (struct event){ .type = EV_DEAD });
	send_switch(machine, cpu, prev, next);
	if (prev->woken)
		end_wait(machine, prev);
	next->sched = SCHED_ON_CPU;
	machine->current[cpu] = next;
}

static void wake(struct machine *machine, unsigned int cpu)
{
	const unsigned int waits = 1 << SCHED_SLEEP | 1 << SCHED_BLOCKED | 1 << SCHED_STOPPED;
	const struct path_task *who = machine->current[cpu];
	struct path_task *task = pick(machine, roll(machine, 8) ? waits : 1 << SCHED_ON_CPU);
	struct event event = { .type = EV_WAKING };

	if (!task || task == who || in_interrupt(task))
		return;
	task->woken = true;
	task->waker = (struct waker){ .task = who->id };
	if (in_interrupt(who) || TASK_IS_IDLE(who->id))
		task->waker = (struct waker){ .context = CONTEXT_IRQ, .number = roll(machine, 9) };
	event.waking = (struct ev_waking){ .target = task->id,
					   .number = task->waker.number,
					   .target_cpu = cpu,
					   .context = task->waker.context };
	if (is_recorded(machine, task))
		send(machine, cpu, who, event);
	if (task->sched == SCHED_ON_CPU)
		return;
	task->cpu = cpu;
	end_wait(machine, task);
}

/* A task that was woken on its CPU goes to sleep all the same, or hears of it in time. */
static void finish_race(struct machine *machine, unsigned int cpu)
{
	struct path_task *task = machine->current[cpu];
	const unsigned int other = roll(machine, SCHEDULE_CPUS);
	const struct event wakeup = { .type = EV_WAKEUP, .wakeup = { task->id, cpu } };

	if (roll(machine, 2))
		switch_away(machine, cpu, SCHED_SLEEP);
	task->woken = false;
	if (is_recorded(machine, task))
		send(machine, other, machine->current[other], wakeup);
}

static void enter(struct machine *machine, unsigned int cpu, enum mode_kind kind)
{
	struct path_task *who = machine->current[cpu];
	const struct mode mode = { .kind = kind, .number = roll(machine, 4) };
	struct event event = story__mode_entry(kind, mode.number);

	if (kind == MODE_TRAP)
		event.fault_enter.kernel = who->depth;
	who->modes[who->depth++] = mode;
	send(machine, cpu, who, event);
}

static void deepen(struct machine *machine, unsigned int cpu)
{
	const struct path_task *who = machine->current[cpu];
	const bool own_code = who->scope == SCOPE_TARGET && !who->exiting && !in_interrupt(who) &&
			      !in_mode(who, MODE_TRAP);

	if (!is_recorded(machine, who) || in_hard_irq(who))
		return;
	if (own_code && roll(machine, 4))
		enter(machine, cpu, who->depth || !roll(machine, 4) ? MODE_TRAP : MODE_SYSCALL);
	else if (!in_interrupt(who) && roll(machine, 2))
		enter(machine, cpu, MODE_SOFTIRQ);
	else
		enter(machine, cpu, roll(machine, 2) ? MODE_IRQ : MODE_VECTOR);
}

static void leave(struct machine *machine, unsigned int cpu)
{
	struct path_task *who = machine->current[cpu];
	const struct mode *mode = top(who);

	if (!mode)
		return;
	send(machine, cpu, who, story__mode_exit(mode->kind, mode->number));
	if (mode->kind == MODE_SYSCALL)
		who->file = 0;
	who->depth--;
}

static void fork_task(struct machine *machine, unsigned int cpu)
{
	const struct path_task *maker = machine->current[cpu];
	struct path_task *child;

	if (machine->next_id == SCHEDULE_TASKS)
		return;
	child = add_task(machine, maker->scope);
	child->cpu = cpu;
	if (roll(machine, 2))
		child->group = maker->group;
	if (is_recorded(machine, child))
		send(machine, cpu, maker, describe(EV_FORK, child, cpu));
	else
		send(machine, cpu, child, describe(EV_TASK, child, cpu));
}

static void exit_task(struct machine *machine, unsigned int cpu)
{
	struct path_task *task = machine->current[cpu];

	if (task->exiting || !is_recorded(machine, task)) {
		switch_away(machine, cpu, SCHED_DEAD);
		return;
	}
	task->exiting = true;
	task->depth = 0;
	task->file = 0;
	send(machine, cpu, task, (struct event){ .type = EV_EXIT });
}

static void reap(struct machine *machine, unsigned int cpu)
{
	struct path_task *task = pick(machine, 1 << SCHED_DEAD);

	if (!task)
		return;
	task->freed = true;
	send(machine, cpu, task, (struct event){ .type = EV_FREE });
}

/* What only a task does, outside interrupts. */
static void live(struct machine *machine, unsigned int cpu)
{
	const struct path_task *task = machine->current[cpu];
	const struct event exec = { .type = EV_EXEC, .text = "a\0/bin/a", .text_size = 9 };
	const unsigned int choice = roll(machine, 40);

	if (is_closing(machine) || choice < (task->exiting ? 20 : 2))
		exit_task(machine, cpu);
	else if (choice < 6)
		fork_task(machine, cpu);
	else if (choice < 8 && !task->kthread)
		send(machine, cpu, task, exec);
	else
		switch_away(machine, cpu, SCHED_RUNNABLE + roll(machine, 4));
}

static void lose(struct machine *machine)
{
	const unsigned int cpu = roll(machine, SCHEDULE_CPUS + 1);
	struct event event = { .time = machine->now_ns, .type = EV_LOSS };

	event.cpu = cpu < SCHEDULE_CPUS ? cpu : CPU_NONE;
	for (unsigned int kind = 0; kind < LOSS_CLASSES; kind++) {
		if (!(machine->opts->lossy_classes & 1 << kind) || !roll(machine, 3))
			continue;
		event.loss = (struct ev_loss){ 1 + roll(machine, 80), 1, kind };
		ASSERT_EQ(0, vec__push(&machine->schedule->events, event));
		for (unsigned int i = 0; i < SCHEDULE_CPUS; i++) {
			uint64_t *until = &machine->lossy_until[kind][i];

			if (i == cpu || event.cpu == CPU_NONE)
				*until = MAX(*until, machine->now_ns + event.loss.span_ns);
		}
	}
}

static void issue_request(struct machine *machine, unsigned int cpu)
{
	const struct path_task *owner = pick(machine, 1 << SCHED_ON_CPU | 1 << SCHED_BLOCKED);
	struct event event = { .type = EV_BLOCK_ISSUE };

	if (!owner || !is_recorded(machine, owner) || is_closing(machine))
		return;
	event.block_issue = (struct ev_block_issue){ machine->schedule->requests.count, 0, 512,
						     owner->id };
	event.block_issue.device = DEVICE_ID(8, roll(machine, 2));
	event.block_issue.op = roll(machine, BLOCK_OPS);
	ASSERT_EQ(0, vec__push(&machine->schedule->requests,
			       (struct true_request){ event.block_issue, machine->now_ns }));
	send(machine, cpu, machine->current[cpu], event);
}

static void complete_requests(struct machine *machine, unsigned int cpu)
{
	vec__for_each(&machine->schedule->requests, request) {
		const struct ev_block_done done = { request->issue.request, request->issue.device };

		if (request->done_ns || (!is_closing(machine) && roll(machine, 3)))
			continue;
		request->done_ns = machine->now_ns;
		send(machine, cpu, machine->current[cpu],
		     (struct event){ .type = EV_BLOCK_DONE, .block_done = done });
	}
}

/* At random, so most do not fit the task's state. None may change a state. */
static void restrain(struct machine *machine, unsigned int cpu)
{
	const struct path_task *task = pick(machine, ~(1U << SCHED_UNKNOWN | 1U << SCHED_DEAD));
	const struct event event = {
		.type = roll(machine, 3) ? EV_RESTRAIN : EV_RELEASE,
		.restraint = { roll(machine, 3), 1 + roll(machine, RESTRAINT_STEAL - 1) },
	};

	if (task && is_recorded(machine, task))
		send(machine, cpu, task, event);
}

/* What any CPU may do on the side, whatever it runs. */
static void do_chores(struct machine *machine, unsigned int cpu)
{
	const unsigned int choice = roll(machine, 32);

	if (choice == 0)
		issue_request(machine, cpu);
	else if (choice == 1)
		complete_requests(machine, cpu);
	else if (choice == 2)
		pull(machine, cpu, pick(machine, 1 << SCHED_RUNNABLE));
	else if (choice < 7)
		restrain(machine, cpu);
}

static void step(struct machine *machine)
{
	const unsigned int cpu = roll(machine, SCHEDULE_CPUS), choice = roll(machine, 16);
	const struct path_task *who = machine->current[cpu];

	if (!roll(machine, 150) && !is_closing(machine))
		lose(machine);
	do_chores(machine, cpu);
	if (who->woken)
		finish_race(machine, cpu);
	else if (choice < 3)
		deepen(machine, cpu);
	else if (choice < 7)
		leave(machine, cpu);
	else if (choice < 10)
		wake(machine, cpu);
	else if (choice < 11)
		reap(machine, cpu);
	else if (in_interrupt(who))
		return;
	else if (TASK_IS_IDLE(who->id))
		switch_away(machine, cpu, SCHED_RUNNABLE);
	else
		live(machine, cpu);
}

struct schedule *schedule__new(const struct schedule_opts *opts)
{
	struct schedule *schedule = calloc(1, sizeof(*schedule));
	struct machine machine = { opts, schedule, opts->seed, AT(0), TASK(1) };

	ASSERT_TRUE(schedule);
	schedule->info = (struct capture_info){
		.start_ns = AT(0),
		.end_ns = AT(SCHEDULE_NS),
		.cpus = SCHEDULE_CPUS,
		.families = FAMILIES_ALL,
		.whole_machine = !opts->target_only,
	};
	boot(&machine);
	while (machine.now_ns < AT(SCHEDULE_NS)) {
		/* Some steps fall in the same nanosecond. */
		if (roll(&machine, 8))
			pass_nanosecond(&machine);
		step(&machine);
	}
	ASSERT_FALSE(pick(&machine, ~(1U << SCHED_UNKNOWN)));
	return schedule;
}

void schedule__delete(struct schedule *schedule)
{
	vec__free(&schedule->events);
	vec__free(&schedule->waits);
	vec__free(&schedule->requests);
	free(schedule);
}
