/* One ring on its way into one stream of the capture. One thread at a time uses a source. */
#ifndef WEFT_RECORD_DRAIN_SOURCE_H
#define WEFT_RECORD_DRAIN_SOURCE_H

#include <stdatomic.h>

#include "capture/writer.h"
#include "record/drain/early_unwind.h"
#include "record/drain/late_names.h"
#include "record/load/collector.h"

struct ring_buffer;

struct source {
	/* The owner sets these before source__open(). */
	const struct collector *collector;
	struct late_names *names;
	struct early_unwind *early;	 /* NULL without stacks */
	struct runtime_reader *runtimes; /* likewise, or with --native */
	struct source *lifecycle;	 /* for the ring of stacks, which shares its thread */
	struct capture_stream *stream;
	struct ring_desc ring;
	uint16_t cpu; /* whose ring it is; CPU_NONE for one that they share */

	/* Any thread may read these. */
	_Atomic uint64_t events;
	_Atomic uint64_t lost;
	_Atomic uint64_t lost_stacks; /* among those */
	_Atomic uint64_t lost_ends;   /* likewise: of requests */

	struct ring_buffer *consumer; /* NULL until it is opened: there is only loss to take */
	int64_t budget;		      /* bytes that this turn may still take */
	uint64_t last_ns;	      /* of the latest record */
	uint64_t taken;		      /* events, not yet added to the count above */
	bool has_sightings;	      /* that the reader of runtimes has not been woken for */
	uint64_t runtime_mapped_ns;   /* when a process last mapped what may be a runtime */
	unsigned int early_looks;     /* that are left: see source__patience_ns() */
	uint64_t lost_from_ns[LOSS_CLASSES]; /* the span of the last loss that was reported */
	uint64_t lost_until_ns[LOSS_CLASSES];
	int err;
};

int source__open(struct source *source);
void source__close(struct source *source);

/* Takes a turn's worth of records, and any loss. Returns 1 if the ring has more, else 0. */
int source__drain(struct source *source);

/* Its thread is about to sleep. Returns for how long it may, unless the ring wakes it. */
uint64_t source__patience_ns(struct source *source);

/* Fetches records that have lingered in the kernel, and writes out all that the stream holds. */
int source__flush(struct source *source);

/* Adds a loss event to a stream. */
int stream__add_loss(struct capture_stream *stream, uint16_t cpu, uint64_t from_ns,
		     struct ev_loss loss);

#endif
