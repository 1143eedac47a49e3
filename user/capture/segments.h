/* The parts of a raw stack's text, by what they hold. wire.h has the layout. */
#ifndef WEFT_CAPTURE_SEGMENTS_H
#define WEFT_CAPTURE_SEGMENTS_H

#include "capture/event.h"

enum segment_kind {
	SEGMENT_KERNEL_FRAMES,
	SEGMENT_USER_FRAMES,
	SEGMENT_COPY,	     /* with the registers and the extent */
	SEGMENT_SECOND_COPY, /* with its address */
	SEGMENT_MANAGED_FRAMES,
	SEGMENT_KINDS,
};

/* Borrowed from the event, and not aligned. One that the stack lacks has a size of 0. */
struct segment {
	const char *bytes;
	size_t size;
};

/*
 * Returns false if the text is shorter than the event says. No segment reaches past it even then.
 */
bool split_raw_stack(const struct event *event, struct segment segments[static SEGMENT_KINDS]);

#endif
