/* How to get from a frame at one address to its caller's. */
#ifndef WEFT_ARCH_RULE_H
#define WEFT_ARCH_RULE_H

#include <stdbool.h>
#include <stdint.h>

#include "wire.h"

#define WORD	  8
#define REGISTERS 33 /* the most that any architecture unwinds */

#define REGISTER_BIT(number) (UINT64_C(1) << (number))

enum rule_kind {
	RULE_RECIPES,
	RULE_CLONE,	/* the recipes are the parent's; the child has no caller */
	RULE_LIBUNWIND, /* the CFI is sound, and says more than recipes can */
	RULE_POINTER,	/* there is no CFI, which leaves the frame pointer */
	RULE_NO_RETURN, /* the same at a call, in code that seems never to return */
	RULE_MOVED,	/* a runtime has left a stack here, and the recipes are for that one */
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
	uint8_t end;   /* for RULE_END: enum stack_end */
	bool signal;   /* the caller was interrupted, and made no call */
	bool injected; /* the same, but this is a function like any other */
	bool guessed;  /* from the code, for want of CFI */
	bool mended;   /* the CFI says otherwise */
	uint8_t count;
	uint8_t move;	     /* for RULE_MOVED: which of the runtime's ways that was */
	uint8_t move_offset; /* and what that way needs to know of the frame */
	const struct runtime_hooks *runtime; /* that the code belongs to; or NULL */
	/* If each recipe loads a word just below the CFA: how far down, and for which registers. */
	uint64_t saved;
	uint32_t saved_size;
	int32_t cfa_addend; /* added to what its recipe gives */
	struct recipe cfa;
	/* Without one, the stack pointer is the CFA, and a preserved register keeps its value. */
	struct recipe recipes[REGISTERS];
};

static inline void rule__set_end(struct rule *rule, enum stack_end end)
{
	*rule = (struct rule){ .kind = RULE_END, .end = end };
}

/* For a rule of which all recipes are like this one. */
static inline void rule__add_saved(struct rule *rule, uint8_t target, int32_t offset)
{
	rule->recipes[rule->count++] = (struct recipe){
		.target = target, .base = BASE_CFA, .load = true, .offset = offset
	};
	rule->saved |= REGISTER_BIT(target);
	if (rule->saved_size < -(uint32_t)offset)
		rule->saved_size = -(uint32_t)offset;
}

#endif
