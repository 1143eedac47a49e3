/* What the code of Go's runtime is like on a processor. */
#ifndef WEFT_ARCH_GO_H
#define WEFT_ARCH_GO_H

#include "arch/frames.h"

/* What a function in assembler has done to its stack pointer, on the way to a place in it. */
struct go_switch {
	bool moved;	  /* the stack pointer is not where the function's height says */
	size_t kept_at;	  /* in the code: where it was copied to vdso_sp_register; or 0 */
	uint8_t g_offset; /* around a call of C: where on the new stack the goroutine is noted */
};

struct arch_go {
	uint8_t vdso_sp_register;
	int8_t noted_sp_offset; /* from g_offset, to where a call of C notes the stack pointer */

	/* The function begins at start, in the same image. Returns false if it is no code. */
	bool (*scan_switch)(const struct code *code, size_t start, struct go_switch *result);

	/* As the pclntab gives a height. The frame pointer is restored too. */
	void (*set_height)(struct rule *rule, int32_t height);
	/* The same for one that has made its stack fit for a call of C, and for an injected call. */
	void (*set_calling_c)(struct rule *rule, int32_t height, bool moved);
	void (*set_injected)(struct rule *rule, int32_t height);
	/* Adds what crosscall2 has saved for its caller in C. Returns false if it has not yet. */
	bool (*restore_for_c)(struct rule *rule, int32_t height, bool at_call);
	/* That of a function whose frame pointer this is, and whose CFA is that far above it. */
	uint64_t (*sp_of_frame)(uint64_t fp, uint64_t size);

	/*
	 * The offset of an instruction that each call of a function passes, and on which a probe is
	 * cheap; or -1. The first is in the check for room on the stack, where the arguments are
	 * still in place. The second is past it, and so is not passed again once a stack has grown.
	 */
	int (*probe_in_check)(const struct code *function);
	int (*probe_past_check)(const struct code *function);
};

#endif
