/* The call frame information of one binary, and what stands in for it where there is none. */
#ifndef WEFT_UNWIND_CFI_H
#define WEFT_UNWIND_CFI_H

#include "symbols/binary.h"
#include "unwind/rule.h"

struct cfi;

/* The binary outlives it. */
int cfi__new(struct binary *binary, struct cfi **cfi);
void cfi__delete(struct cfi *cfi);

/* Where a frame is in a file. */
struct frame_place {
	uint64_t offset;
	bool started; /* the offset is the last byte of a call or syscall, not what runs next */
};

void cfi__find_rule(struct cfi *cfi, struct frame_place place, struct rule *rule);

/* An entry of .eh_frame. The bytes stay the binary's; the addresses are the file's own. */
struct fde {
	const char *section;
	uint64_t section_size, section_address;
	uint64_t offset;  /* in the section */
	uint64_t address; /* that was asked for */
};

/* Returns -ENOENT if .eh_frame has none for that offset in the file. */
int cfi__find_fde(struct cfi *cfi, uint64_t offset, struct fde *fde);

#endif
