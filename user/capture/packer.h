/* Gathers events into the columns of one chunk. */
#ifndef WEFT_CAPTURE_PACKER_H
#define WEFT_CAPTURE_PACKER_H

#include <sys/types.h>
#include <sys/uio.h>

#include "capture/chunk.h"
#include "capture/event.h"

struct packer;

/* Returns NULL without memory. */
struct packer *packer__new(void);
void packer__delete(struct packer *packer);

/*
 * The type must be known. Returns 0 or -ENOMEM, after which the packer is only good for deleting.
 * Text that does not end in a NUL gets one.
 */
int packer__add(struct packer *packer, const struct event *event);

/* Whether it has this many events, or enough text for a chunk. */
bool packer__is_full(const struct packer *packer, uint32_t records);

/*
 * Describes the events in header, and points parts at the pieces of the payload, which stay the
 * packer's. Returns how many, or -ENOMEM. Nothing more may be added before a reset.
 */
ssize_t packer__finish(struct packer *packer, struct chunk_header *header,
		       const struct iovec **parts);

/* Empties it, and keeps its memory. */
void packer__reset(struct packer *packer);

#endif
