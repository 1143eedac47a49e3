#include "unit/scene.h"

#include <string.h>

#include "base/util.h"
#include "unit/captures.h"

#define START	   NSEC_PER_SEC
#define KERNEL	   0xffffffff81000000
#define EVENTS_MAX 1024
#define TASKS_MAX  8

enum {
	HOG = TASKS_MAX - 1,
	FSYNC = 74,
	FUTEX = 202,
	NET_RX = 3,
	ETH0 = 24,
	JOURNAL = 1,
	VDA = DEVICE_ID(254, 0),
};

struct scene {
	struct capture_info info;
	struct names names;
	struct event events[EVENTS_MAX]; /* in time order */
	size_t count;
	uint16_t switches[TASKS_MAX];
};

#define ADD(scene, ms, who, on, what, ...)                   \
	add(scene, (struct event){ .time = START + MSEC(ms), \
				   .task = (who),            \
				   .cpu = (on)-1,            \
				   .type = (what),           \
				   __VA_ARGS__ })

static void add(struct scene *scene, struct event event)
{
	size_t at = scene->count;

	if (event_desc__find(event.type)->class == LOSS_MODE &&
	    !(scene->info.families & FAMILY_SYSCALL))
		return;
	ASSERT_LT(scene->count++, EVENTS_MAX);
	for (; at && scene->events[at - 1].time > event.time; at--)
		scene->events[at] = scene->events[at - 1];
	scene->events[at] = event;
}

static void introduce(struct scene *scene, task_id_t task, const char *name)
{
	ADD(scene, 0, task, 1, EV_TASK, .text = name, .text_size = strlen(name) + 1,
	    .info = { .group = 1,
		      .pid = 101,
		      .tid = 100 + task,
		      .syscall = SYSCALL_NONE,
		      .task_cpu = task - 1,
		      .flags = task > 1 ? TASK_THREAD : 0,
		      .state = task == HOG ? SCHED_SLEEP : SCHED_ON_CPU,
		      .scope = task == HOG ? SCOPE_STRANGER : SCOPE_TARGET });
}

struct scene *scene__new(const char *const names[], uint64_t families_off)
{
	struct scene *scene = test__keep(calloc(1, sizeof(*scene)));

	scene->info = (struct capture_info){
		.start_ns = START,
		.end_ns = START + NSEC_PER_SEC,
		.cpus = TASKS_MAX,
		.families = (FAMILY_SCHED | FAMILY_IRQ | FAMILY_TRAP | FAMILY_SYSCALL) &
			    ~families_off,
		.target = names[0],
		.attempted = INFO_UNKNOWN,
	};
	for (task_id_t i = 0; names[i]; i++)
		introduce(scene, i + 1, names[i]);
	introduce(scene, HOG, "hog");
	ASSERT_EQ(0, names__set(&scene->names, NAME_SYSCALL, FSYNC, "fsync"));
	ASSERT_EQ(0, names__set(&scene->names, NAME_SYSCALL, FUTEX, "futex"));
	ASSERT_EQ(0, names__set(&scene->names, NAME_SOFTIRQ, NET_RX, "NET_RX"));
	ASSERT_EQ(0, names__set(&scene->names, NAME_IRQ, ETH0, "eth0"));
	ASSERT_EQ(0, names__set(&scene->names, NAME_FILE, JOURNAL, "/data/journal"));
	ASSERT_EQ(0, names__set(&scene->names, NAME_DEVICE, VDA, "vda"));
	return scene;
}

static void add_stack(struct scene *scene, const struct scene_wait *wait)
{
	uint64_t *address = test__keep(malloc(sizeof(*address)));

	*address = KERNEL + scene->count;
	scene->info.stacks = true;
	scene->info.sample_ns = NSEC_PER_SEC;
	ASSERT_EQ(0, names__set(&scene->names, NAME_KERNEL, *address, wait->function));
	ADD(scene, wait->from, wait->task, wait->task, EV_RAW_STACK, .text = (char *)address,
	    .text_size = sizeof(*address), .raw_stack = { 0, 0, 1, STACK_BLOCK, END_ROOT });
}

void scene__wait(struct scene *scene, struct scene_wait wait)
{
	const task_id_t task = wait.task, idle = TASK_IDLE(task - 1);
	const uint16_t syscall = wait.futex ? FUTEX : FSYNC, switches = ++scene->switches[task];

	ADD(scene, wait.from, task, task, EV_SYSCALL_ENTER, .syscall_enter = { syscall });
	ADD(scene, wait.from, task, task, EV_SUBJECT,
	    .subject = { wait.futex, wait.futex ? 0 : JOURNAL });
	if (wait.function)
		add_stack(scene, &wait);
	ADD(scene, wait.from, task, task, EV_SWITCH,
	    .sched_switch = { idle, switches, 0, syscall, SYSCALL_NONE,
			      wait.futex ? SCHED_SLEEP : SCHED_BLOCKED,
			      wait.futex ? SWITCH_VOLUNTARY : SWITCH_IOWAIT });
	ADD(scene, wait.to, wait.waker ?: idle, wait.waker ?: task, EV_WAKING,
	    .waking = { task, wait.futex ? 0 : VDA,
			.context = wait.waker ? CONTEXT_TASK : CONTEXT_IRQ });
	ADD(scene, wait.to, idle, task, EV_SWITCH,
	    .sched_switch = { task, 0, switches, SYSCALL_NONE, syscall, SCHED_RUNNABLE });
	ADD(scene, wait.to, task, task, EV_SYSCALL_EXIT, .syscall_exit = { 0, syscall });
}

void scene__preempt(struct scene *scene, task_id_t task, int from, int to)
{
	const uint16_t switches = ++scene->switches[task], hogs = scene->switches[HOG]++;

	ADD(scene, from, task, task, EV_SWITCH,
	    .sched_switch = { HOG, switches, hogs, SYSCALL_NONE, SYSCALL_NONE, SCHED_RUNNABLE });
	ADD(scene, to, HOG, task, EV_SWITCH,
	    .sched_switch = { task, hogs + 1, switches, SYSCALL_NONE, SYSCALL_NONE, SCHED_SLEEP });
}

void scene__fault(struct scene *scene, task_id_t task, int from, int to)
{
	ADD(scene, from, task, task, EV_FAULT_ENTER, .fault_enter = { 0x1000 });
	ADD(scene, to, task, task, EV_FAULT_EXIT, .fault_exit = { FAULT_MINOR });
}

void scene__softirq(struct scene *scene, task_id_t task, int from, int to)
{
	ADD(scene, from, task, task, EV_SOFTIRQ_ENTER, .irq = { NET_RX });
	ADD(scene, to, task, task, EV_SOFTIRQ_EXIT, .irq = { NET_RX });
}

void scene__irq(struct scene *scene, task_id_t task, int from, int to)
{
	ADD(scene, from, task, task, EV_IRQ_ENTER, .irq = { ETH0 });
	ADD(scene, to, task, task, EV_IRQ_EXIT, .irq = { ETH0 });
}

void scene__futex_call(struct scene *scene, task_id_t task, int from, int to)
{
	ADD(scene, from, task, task, EV_SYSCALL_ENTER, .syscall_enter = { FUTEX });
	ADD(scene, to, task, task, EV_SYSCALL_EXIT, .syscall_exit = { 0, FUTEX });
}

void scene__write(struct scene *scene, const char *path)
{
	capture__write(path, &scene->info, &scene->names, scene->events, scene->count);
	WEFT_OK("seal", path);
}
