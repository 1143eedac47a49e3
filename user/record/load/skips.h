/*
 * The events that were lost because the kernel skipped a program. bpf/core/skips.bpf.c finds them.
 */
#ifndef WEFT_RECORD_LOAD_SKIPS_H
#define WEFT_RECORD_LOAD_SKIPS_H

#include <stdint.h>

#include "capture/writer.h"
#include "record/load/probes.h"

struct skips;

/* Once the programs are loaded. The probes outlive it. */
int skips__new(const struct probes *probes, struct skips **skips);
void skips__delete(struct skips *skips);

/* Adds a loss for each skip so far. None is dated before from_ns, the time of the last call. */
int skips__report(struct skips *skips, struct capture_stream *stream, uint64_t from_ns);

/* How many events those losses hold. */
uint64_t skips__total(const struct skips *skips);

#endif
