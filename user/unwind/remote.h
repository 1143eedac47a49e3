/* libunwind, on a copy of a stack and the files that were mapped. */
#ifndef WEFT_UNWIND_REMOTE_H
#define WEFT_UNWIND_REMOTE_H

struct remote_space;

/* Both take NULL. */
void remote_space__delete(struct remote_space *remote);
void remote_space__flush(struct remote_space *remote);

#endif
