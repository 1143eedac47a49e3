/*
 * The story of a build, for a file. Task 1 is the recorded command, and is on CPU 0 at the start.
 * Times are in milliseconds. A command has single spaces between its words, and a ~ for a space
 * within one.
 */
#ifndef WEFT_TESTS_REPLAY_BUILDS_H
#define WEFT_TESTS_REPLAY_BUILDS_H

#include "harness/story.h"

#define BUILD_AT(ms) (STORY_START + (uint64_t)(ms)*1000000)

struct story *build__new(unsigned int cpus, int length_ms, const char *command);
void build__exec(struct story *story, int ms, unsigned int cpu, task_id_t task,
		 const char *command);
/* The child is forked, execs a nanosecond later, and is left waiting for the CPU. */
void build__spawn(struct story *story, int ms, unsigned int cpu, task_id_t parent, task_id_t child,
		  const char *command);

#endif
