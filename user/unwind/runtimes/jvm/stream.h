/* HotSpot's compressed streams of numbers, read from a process. */
#ifndef WEFT_UNWIND_RUNTIMES_JVM_STREAM_H
#define WEFT_UNWIND_RUNTIMES_JVM_STREAM_H

#include "unwind/runtimes/jvm/facts.h"

/* The caller fills in the first four, and zeroes the rest. */
struct jvm_stream {
	const struct jvm_facts *facts;
	struct process_memory *memory;
	uint64_t next, end;

	bool failed; /* it sticks, and all that follows is 0 */
	uint8_t bytes[256];
	size_t taken, count;
};

uint8_t jvm_stream__byte(struct jvm_stream *stream);
uint32_t jvm_stream__unsigned(struct jvm_stream *stream);
int32_t jvm_stream__signed(struct jvm_stream *stream);

#endif
