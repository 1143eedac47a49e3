/* How to get from a frame at one address to its caller's. */
#ifndef WEFT_UNWIND_RULE_H
#define WEFT_UNWIND_RULE_H

#include <elfutils/libdw.h>

#include "unwind/x86.h"

enum rule_kind {
	RULE_RECIPES,
	RULE_CLONE,	/* the recipes are the parent's; the child has no caller */
	RULE_LIBUNWIND, /* the CFI is sound, and says more than recipes can */
	RULE_POINTER,	/* there is no CFI, which leaves the frame pointer */
	RULE_GO,	/* the same in code that is known to keep one */
	RULE_NO_RETURN, /* the same at a call, in code that seems never to return */
	RULE_END,
};

/* The base of a recipe is a register, or the canonical frame address. */
#define BASE_CFA REGISTERS

/* A value of the caller's: base plus offset, or the word at that address. */
struct recipe {
	int32_t offset;
	uint8_t target; /* a register */
	uint8_t base;
	bool load;
};

struct rule {
	uint8_t kind;
	uint8_t end;  /* for RULE_END: enum stack_end */
	bool signal;  /* the caller was interrupted, and made no call */
	bool guessed; /* from the code, for want of CFI */
	uint8_t count;
	/* If each recipe loads a word just below the CFA: how far down, and for which registers. */
	uint32_t saved_size, saved;
	int32_t cfa_addend; /* added to what its recipe gives */
	struct recipe cfa;
	/* Without one, the stack pointer is the CFA, and a preserved register keeps its value. */
	struct recipe recipes[REGISTERS];
};

static inline void rule__set_end(struct rule *rule, enum stack_end end)
{
	*rule = (struct rule){ .kind = RULE_END, .end = end };
}

/* Makes a rule of what libdw found for an address. */
void rule__from_frame(struct rule *rule, Dwarf_Frame *frame, uint64_t address);

#endif
