/* Short words for the stories of the replay tests. */
#ifndef WEFT_TESTS_REPLAY_WORDS_H
#define WEFT_TESTS_REPLAY_WORDS_H

#include "harness/story.h"

#define AT(ns)	(STORY_START + (ns)) /* since the capture began */
#define CPU(n)	(n)
#define TASK(n) (n) /* from 1 */

#define RUNNABLE SCHED_RUNNABLE
#define SLEEP	 SCHED_SLEEP
#define BLOCKED	 SCHED_BLOCKED
#define DEAD	 SCHED_DEAD

#endif
