/*
 * The builder of every test's events. A story goes either to a model, whose answers it keeps as
 * text to compare, or into a capture. Like the recorder, it fills in each switch's counts and
 * modes. Any failure ends the test.
 */
#ifndef WEFT_TESTS_HARNESS_STORY_H
#define WEFT_TESTS_HARNESS_STORY_H

#include "harness/harness.h"
#include "model/model.h"

#define STORY_START UINT64_C(1000000)
#define IDLE	    TASK_IDLE(CPUS_MAX - 1) /* that of the event's CPU */
#define TID_OF(n)   (100 + (n))

struct story;

struct story_opts {
	unsigned int cpus;
	unsigned int families_off;
	bool target_only;
	uint64_t from_ns;
	uint64_t to_ns;
};

/* A capture of the whole machine, with every family. */
struct story *story__new(unsigned int cpus);
struct story *story__open(const struct story_opts *opts);
void story__delete(struct story *story);
/* For more observers. */
struct model *story__model(const struct story *story);

/*
 * One for a file, which has no model. Its events may be told in any order, and those of syscalls,
 * faults and interrupts are left out if the info has no syscalls. Their text is borrowed.
 */
struct story *story__for_file(const struct capture_info *info);
struct capture_info *story__info(struct story *story);
void story__name(struct story *story, enum name_kind kind, uint64_t number, const char *name);
/* Writes a raw capture, and deletes the story. */
void story__write(struct story *story, const char *path);
/* All three at once, for a list of events. Clears the names. */
void story__write_list(const char *path, const struct capture_info *info, struct names *names,
		       const struct event *events, size_t count);

void story__tell(struct story *story, const struct event *event);
#define story__event(story, when, on, who, what, ...)       \
	story__tell(story, &(struct event){ .time = (when), \
					    .task = (who),  \
					    .cpu = (on),    \
					    .type = (what), \
					    __VA_ARGS__ })

/* What is told between these two happens, but does not reach the model. */
void story__mute(struct story *story);
void story__unmute(struct story *story);
void story__end(struct story *story, uint64_t time);

/* A target that leads a process of its own, for a test to change before a dump or a fork. */
struct ev_task story__describe(task_id_t task, enum sched_state state, unsigned int cpu);
void story__dump(struct story *story, uint64_t time, task_id_t task, struct ev_task info);
/* The task was on the CPU at the start, in user mode. */
void story__running(struct story *story, unsigned int cpu, task_id_t task);
/* The task was off CPU at the start: runnable in user mode, or waiting in syscall 0. */
void story__waiting(struct story *story, task_id_t task, enum sched_state state);
void story__fork_as(struct story *story, uint64_t time, unsigned int cpu, task_id_t maker,
		    struct ev_task info);
void story__fork(struct story *story, uint64_t time, unsigned int cpu, task_id_t maker,
		 task_id_t child);
void story__clone(struct story *story, uint64_t time, unsigned int cpu, task_id_t leader,
		  task_id_t thread);
/* The task takes the leader's tid, and runs /bin/NAME. */
void story__exec(struct story *story, uint64_t time, unsigned int cpu, task_id_t task,
		 task_id_t leader, const char *name);
void story__rename(struct story *story, uint64_t time, unsigned int cpu, task_id_t task,
		   const char *name);
void story__exit(struct story *story, uint64_t time, unsigned int cpu, task_id_t task);
void story__dead(struct story *story, uint64_t time, unsigned int cpu, task_id_t task);
void story__free_task(struct story *story, uint64_t time, unsigned int cpu, task_id_t task);

void story__switch(struct story *story, uint64_t time, unsigned int cpu, task_id_t prev,
		   task_id_t next, enum sched_state state);
/* The task blocks in iowait. */
void story__await_io(struct story *story, uint64_t time, unsigned int cpu, task_id_t prev,
		     task_id_t next);
/* It takes an idle CPU, and a light recording sees that a signal awaits it. */
void story__resume_for_signal(struct story *story, uint64_t time, unsigned int cpu, task_id_t task);
void story__waking(struct story *story, uint64_t time, unsigned int cpu, task_id_t waker,
		   task_id_t target);
void story__wakeup(struct story *story, uint64_t time, unsigned int cpu, task_id_t waker,
		   task_id_t target);

/* The number is that of the syscall, softirq, irq or vector. A trap is a page fault. */
void story__enter(struct story *story, uint64_t time, unsigned int cpu, task_id_t task,
		  enum mode_kind kind, uint32_t number);
void story__leave(struct story *story, uint64_t time, unsigned int cpu, task_id_t task,
		  enum mode_kind kind, uint32_t number);
/* The type and payload of such events, for a test that makes its own. */
struct event story__mode_entry(enum mode_kind kind, uint32_t number);
struct event story__mode_exit(enum mode_kind kind, uint32_t number);

void story__loss(struct story *story, uint64_t time, unsigned int cpu, enum loss_class class,
		 uint64_t until);

size_t story__live_tasks(const struct story *story);
const struct task *story__task(const struct story *story, task_id_t task);
/* The spans so far: "user 0-10, sleep 10-20 by task 2, runnable 20-25 cut". */
const char *story__states(struct story *story, task_id_t task);
const char *story__cpu_states(struct story *story, unsigned int cpu);
/*
 * The mode spans in the order of their ends: "trap 14 5-8, syscall 0 ..2-10..". Dots stand for an
 * entry or an exit that was not seen.
 */
const char *story__modes(struct story *story, task_id_t task);
/* The tasks that are done, in order and without idle ones: "2, 1". */
const char *story__done(const struct story *story);

#endif
