#include "unit/script.h"

#include <fcntl.h>
#include <unistd.h>

#include "harness/harness.h"
#include "harness/story.h"

enum {
	SH = 1,
	CC,
	OUTSIDER,
	CROWD
};
enum {
	READ = 0,
	WAIT4 = 61,
	FSYNC = 74,
	JOURNAL = 1,
	BOX = 2,
	NVME = DEVICE_ID(259, 0),
	UNNAMED = 500,
	READ_32 = SYSCALL_ID(ABI_32, 3),
	TIMER = 236
};

#define TEXT(string)	    .text = (string), .text_size = sizeof(string)
#define ADD(story, us, ...) story__event(story, SCRIPT_AT(us), 0, __VA_ARGS__)

static struct ev_task describe(task_id_t task, enum sched_state state)
{
	return (struct ev_task){
		.cgroup = 1,
		.child = task,
		.group = task,
		.pid = 100 + task,
		.tid = 100 + task,
		.ppid = task == SH ? 100 : 100 + SH,
		.syscall = SYSCALL_NONE,
		.state = state,
		.scope = task == OUTSIDER ? SCOPE_NON_TARGET : SCOPE_TARGET,
	};
}

static void call(struct story *s, int from, int to, task_id_t task, uint16_t syscall,
		 int64_t result)
{
	ADD(s, from, task, EV_SYSCALL_ENTER, .syscall_enter = { syscall });
	ADD(s, to, task, EV_SYSCALL_EXIT, .syscall_exit = { result, syscall });
}

static void run_child(struct story *s)
{
	ADD(s, 100, SH, EV_FORK, .info = describe(CC, SCHED_RUNNABLE), TEXT("sh"));
	ADD(s, 100, SH, EV_WAKEUP, .wakeup = { CC });
	ADD(s, 110, SH, EV_SYSCALL_ENTER, .syscall_enter = { WAIT4 });
	ADD(s, 130, SH, EV_SWITCH,
	    .sched_switch = { CC, 1, 0, WAIT4, SYSCALL_NONE, SCHED_SLEEP, SWITCH_VOLUNTARY });
	ADD(s, 140, CC, EV_EXEC, .exec = { 100 + CC }, TEXT("cc\0/bin/cc\0cc\0a b"));
	call(s, 150, 180, CC, READ, 5);
	ADD(s, 200, CC, EV_VECTOR_ENTER, .irq = { TIMER });
	ADD(s, 204, CC, EV_VECTOR_EXIT, .irq = { TIMER });
	ADD(s, 280, CC, EV_EXIT, .exit = { 3 });
	ADD(s, 290, CC, EV_WAKING, .waking = { SH });
	ADD(s, 310, CC, EV_SWITCH,
	    .sched_switch = { SH, 1, 1, SYSCALL_NONE, WAIT4, SCHED_DEAD, SWITCH_VOLUNTARY });
	ADD(s, 310, CC, EV_DEAD);
	ADD(s, 320, CC, EV_FREE);
	ADD(s, 330, SH, EV_SYSCALL_EXIT, .syscall_exit = { 100 + CC, WAIT4 });
}

static void add_crowd(struct story *s)
{
	for (task_id_t i = 0; i < 20; i++)
		ADD(s, 800, CROWD + i, EV_TASK, .info = describe(CROWD + i, SCHED_SLEEP),
		    TEXT("daemon"));
	for (task_id_t i = 20; i < 25; i++) {
		ADD(s, 900, SH, EV_FORK, .info = describe(CROWD + i, SCHED_RUNNABLE), TEXT("job"));
		ADD(s, 900, SH, EV_WAKEUP, .wakeup = { CROWD + i });
	}
}

/*
 * sh is in iowait from 620 to 820, and then waits 10 behind an idle CPU and 30 behind an outsider.
 */
static void add_io(struct story *s)
{
	const task_id_t idle = TASK_IDLE(0);
	struct ev_task boxed = describe(CROWD, SCHED_SLEEP);

	ADD(s, 600, SH, EV_SYSCALL_ENTER, .syscall_enter = { FSYNC });
	ADD(s, 610, SH, EV_BLOCK_ISSUE, .block_issue = { 1, NVME, 4096, SH, BLOCK_WRITE });
	ADD(s, 615, SH, EV_BLOCK_ISSUE, .block_issue = { 2, NVME, 512, CC, BLOCK_WRITE });
	ADD(s, 620, SH, EV_SUBJECT, .subject = { .file = JOURNAL });
	ADD(s, 620, SH, EV_SWITCH,
	    .sched_switch = { idle, 2, 0, FSYNC, SYSCALL_NONE, SCHED_BLOCKED, SWITCH_IOWAIT });
	ADD(s, 655, idle, EV_BLOCK_DONE, .block_done = { 2, NVME, true });
	ADD(s, 700, idle, EV_BLOCK_ISSUE,
	    .block_issue = { 3, DEVICE_ID(8, 16), 0, 0, BLOCK_FLUSH });
	ADD(s, 820, idle, EV_BLOCK_DONE, .block_done = { 1, NVME });
	ADD(s, 820, idle, EV_WAKING, .waking = { SH, NVME, .context = CONTEXT_IRQ });
	ADD(s, 830, idle, EV_SWITCH,
	    .sched_switch = { OUTSIDER, 1, 0, SYSCALL_NONE, SYSCALL_NONE, SCHED_RUNNABLE });
	ADD(s, 860, OUTSIDER, EV_SWITCH,
	    .sched_switch = { SH, 1, 2, SYSCALL_NONE, FSYNC, SCHED_SLEEP });
	ADD(s, 900, SH, EV_SYSCALL_EXIT, .syscall_exit = { 0, FSYNC });
	boxed.ns_pid = boxed.ns_tid = 1;
	boxed.cgroup = BOX;
	ADD(s, 950, SH, EV_FORK, .info = boxed, TEXT("init"));
}

static void add_events(struct story *s, enum script_twist twist)
{
	ADD(s, 0, SH, EV_TASK, .info = describe(SH, SCHED_ON_CPU), TEXT("sh"));
	ADD(s, 0, OUTSIDER, EV_TASK, .info = describe(OUTSIDER, SCHED_SLEEP), TEXT("stranger"));
	call(s, 10, 20, SH, READ, -4095);
	call(s, 30, 35, SH, READ_32, 0);
	call(s, 40, 42, SH, UNNAMED, -4096);
	ADD(s, 50, SH, EV_FAULT_ENTER, .fault_enter = { 0x1000 });
	ADD(s, 60, SH, EV_FAULT_EXIT, .fault_exit = { FAULT_MAJOR });
	ADD(s, 70, SH, EV_TRAP, .trap = { 3, 5 });
	run_child(s);
	ADD(s, 500, SH, EV_RENAME, .rename = { SH }, TEXT(ODD_NAME));
	if (twist == SCRIPT_LOSS || twist == SCRIPT_UNCOUNTED_LOSS) {
		ADD(s, 600, SH, EV_SYSCALL_ENTER, .syscall_enter = { READ });
		ADD(s, 610, TASK_NONE, EV_LOSS,
		    .loss = { US(50), twist == SCRIPT_LOSS ? 7 : 0, LOSS_MODE });
		ADD(s, 700, SH, EV_SYSCALL_EXIT, .syscall_exit = { 0, READ });
	}
	if (twist == SCRIPT_CROWD)
		add_crowd(s);
	if (twist == SCRIPT_IO)
		add_io(s);
}

static void add_names(struct story *story)
{
	story__name(story, NAME_SYSCALL, READ, "read");
	story__name(story, NAME_SYSCALL, READ_32, "read");
	story__name(story, NAME_SYSCALL, WAIT4, "wait4");
	story__name(story, NAME_SYSCALL, FSYNC, "fsync");
	story__name(story, NAME_FILE, JOURNAL, "/data/journal");
	story__name(story, NAME_DEVICE, NVME, "nvme0n1");
	story__name(story, NAME_CGROUP, 1, "/");
	story__name(story, NAME_CGROUP, BOX, "/box");
	story__name(story, NAME_VECTOR, TIMER, "local_timer");
}

void script__write(enum script_twist twist)
{
	const struct capture_info info = {
		.start_ns = SCRIPT_AT(0),
		.end_ns = SCRIPT_AT(1000),
		.cpus = 1,
		.families = twist == SCRIPT_SCHED_ONLY ? FAMILY_SCHED : FAMILIES_ALL,
		.whole_machine = true,
		.target = "sh " ODD_NAME,
		.missing = "this,that",
		.attempted = INFO_UNKNOWN,
		.unseen_switches = 2,
		.requests_swept = true,
		.recorder_cpu_ns = US(20),
	};
	struct story *story = story__for_file(&info);

	add_names(story);
	add_events(story, twist);
	story__write(story, "weft.data");
}
