/*
 * Keeps a flight recorder flat while files, programs and cgroups come and go. Whatever has a number
 * goes in two steps: first the kernel forgets it, and then, once the window has moved past that
 * time and no task has it any more, so does the recorder.
 */
#ifndef WEFT_RECORD_FLIGHT_PRUNER_H
#define WEFT_RECORD_FLIGHT_PRUNER_H

#include "record/drain/loader.h"
#include "record/flight/flight.h"
#include "record/load/collector.h"

/* The caller fills in the first three, which outlive it. */
struct pruner {
	struct flight *flight;
	struct collector *collector;
	struct loader *loader; /* NULL without stacks */
	uint64_t binaries_ns;  /* when the kernel was last made to forget some */
};

/* Call it about every FLUSH_INTERVAL_NS. */
int pruner__tick(struct pruner *pruner);

#endif
