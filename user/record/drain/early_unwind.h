/*
 * Unwinds stacks in the drain where that is cheap, since it costs far less than compressing their
 * copies. The rest are left to seal. One drain thread makes all the calls; none of them waits.
 */
#ifndef WEFT_RECORD_DRAIN_EARLY_UNWIND_H
#define WEFT_RECORD_DRAIN_EARLY_UNWIND_H

#include "record/drain/loader.h"
#include "symbols/binaries.h"

struct early_unwind;

struct early_unwind_opts {
	struct binaries *binaries; /* the loader's, unless it lends them or has finished */
	struct late_names *names;
	struct runtime_reader *runtimes; /* or NULL */
	bool keep_copies;
};

int early_unwind__new(const struct early_unwind_opts *opts, struct early_unwind **early);
void early_unwind__delete(struct early_unwind *early);

/* These two take what comes through the lifecycle ring. The binary's path follows it. */
int early_unwind__add_binary(struct early_unwind *early, const struct wire_binary *binary);
int early_unwind__observe(struct early_unwind *early, const struct event *event);

/* Takes the count of records that did not fit in that ring. */
int early_unwind__note_losses(struct early_unwind *early, uint32_t losses);

/* Puts a raw stack's frames in place of its copy, if it can. They last until the next call. */
int early_unwind__try(struct early_unwind *early, struct event *event);

/* For the recorder's main thread. */
struct loader *early_unwind__loader(const struct early_unwind *early);

#endif
