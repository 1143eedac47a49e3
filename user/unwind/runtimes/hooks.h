/*
 * What the unwinder asks of a language's runtime, whose code does not keep to the usual rules. Each
 * runtime is a folder here, and a line in hooks.c.
 */
#ifndef WEFT_UNWIND_RUNTIMES_HOOKS_H
#define WEFT_UNWIND_RUNTIMES_HOOKS_H

#include "symbols/binary.h"
#include "unwind/copy.h"

struct cfi;

/* A place in a runtime's binary whose rule is wanted. */
struct rule_query {
	const struct arch_frames *arch;
	struct binary *binary;
	uint64_t address; /* the file's own, of a byte of the instruction */
	struct code code;

	/* What the binary's .debug_frame says of an address. */
	struct cfi *cfi;
	bool (*debug_frame_rule)(struct cfi *cfi, uint64_t address, struct rule *rule);
};

/* A walk that has come to a RULE_MOVED. */
struct move {
	const struct arch_frames *arch;
	const struct stack_copy *copy;
	struct registers *registers;
	uint64_t *memo; /* the runtime's, from one move to the next; 0 as a walk begins */
};

struct runtime_hooks {
	const char *section; /* a binary that has this one is the runtime's */

	/* Comes before the CFI. Returns false for code of which it has nothing to say. */
	bool (*find_rule)(const struct rule_query *query, struct rule *rule);

	/* Takes the place of the scan of instructions, where there is no CFI. */
	bool (*guess_rule)(const struct arch_frames *arch, const struct code *code,
			   struct rule *rule);

	/* These return END_UNSEALED if the walk goes on, or else why the stack ends here. */

	/* Whether the frame pointer may be followed. */
	enum stack_end (*check_pointer)(const struct stack_copy *copy, uint64_t sp, uint64_t fp);
	/* Gives a frame the registers that the rule's recipes are for. */
	enum stack_end (*move_back)(const struct move *move, const struct rule *rule);
};

/* Ends in NULL. */
extern const struct runtime_hooks *const all_runtime_hooks[];

#endif
