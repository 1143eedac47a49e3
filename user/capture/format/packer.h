/* Gathers events into the columns of one chunk. */
#ifndef WEFT_CAPTURE_FORMAT_PACKER_H
#define WEFT_CAPTURE_FORMAT_PACKER_H

#include <sys/types.h>
#include <sys/uio.h>

#include "capture/event.h"
#include "capture/format/chunk.h"

struct packer;

/* Returns NULL without memory. */
struct packer *packer__new(void);
void packer__delete(struct packer *packer);

/*
 * Takes events of known types, for as long as it has room. Text that does not end in a NUL gets
 * one. Returns how many, or -ENOMEM, after which the packer is only good for deleting.
 */
ssize_t packer__add(struct packer *packer, const struct event *events, size_t count,
		    uint32_t records);

/* How many events it lacks of this many; 0 also if it has enough text for a chunk. */
size_t packer__room(const struct packer *packer, uint32_t records);

/*
 * Describes the events in header, and points parts at the pieces of the payload, which stay the
 * packer's. Returns how many, or -ENOMEM. Nothing more may be added before a reset.
 */
ssize_t packer__finish(struct packer *packer, struct chunk_header *header,
		       const struct iovec **parts);

/* Empties it, and keeps its memory. */
void packer__reset(struct packer *packer);

#endif
