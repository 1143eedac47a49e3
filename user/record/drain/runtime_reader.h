/*
 * The thread that reads the memory of managed runtimes: it tells the BPF programs how each such
 * process is laid out, and names the code that they sight. The drain never waits for it.
 */
#ifndef WEFT_RECORD_DRAIN_RUNTIME_READER_H
#define WEFT_RECORD_DRAIN_RUNTIME_READER_H

#include "record/drain/late_names.h"
#include "record/load/collector.h"
#include "symbols/binary.h"

struct runtime_reader;

/* Both outlive it. */
int runtime_reader__new(struct collector *collector, struct late_names *names,
			struct runtime_reader **reader);
void runtime_reader__delete(struct runtime_reader *reader);

/* For the loader, with each file that it has looked for. The binary is NULL if it found none. */
int runtime_reader__judge(struct runtime_reader *reader, uint32_t number, struct binary *binary);

/* Likewise for the loader, with a set of numbers. After this it does not use their binaries. */
void runtime_reader__forget(struct runtime_reader *reader, const struct hashmap *numbers);

/* These two are for the drain. A sighting's size includes its excerpts. */
int runtime_reader__add_map(struct runtime_reader *reader, const struct ev_map *map,
			    const struct wire_mapper *mapper);
int runtime_reader__add_sighting(struct runtime_reader *reader,
				 const struct wire_sighting *sighting, size_t size);

/* Sightings wait for this, so that those of one stack share what is read for them. */
void runtime_reader__wake(struct runtime_reader *reader);

/* Waits a short while for the mappings that were sent so far. Returns whether any had a runtime. */
bool runtime_reader__settle(struct runtime_reader *reader);

/* Its first error so far. */
int runtime_reader__error(const struct runtime_reader *reader);

/* Ends the thread once all sightings are named. Returns its first error. */
int runtime_reader__finish(struct runtime_reader *reader);

#endif
