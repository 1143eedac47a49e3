/* The threads that move records from the kernel's rings to the capture. */
#ifndef WEFT_RECORD_DRAIN_DRAIN_H
#define WEFT_RECORD_DRAIN_DRAIN_H

#include "base/util.h"
#include "capture/writer.h"
#include "record/drain/early_unwind.h"
#include "record/drain/late_names.h"
#include "record/load/collector.h"

/* How often all streams are written out, which bounds what a killed recorder loses. */
#define FLUSH_INTERVAL_NS (250 * NSEC_PER_MSEC)

/* Events of equal time are ordered by stream, so a task and its stack come before its switch. */
enum {
	STREAM_LIFECYCLE,
	STREAM_STACKS,
	STREAM_RECORDER, /* not the drain's */
	STREAM_FIRST_CPU,
};

struct drain;

struct drain_totals {
	uint64_t events;
	uint64_t lost;
	uint64_t lost_stacks; /* among those */
	uint64_t lost_ends;   /* likewise: of requests, which the kernel hid */
	bool full;	      /* the file has come to stop_bytes */
	int err;	      /* what has stopped a thread; it was reported */
};

/* All outlive the drain. */
struct drain_opts {
	struct collector *collector;
	struct late_names *names;
	struct early_unwind *early;	 /* NULL without stacks */
	struct runtime_reader *runtimes; /* likewise, or with --native */
	uint64_t stop_bytes;		 /* the size of the file that ends the recording; or 0 */
	bool paced;			 /* it uses idle time while it can */
};

/* Maps the rings. */
int drain__new(const struct drain_opts *opts, struct drain **drain);
void drain__delete(struct drain *drain);

int drain__start(struct drain *drain, struct capture_writer *writer);

/* Takes up the rings that the collector has added. Call it about every FLUSH_INTERVAL_NS. */
int drain__tick(struct drain *drain);

/* Ends the threads and empties the rings, which nothing writes to any more. */
int drain__finish(struct drain *drain);

struct drain_totals drain__totals(const struct drain *drain);

#endif
