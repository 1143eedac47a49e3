/* The call frame information of one binary, and what stands in for it where there is none. */
#ifndef WEFT_UNWIND_NATIVE_CFI_H
#define WEFT_UNWIND_NATIVE_CFI_H

#include "arch/arch.h"
#include "arch/frames.h"
#include "symbols/binary.h"

struct cfi;

/* The binary outlives it. */
int cfi__new(const struct arch *arch, struct binary *binary, struct cfi **cfi);
void cfi__delete(struct cfi *cfi);

/* Where a frame is in a file. */
struct frame_place {
	uint64_t offset;
	bool started; /* the offset is the last byte of a call or syscall, not what runs next */
};

void cfi__find_rule(struct cfi *cfi, struct frame_place place, struct rule *rule);

/* Returns -ENOENT if .eh_frame has none for that offset in the file. */
int cfi__find_fde(struct cfi *cfi, uint64_t offset, struct fde *fde);

#endif
