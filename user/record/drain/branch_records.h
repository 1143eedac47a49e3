/* Turns the processor's record of its last branches into events. */
#ifndef WEFT_RECORD_DRAIN_BRANCH_RECORDS_H
#define WEFT_RECORD_DRAIN_BRANCH_RECORDS_H

#include "capture/event.h"

#define BRANCH_EVENTS_MAX (1 + WIRE_BRANCHES_MAX)

/*
 * Takes a WIRE_BRANCHES record. Gives a gap and then the branches, oldest first, all at the time of
 * the sample, and returns how many events those are.
 */
size_t decode_branch_records(const struct wire_header *record, uint16_t cpu,
			     struct event events[BRANCH_EVENTS_MAX]);

#endif
