/*
 * Keeps the drain out of the traced program's way. Its threads run only where a CPU would be idle,
 * until a ring fills up or a deadline passes. Then they go ahead of all other work.
 */
#ifndef WEFT_RECORD_PACER_H
#define WEFT_RECORD_PACER_H

#include <pthread.h>
#include <stdbool.h>

#include "record/collector.h"

struct pacer;

int pacer__new(struct pacer **pacer);
/* Leaves every thread ahead of other work. They must not have ended yet. */
void pacer__delete(struct pacer *pacer);

/* The ring must wake its readers several times before it is full. */
int pacer__watch(struct pacer *pacer, struct ring_desc ring);
/* The thread keeps moving its deadline, a time on CLOCK_MONOTONIC. */
int pacer__add(struct pacer *pacer, pthread_t thread, const _Atomic uint64_t *deadline_ns);

/* Nothing can be added after this. */
int pacer__start(struct pacer *pacer);

/* Puts the calling thread ahead of other work. Returns false without CAP_SYS_NICE. */
bool raise_priority(void);

#endif
