/*
 * A story of one second from 2026-01-31T13:03:07Z on, for a sealed capture. Each task has a CPU of its own, and runs unless it
 * is said to do something else. Tasks count from 1. Times are in milliseconds, and rise for each
 * task.
 */
#ifndef WEFT_TESTS_SCENE_H
#define WEFT_TESTS_SCENE_H

#include "harness/rows.h"
#include "harness/story.h"

#define MSEC(n) ((n)*INT64_C(1000000))

struct scene_wait {
	task_id_t task;
	int from, to;
	task_id_t waker;      /* or none, for an interrupt */
	uint64_t futex;	      /* without one, the task is in fsync(/data/journal) on vda */
	const char *function; /* the one frame of its stack, which is the kernel's; or NULL */
};

#define SCENE_TIMER  UINT32_MAX
#define SCENE_NEVER  (UINT32_MAX - 1)
#define SCENE_UNSEEN (UINT32_MAX - 2) /* the kernel hides the wakeup */
#define SCENE_HOG    7		      /* the task that scene__preempt() gives a CPU */
#define SCENE_POD    2		      /* the number of the cgroup /pod */

enum scene_syscall {
	SCENE_READ = 0,
	SCENE_WRITE = 1,
	SCENE_ACCEPT = 43,
	SCENE_SENDTO = 44,
	SCENE_RECVFROM = 45,
	SCENE_WAIT4 = 61,
	SCENE_FCNTL = 72,
	SCENE_FSYNC = 74,
	SCENE_FUTEX = 202,
	SCENE_NANOSLEEP = 230,
	SCENE_EPOLL_WAIT = 232,
};

/* A syscall that sleeps from its start to its end, if it has a waker. */
struct scene_call {
	task_id_t task;
	double from, to;
	enum scene_syscall syscall;
	task_id_t waker; /* or SCENE_TIMER, SCENE_NEVER or SCENE_UNSEEN */
	uint32_t sp;
	uint64_t futex;
	int result;
};

/* The names end in NULL. */
struct story *scene__new(const char *const names[], uint64_t families_off);
/* As record --light sees it. Of the calls that do not sleep, only sends and receives show. */
struct story *scene__new_light(const char *const names[]);
void scene__wait(struct story *story, struct scene_wait wait);
void scene__call(struct story *story, struct scene_call call);
/* A stack of one frame, for the event that the task has next. */
void scene__kernel_stack(struct story *story, task_id_t task, int ms, enum stack_reason reason,
			 const char *function);
/* An event of the task's own, on its CPU. */
#define scene__event(story, task, ms, type, ...) \
	story__event(story, scene__time(ms), (task)-1, task, type, __VA_ARGS__)
uint64_t scene__time(double ms);
/* A task outside the capture, named hog, takes the CPU. */
void scene__preempt(struct story *story, task_id_t task, int from, int to);
void scene__fault(struct story *story, task_id_t task, int from, int to);
void scene__softirq(struct story *story, task_id_t task, int from, int to);
void scene__irq(struct story *story, task_id_t task, int from, int to);
/* The task is in one futex call, from which it may wake several others. */
void scene__futex_call(struct story *story, task_id_t task, int from, int to);
void scene__write(struct story *story, const char *path);
/* Writes weft.data. */
json_t *scene__findings(struct story *story);
/* In weft.data, those of a millisecond or more: "holder work 20 inferred, waiter timer 5". */
const char *scene__causes(const char *task, const char *from, const char *to);

#endif
