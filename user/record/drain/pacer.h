/*
 * Keeps the drain out of the traced program's way. Its threads work only where a CPU would be idle,
 * until a ring fills up or a deadline passes. Then the pacer puts them ahead of all other work.
 */
#ifndef WEFT_RECORD_DRAIN_PACER_H
#define WEFT_RECORD_DRAIN_PACER_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/util.h"
#include "record/load/collector.h"

/*
 * A thread that is raised may wait two ticks for a CPU. A flood fills a smaller ring in that time.
 */
#define PACED_RING_BYTES_MIN	   (8 * MIB)
#define PACED_LIGHT_RING_BYTES_MIN (4 * MIB)

struct pacer;

/* What the pacer knows of a thread, which that keeps up to date. */
struct paced_thread {
	_Atomic pid_t tid;	      /* 0 while it has raised itself */
	_Atomic uint64_t deadline_ns; /* on CLOCK_MONOTONIC */
};

/* The caller deletes it, also after a failure. */
int pacer__new(struct pacer **pacer);
/* Once it is stopped, and its threads have ended. */
void pacer__delete(struct pacer *pacer);

/* The pacer looks at the ring's backlog, in bytes, whenever the ring wakes its readers. */
int pacer__watch(struct pacer *pacer, struct ring_desc ring, uint64_t backlog_max);
int pacer__add(struct pacer *pacer, const struct paced_thread *thread);

/* Nothing can be added after this. Before it, no thread gives way. */
int pacer__start(struct pacer *pacer);
/* Leaves every thread ahead of other work. */
void pacer__stop(struct pacer *pacer);

/* A thread calls these before each turn of work, before it sleeps, and before it ends. */
void pacer__give_way(const struct pacer *pacer, struct paced_thread *self);
void pacer__rest(const struct pacer *pacer, struct paced_thread *self);
void paced_thread__rise(struct paced_thread *self);

/* Puts the calling thread ahead of other work. Returns false if it may not. */
bool raise_priority(void);

#endif
