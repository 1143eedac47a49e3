/* How the objects on a HotSpot process's heap are laid out, as far as a thread's name needs. */
#ifndef WEFT_UNWIND_RUNTIMES_JVM_OBJECTS_H
#define WEFT_UNWIND_RUNTIMES_JVM_OBJECTS_H

#include "unwind/runtimes/jvm/facts.h"

/* Leaves thread_name 0 where it finds no way. */
void jvm_objects__read(struct jvm_objects *objects, const struct jvm_facts *facts,
		       struct process_memory *memory, uint64_t bias);

#endif
