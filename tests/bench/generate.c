/*
 * Usage: generate FILE EVENTS TASKS [CPUS]
 * Writes a raw capture of a busy server: on each CPU a task returns from read(), works, calls
 * read() again, wakes another and sleeps.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "capture/writer.h"
#include "ui/messages.h"

#define CPUS_DEFAULT 8
#define READ	     0
#define TASKS_MAX    1000000
#define THREADS	     10	 /* in each process */
#define GAP_NS	     500 /* the most between two events */
#define TURN_EVENTS  4

struct machine {
	struct capture_writer *writer;
	uint64_t now_ns;
	task_id_t tasks;
	uint16_t cpus;
	task_id_t current[CPUS_MAX];
	bool *running;	    /* by serial */
	uint16_t *switches; /* likewise */
};

static int emit(struct machine *machine, uint16_t cpu, struct event event)
{
	event.time = machine->now_ns;
	event.cpu = cpu;
	machine->now_ns += event.type == EV_TASK ? 0 : 1 + lrand48() % GAP_NS;
	return capture_stream__add(capture_writer__stream(machine->writer, cpu), &event);
}

static int describe(struct machine *machine, task_id_t task)
{
	static const char name[] = "server";
	const uint32_t leader = task - (task - 1) % THREADS;
	const uint16_t cpu = (task - 1) % machine->cpus;
	const struct ev_task info = {
		.group = leader,
		.pid = 1000 + leader,
		.tid = 1000 + task,
		.syscall = READ,
		.task_cpu = cpu,
		.state = task <= machine->cpus ? SCHED_ON_CPU : SCHED_SLEEP,
		.scope = SCOPE_TARGET,
		.flags = task == leader ? 0 : TASK_THREAD,
	};

	if (task <= machine->cpus) {
		machine->current[cpu] = task;
		machine->running[task] = true;
	}
	return emit(machine, cpu,
		    (struct event){ .text = name,
				    .text_size = sizeof(name),
				    .task = task,
				    .type = EV_TASK,
				    .info = info });
}

static task_id_t pick_sleeper(const struct machine *machine)
{
	for (;;) {
		const task_id_t task = 1 + (task_id_t)(drand48() * machine->tasks);

		if (!machine->running[task])
			return task;
	}
}

static int take_turn(struct machine *machine, uint16_t cpu)
{
	const task_id_t task = machine->current[cpu], next = pick_sleeper(machine);
	const struct event events[TURN_EVENTS] = {
		{ .task = task, .type = EV_SYSCALL_EXIT, .syscall_exit = { 1, READ } },
		{ .task = task, .type = EV_SYSCALL_ENTER, .syscall_enter = { READ } },
		{ .task = task,
		  .type = EV_WAKING,
		  .waking = { .target = next, .target_cpu = cpu } },
		{ .task = task,
		  .type = EV_SWITCH,
		  .sched_switch = { next, ++machine->switches[task], machine->switches[next], READ,
				    READ, SCHED_SLEEP, SWITCH_VOLUNTARY } },
	};
	int err = 0;

	for (int i = 0; !err && i < TURN_EVENTS; i++)
		err = emit(machine, cpu, events[i]);
	machine->current[cpu] = next;
	machine->running[task] = false;
	machine->running[next] = true;
	return err;
}

static int simulate(struct machine *machine, uint64_t events)
{
	struct capture_info info = {
		.start_ns = machine->now_ns,
		.cpus = machine->cpus,
		.families = FAMILY_SCHED | FAMILY_SYSCALL,
		.whole_machine = true,
		.end_ns = INFO_UNKNOWN,
	};
	int err = capture_writer__add_info(machine->writer, &info);

	for (task_id_t task = 1; !err && task <= machine->tasks; task++)
		err = describe(machine, task);
	for (uint64_t done = machine->tasks; !err && done < events; done += TURN_EVENTS)
		err = take_turn(machine, lrand48() % machine->cpus);
	info.end_ns = machine->now_ns;
	return err ?: capture_writer__finish(machine->writer, &info);
}

static int generate(const char *path, uint64_t events, task_id_t tasks, uint16_t cpus)
{
	const struct capture_writer_opts opts = { creat(path, 0600), path, cpus };
	struct machine machine = { .now_ns = NSEC_PER_SEC, .tasks = tasks, .cpus = cpus };
	int err;

	if (opts.fd < 0)
		return log_error(-errno, "cannot create %s: %m", path);
	machine.switches = calloc(tasks + 1, sizeof(*machine.switches));
	machine.running = calloc(tasks + 1, sizeof(*machine.running));
	err = machine.switches && machine.running ? capture_writer__new(&opts, &machine.writer) :
						    -ENOMEM;
	err = err ?: simulate(&machine, events);
	capture_writer__delete(machine.writer);
	free(machine.switches);
	free(machine.running);
	close(opts.fd);
	return err;
}

int main(int argc, char **argv)
{
	uint64_t events, tasks, cpus = CPUS_DEFAULT;

	log__use(&messages_on_stderr);
	if (argc < 4 || argc > 5 || parse_number(argv[2], UINT64_MAX / GAP_NS, &events) ||
	    parse_number(argv[3], TASKS_MAX, &tasks) ||
	    (argc == 5 && parse_number(argv[4], CPUS_MAX, &cpus)) || !cpus || tasks <= cpus) {
		log_error(
			-EINVAL,
			"usage: generate FILE EVENTS TASKS [CPUS], with more tasks than CPUs, and at most %d",
			TASKS_MAX);
		return EXIT_FAILURE;
	}
	return generate(argv[1], events, (task_id_t)tasks, (uint16_t)cpus) ? EXIT_FAILURE :
									     EXIT_SUCCESS;
}
