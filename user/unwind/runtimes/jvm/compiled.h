/* From a place in a compiled method to the methods that are inlined there. */
#ifndef WEFT_UNWIND_RUNTIMES_JVM_COMPILED_H
#define WEFT_UNWIND_RUNTIMES_JVM_COMPILED_H

#include "unwind/runtimes/jvm/facts.h"

/* As a runtime's describe, for a place with JVM_PLACE_COMPILED. */
bool jvm__describe_compiled(const struct jvm_facts *facts, struct process_memory *memory,
			    const struct code_place *code, struct strbuf *name);

#endif
