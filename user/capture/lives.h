/*
 * Roughly when each task is there in a sealed capture, so that a question about some of them can pass
 * over the rest. A task has an entry for each of the ids that it has had.
 */
#ifndef WEFT_CAPTURE_LIVES_H
#define WEFT_CAPTURE_LIVES_H

#include "base/vec.h"
#include "capture/info.h"
#include "wire.h"

/* A capture with more than these has none. */
#define LIVES_MAX (1 << 20)

/* Stored in captures. */
struct life_entry {
	task_id_t task;
	uint32_t tid, pid;
	uint16_t first, last; /* slices of the capture */
};

typedef VEC(struct life_entry) life_list_t;

/* The slice that has a time, and the time at which one begins. */
uint16_t life_slice_at(const struct capture_info *info, uint64_t time_ns);
uint64_t life_slice_start(const struct capture_info *info, uint32_t slice);

/* Each entry becomes its difference from the one before, which is how they are stored; and back. */
void lives__pack(life_list_t *lives);
void lives__unpack(life_list_t *lives);

#endif
