/* What a function of V8's is called, and where it is from. */
#ifndef WEFT_UNWIND_RUNTIMES_V8_FUNCTIONS_H
#define WEFT_UNWIND_RUNTIMES_V8_FUNCTIONS_H

#include "unwind/runtimes/v8/releases.h"

struct v8_function {
	struct v8_object shared;
	struct v8_object script; /* of another type for a builtin */
	uint64_t computed_name;	 /* a pointer that its closure has; or 0 */
};

/* Takes a pointer to a SharedFunctionInfo. Returns false if it is none. */
bool v8_function__open(struct v8_function *function, const struct v8_facts *facts,
		       struct process_memory *memory, uint64_t pointer);

/* Whether a position lies within its text. False if it has never been compiled. */
bool v8_function__covers(const struct v8_function *function, const struct v8_facts *facts,
			 int32_t position);

/* Appends it to a code name, unless it is a builtin that V8's own stack traces hide. */
bool v8_function__name(const struct v8_function *function, const struct v8_facts *facts,
		       uint32_t line, struct strbuf *name);

#endif
