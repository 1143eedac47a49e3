#include "unit/builds.h"

#include <string.h>

#include "base/util.h"

#define SLOTS	    2
#define MAKE	    1
#define MAKE_CPU    SLOTS
#define WAIT4	    61
#define LOCAL_TIMER 236

/* What make takes to start a step. */
#define START_NS (10 * NSEC_PER_USEC)

struct job {
	task_id_t task; /* or none */
	uint64_t end_ns;
};

struct maker {
	struct story *story;
	struct job jobs[SLOTS];
	uint64_t now_ns;
	task_id_t last_task;
};

/* The line is the name, the path and the arguments, with blanks between. */
static void exec(struct story *story, uint64_t time, uint16_t cpu, task_id_t task, char *line)
{
	const size_t size = strlen(line) + 1;

	for (size_t i = 0; i < size; i++)
		line[i] = line[i] == ' ' ? '\0' : line[i];
	story__event(story, time, cpu, task, EV_EXEC, .text = line, .text_size = size,
		     .exec = { TID_OF(task), TID_OF(task) });
}

static uint64_t ns_of(double ms)
{
	return (uint64_t)(ms * (double)NSEC_PER_MSEC);
}

/* Returns the time at which the task has the CPU again. */
static uint64_t starve(struct story *story, uint64_t ns, uint16_t cpu, task_id_t task, double ms)
{
	if (ms <= 0)
		return ns;
	story__switch(story, ++ns, cpu, task, IDLE, SCHED_RUNNABLE);
	ns += ns_of(ms);
	story__switch(story, ns, cpu, IDLE, task, SCHED_RUNNABLE);
	return ns;
}

static void start_step(struct maker *make, uint16_t cpu, const struct build_step *step)
{
	struct story *story = make->story;
	const task_id_t task = ++make->last_task;
	uint64_t ns = make->now_ns += START_NS;

	story__fork_as(story, ns, MAKE_CPU, MAKE, story__describe(task, SCHED_RUNNABLE, cpu));
	story__switch(story, ++ns, cpu, IDLE, task, SCHED_RUNNABLE);
	ns = starve(story, ns, cpu, task, step->starved_ms);
	exec(story, ++ns, cpu, task, test__format("cc /bin/cc -O2 -c %s", step->file));
	ns = starve(story, ns, cpu, task, step->starved_ms);
	if (step->sleep_ms > 0) {
		story__switch(story, ++ns, cpu, task, IDLE, SCHED_SLEEP);
		ns += ns_of(step->sleep_ms);
		story__event(story, ns, cpu, TASK_IDLE(cpu), EV_WAKING,
			     .waking = { task, .number = LOCAL_TIMER, .context = CONTEXT_VECTOR });
		story__switch(story, ++ns, cpu, IDLE, task, SCHED_RUNNABLE);
	}
	if (step->unknown_ms > 0) {
		story__switch(story, ++ns, cpu, task, IDLE, SCHED_RUNNABLE);
		story__mute(story);
		story__switch(story, ++ns, cpu, IDLE, task, SCHED_RUNNABLE);
		story__unmute(story);
		ns += ns_of(step->unknown_ms);
		story__switch(story, ns, cpu, task, IDLE, SCHED_RUNNABLE);
		story__switch(story, ++ns, cpu, IDLE, task, SCHED_RUNNABLE);
	}
	make->jobs[cpu] = (struct job){ task, ns + ns_of(step->work_ms) };
}

/* Returns the slot that has come free. */
static uint16_t await_step(struct maker *make)
{
	const struct job *jobs = make->jobs;
	const uint16_t cpu = !jobs[0].task || (jobs[1].task && jobs[1].end_ns < jobs[0].end_ns);
	const struct job job = jobs[cpu];
	struct story *story = make->story;

	ASSERT_GT(job.end_ns, make->now_ns + 2);
	story__enter(story, make->now_ns + 1, MAKE_CPU, MAKE, MODE_SYSCALL, WAIT4);
	story__switch(story, make->now_ns + 2, MAKE_CPU, MAKE, IDLE, SCHED_SLEEP);
	story__exit(story, job.end_ns, cpu, job.task);
	story__waking(story, job.end_ns + 1, cpu, job.task, MAKE);
	story__switch(story, job.end_ns + 2, cpu, job.task, IDLE, SCHED_DEAD);
	story__switch(story, job.end_ns + 3, MAKE_CPU, IDLE, MAKE, SCHED_RUNNABLE);
	story__leave(story, job.end_ns + 4, MAKE_CPU, MAKE, MODE_SYSCALL, WAIT4);
	make->now_ns = job.end_ns + 4;
	make->jobs[cpu].task = TASK_NONE;
	return cpu;
}

void build__write(const char *path, struct build build)
{
	const uint16_t slots = build.serial ? 1 : SLOTS;
	struct story *story = story__for_file(&(struct capture_info){
		.start_ns = STORY_START,
		.cpus = SLOTS + 1,
		.families = FAMILY_SCHED | FAMILY_SYSCALL,
		.target = "make",
		.attempted = INFO_UNKNOWN,
	});
	struct maker make = { story, .now_ns = STORY_START + 1, .last_task = MAKE };

	story__name(story, NAME_SYSCALL, WAIT4, "wait4");
	story__name(story, NAME_VECTOR, LOCAL_TIMER, "local_timer");
	story__dump(story, make.now_ns, MAKE, story__describe(MAKE, SCHED_ON_CPU, MAKE_CPU));
	exec(story, make.now_ns, MAKE_CPU, MAKE, test__format("make /bin/make"));
	for (uint16_t i = 0; build.steps[i].file; i++)
		start_step(&make, i < slots ? i : await_step(&make), &build.steps[i]);
	if (build.loses_events)
		story__event(story, make.now_ns, 0, TASK_NONE, EV_LOSS,
			     .loss = { 1, 1, LOSS_MODE });
	while (make.jobs[0].task || make.jobs[1].task)
		await_step(&make);
	if (!build.unfinished) {
		story__event(story, ++make.now_ns, MAKE_CPU, MAKE, EV_EXIT,
			     .exit = { build.exit_code });
		story__switch(story, ++make.now_ns, MAKE_CPU, MAKE, IDLE, SCHED_DEAD);
	}
	story__info(story)->end_ns = make.now_ns + START_NS;
	story__write(story, path);
}
