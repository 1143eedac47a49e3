#include "unit/scene.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"

#define START	  NSEC_PER_SEC
#define KERNEL	  0xffffffff81000000
#define TASKS_MAX 8

enum {
	LOCAL_TIMER = 236,
	ETH0 = 24,
	JOURNAL = 1,
	VDA = DEVICE_ID(254, 0),
};

#define AT(ms)	     (START + MSEC(ms))
#define CPU_OF(task) ((task)-1)

static void introduce(struct story *story, task_id_t task, const char *name)
{
	story__event(story, START, 0, task, EV_TASK, .text = name, .text_size = strlen(name) + 1,
		     .info = { .group = 1,
			       .pid = TID_OF(1),
			       .tid = TID_OF(task),
			       .syscall = SYSCALL_NONE,
			       .task_cpu = CPU_OF(task),
			       .flags = task > 1 ? TASK_THREAD : 0,
			       .state = task == SCENE_HOG ? SCHED_SLEEP : SCHED_ON_CPU,
			       .scope = task == SCENE_HOG ? SCOPE_NON_TARGET : SCOPE_TARGET });
}

struct story *scene__new(const char *const names[], uint64_t families_off)
{
	struct story *story = story__for_file(&(struct capture_info){
		.start_ns = START,
		.end_ns = START + NSEC_PER_SEC,
		.wall_ns = 1769864587 * NSEC_PER_SEC,
		.cpus = TASKS_MAX,
		.families = FAMILIES_ALL & ~FAMILY_BLOCK & ~families_off,
		.target = names[0],
		.attempted = INFO_UNKNOWN,
	});

	for (task_id_t i = 0; names[i]; i++)
		introduce(story, i + 1, names[i]);
	introduce(story, SCENE_HOG, "hog");
	story__name(story, NAME_SYSCALL, SCENE_READ, "read");
	story__name(story, NAME_SYSCALL, SCENE_WRITE, "write");
	story__name(story, NAME_SYSCALL, SCENE_ACCEPT, "accept");
	story__name(story, NAME_SYSCALL, SCENE_SENDTO, "sendto");
	story__name(story, NAME_SYSCALL, SCENE_RECVFROM, "recvfrom");
	story__name(story, NAME_SYSCALL, SCENE_FCNTL, "fcntl");
	story__name(story, NAME_SYSCALL, SCENE_FSYNC, "fsync");
	story__name(story, NAME_SYSCALL, SCENE_FUTEX, "futex");
	story__name(story, NAME_SYSCALL, SCENE_NANOSLEEP, "clock_nanosleep");
	story__name(story, NAME_SYSCALL, SCENE_WAIT4, "wait4");
	story__name(story, NAME_SYSCALL, SCENE_EPOLL_WAIT, "epoll_wait");
	story__name(story, NAME_VECTOR, LOCAL_TIMER, "local_timer");
	story__name(story, NAME_FILE, SCENE_POD, "/pod");
	story__name(story, NAME_SOFTIRQ, SOFTIRQ_NET_RX, "NET_RX");
	story__name(story, NAME_IRQ, ETH0, "eth0");
	story__name(story, NAME_FILE, JOURNAL, "/data/journal");
	story__name(story, NAME_DEVICE, VDA, "vda");
	return story;
}

struct story *scene__new_light(const char *const names[])
{
	struct story *story = scene__new(names, 0);

	story__info(story)->families = FAMILY_SCHED | FAMILY_LIGHT;
	return story;
}

void scene__kernel_stack(struct story *story, task_id_t task, int ms, enum stack_reason reason,
			 const char *function)
{
	uint64_t *address = test__keep(malloc(sizeof(*address)));

	*address = KERNEL + (uint64_t)ms * TASKS_MAX + task;
	story__info(story)->stacks = true;
	story__name(story, NAME_KERNEL, *address, function);
	story__event(story, AT(ms), CPU_OF(task), task, EV_RAW_STACK, .text = (char *)address,
		     .text_size = sizeof(*address), .raw_stack = { 0, 0, 1, reason, END_ROOT });
}

void scene__wait(struct story *story, struct scene_wait wait)
{
	const task_id_t task = wait.task;
	const uint16_t cpu = CPU_OF(task), syscall = wait.futex ? SCENE_FUTEX : SCENE_FSYNC;

	story__enter(story, AT(wait.from), cpu, task, MODE_SYSCALL, syscall);
	story__event(story, AT(wait.from), cpu, task, EV_SUBJECT,
		     .subject = { wait.futex, wait.futex ? 0 : JOURNAL });
	if (wait.function) {
		story__info(story)->sample_ns = NSEC_PER_SEC;
		scene__kernel_stack(story, task, wait.from, STACK_BLOCK, wait.function);
	}
	if (wait.futex)
		story__switch(story, AT(wait.from), cpu, task, IDLE, SCHED_SLEEP);
	else
		story__await_io(story, AT(wait.from), cpu, task, IDLE);
	story__event(story, AT(wait.to), CPU_OF(wait.waker ?: task), wait.waker ?: TASK_IDLE(cpu),
		     EV_WAKING,
		     .waking = { task, wait.futex ? 0 : VDA,
				 .context = wait.waker ? CONTEXT_TASK : CONTEXT_IRQ });
	story__switch(story, AT(wait.to), cpu, IDLE, task, SCHED_RUNNABLE);
	story__leave(story, AT(wait.to), cpu, task, MODE_SYSCALL, syscall);
}

uint64_t scene__time(double ms)
{
	return START + (uint64_t)(ms * 1000 + 0.5) * NSEC_PER_USEC;
}

static void sleep_in(struct story *story, const struct scene_call *call)
{
	const uint64_t to_ns = scene__time(call->to);
	const task_id_t task = call->task;
	const uint16_t cpu = CPU_OF(task);

	if (call->sp || call->futex)
		scene__event(story, task, call->from, EV_SUBJECT,
			     .subject = { call->futex, .sp = call->sp });
	story__switch(story, scene__time(call->from), cpu, task, IDLE, SCHED_SLEEP);
	if (call->waker == SCENE_NEVER)
		return;
	if (call->waker == SCENE_TIMER)
		story__event(story, to_ns, cpu, TASK_IDLE(cpu), EV_WAKING,
			     .waking = { task, .number = LOCAL_TIMER, .context = CONTEXT_VECTOR });
	else if (call->waker != SCENE_UNSEEN)
		scene__event(story, call->waker, call->to, EV_WAKING,
			     .waking = { task, .context = CONTEXT_TASK });
	if (call->result == -EINTR && capture_info__is_light(story__info(story)))
		story__resume_for_signal(story, to_ns, cpu, task);
	else
		story__switch(story, to_ns, cpu, IDLE, task, SCHED_RUNNABLE);
}

static void glimpse(struct story *story, const struct scene_call *call)
{
	if (capture_info__is_light(story__info(story)))
		scene__event(story, call->task, call->to, EV_GLIMPSE,
			     .glimpse = { call->syscall, call->syscall == SCENE_SENDTO ?
								 GLIMPSE_SENT :
								 GLIMPSE_RECEIVED });
}

void scene__call(struct story *story, struct scene_call call)
{
	struct event exit = story__mode_exit(MODE_SYSCALL, call.syscall);

	story__enter(story, scene__time(call.from), CPU_OF(call.task), call.task, MODE_SYSCALL,
		     call.syscall);
	if (call.waker)
		sleep_in(story, &call);
	if (call.waker == SCENE_NEVER)
		return;
	exit.time = scene__time(call.to);
	exit.task = call.task;
	exit.cpu = CPU_OF(call.task);
	exit.syscall_exit.result = call.result;
	story__tell(story, &exit);
	if (call.syscall == SCENE_RECVFROM || call.syscall == SCENE_SENDTO)
		glimpse(story, &call);
}

void scene__preempt(struct story *story, task_id_t task, int from, int to)
{
	story__switch(story, AT(from), CPU_OF(task), task, SCENE_HOG, SCHED_RUNNABLE);
	story__switch(story, AT(to), CPU_OF(task), SCENE_HOG, task, SCHED_SLEEP);
}

static void visit(struct story *story, task_id_t task, int from, int to, enum mode_kind kind,
		  uint32_t number)
{
	story__enter(story, AT(from), CPU_OF(task), task, kind, number);
	story__leave(story, AT(to), CPU_OF(task), task, kind, number);
}

void scene__fault(struct story *story, task_id_t task, int from, int to)
{
	visit(story, task, from, to, MODE_TRAP, 0);
}

void scene__softirq(struct story *story, task_id_t task, int from, int to)
{
	visit(story, task, from, to, MODE_SOFTIRQ, SOFTIRQ_NET_RX);
}

void scene__irq(struct story *story, task_id_t task, int from, int to)
{
	visit(story, task, from, to, MODE_IRQ, ETH0);
}

void scene__futex_call(struct story *story, task_id_t task, int from, int to)
{
	visit(story, task, from, to, MODE_SYSCALL, SCENE_FUTEX);
}

void scene__write(struct story *story, const char *path)
{
	story__write(story, path);
	WEFT_OK("seal", path);
}

json_t *scene__findings(struct story *story)
{
	scene__write(story, "weft.data");
	return WEFT_ROWS("report", "--by", "finding");
}

const char *scene__causes(const char *task, const char *from, const char *to)
{
	const char *text = "";

	rows__for_each(row,
		       WEFT_ROWS("why", "--causes", "--task", task, "--from", from, "--to", to)) {
		const int64_t ms = (row__int(row, "total_ns") + MSEC(1) / 2) / MSEC(1);

		if (ms)
			text = test__format("%s%s%s %s %d%s", text, *text ? ", " : "",
					    row__str(row, "comm"), row__str(row, "cause"), (int)ms,
					    row__int(row, "inferred_ns") ? " inferred" : "");
	}
	return text;
}
