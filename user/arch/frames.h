/* What the unwinder needs of a processor: its registers, and the code that comes without CFI. */
#ifndef WEFT_ARCH_FRAMES_H
#define WEFT_ARCH_FRAMES_H

#include <stddef.h>

#include "arch/rule.h"

struct registers {
	uint64_t values[REGISTERS];
	uint64_t known; /* a bit for each */
};

static inline bool registers__knows(const struct registers *registers, unsigned int number)
{
	return registers->known >> number & 1;
}

/* A task, as it was when its stack was copied. */
struct user_state {
	struct registers registers;
	uint64_t address_mask; /* the bits of a return address that are not its signature */
	uint64_t second_ip;    /* where the code on its second stack is to go on; or 0 */
	uint64_t second_link;  /* and its link register */
	bool native;	       /* false if it runs 32-bit code */
	bool follow_syscall;   /* the instruction before its address is the syscall that it is in */
};

/* A task's registers, as a sample of perf's has them. */
struct perf_registers {
	uint64_t values[64];   /* by perf's numbers for the processor */
	uint64_t highest_code; /* the end of the highest mapping of any process */
	bool is_32_bit;
	bool in_kernel;
};

/* What a frame pointer points at. The caller's stack pointer is just above it, if calls push. */
struct frame_record {
	uint64_t fp;
	uint64_t return_address;
};

/* A place in a section of code: a return address, or the next instruction to run. */
struct code {
	const unsigned char *image;
	size_t size;
	size_t at;
	bool started; /* the place follows a call or a syscall that has not returned */
};

/* An entry of .eh_frame. The bytes stay the binary's; the addresses are the file's own. */
struct fde {
	const char *section;
	uint64_t section_size, section_address;
	uint64_t offset;  /* in the section */
	uint64_t address; /* that was asked for */
};

/* Gives a rule, and returns true, if it knows the code. */
typedef bool rule_finder(const struct code *code, struct rule *rule);

struct arch_go;

struct arch_frames {
	/* Registers, as DWARF numbers them. */
	uint8_t count;
	uint8_t ip, sp, fp, result;
	uint8_t link;	     /* where CFI has the return address: a register of its own, or ip */
	uint64_t preserved;  /* a bit for each that a call leaves as it was */
	uint8_t call_pushes; /* bytes */
	uint8_t signing_op;  /* of CFI, which says that the return address is signed; or 0 */

	size_t regs_size; /* of its struct user_regs */
	void (*read_state)(const void *regs, struct user_state *state);
	void (*write_regs)(const struct perf_registers *from, void *regs);

	bool (*follows_call)(const struct code *code);
	/*
	 * The same for the commonest calls only, and also of a place that may be no return address.
	 */
	bool (*follows_plain_call)(const struct code *code);
	rule_finder *signal_return_rule, *fiber_root_rule, *clone_rule, *plt_rule;
	/* Works the rule out from the instructions between the place and a return. */
	rule_finder *scanned_rule;
	/* Corrects CFI that is known to be wrong, and returns whether it was. May be NULL. */
	bool (*mend_rule)(const struct code *code, struct rule *rule);

	const struct arch_go *go;
};

#endif
