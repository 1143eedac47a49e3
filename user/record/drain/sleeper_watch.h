/* The thread that takes the stacks of long waits which began without one, in a light recording. */
#ifndef WEFT_RECORD_DRAIN_SLEEPER_WATCH_H
#define WEFT_RECORD_DRAIN_SLEEPER_WATCH_H

#include "record/load/collector.h"

struct sleeper_watch;

/* The collector outlives it. */
int sleeper_watch__start(struct collector *collector, struct sleeper_watch **watch);

/* Ends the thread. Returns the error that had ended it before, which was reported. It may be NULL. */
int sleeper_watch__stop(struct sleeper_watch *watch);

#endif
