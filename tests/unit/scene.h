/*
 * Writes a sealed capture of one second, in which each task has a CPU of its own and runs unless it
 * is said to do something else. Tasks count from 1. Times are in milliseconds, and rise for each task.
 */
#ifndef WEFT_TESTS_SCENE_H
#define WEFT_TESTS_SCENE_H

#include "capture/writer.h"
#include "harness/rows.h"

#define MSEC(n) ((n)*INT64_C(1000000))

struct scene;

struct scene_wait {
	task_id_t task;
	int from, to;
	task_id_t waker;      /* or none, for an interrupt */
	uint64_t futex;	      /* without one, the task is in fsync(/data/journal) on vda */
	const char *function; /* the one frame of its stack, which is the kernel's; or NULL */
};

/* The names end in NULL. */
struct scene *scene__new(const char *const names[], uint64_t families_off);
void scene__wait(struct scene *scene, struct scene_wait wait);
/* A task outside the capture, named hog, takes the CPU. */
void scene__preempt(struct scene *scene, task_id_t task, int from, int to);
void scene__fault(struct scene *scene, task_id_t task, int from, int to);
void scene__softirq(struct scene *scene, task_id_t task, int from, int to);
void scene__irq(struct scene *scene, task_id_t task, int from, int to);
/* The task is in one futex call, from which it may wake several others. */
void scene__futex_call(struct scene *scene, task_id_t task, int from, int to);
void scene__write(struct scene *scene, const char *path);

#endif
