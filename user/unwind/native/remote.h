/* Takes steps with libunwind, and keeps its cache true for all address spaces at once. */
#ifndef WEFT_UNWIND_NATIVE_REMOTE_H
#define WEFT_UNWIND_NATIVE_REMOTE_H

#include "arch/libunwind.h"
#include "base/hashmap.h"

/* All zeros is a new one. */
struct remote {
	struct remote_space *space; /* made for the first step */
	struct hashmap places;	    /* what each address in its cache meant */
};

void remote__clear(struct remote *remote);

/* As remote_space__step(), or an error. */
int remote__step(struct remote *remote, const struct remote_frame *frame, struct registers *caller);

#endif
