/*
 * All that depends on a processor, as one table for each. A reader takes the table from the
 * capture, so any build reads any capture. The recorder takes that of its own machine.
 */
#ifndef WEFT_ARCH_ARCH_H
#define WEFT_ARCH_ARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wire.h"

#define ANY_LINE (-1)

/*
 * A timer's interrupt or an IPI. Its tracepoints are NAME_entry and NAME_exit, unless it comes as an
 * irq. That is then known by the name of its action and by its line at the controller.
 */
struct arch_vector {
	const char *name;
	unsigned int number;
	const char *action;
	int line;
};

/* The rest of a PLT, from some place on. */
struct plt_place {
	const unsigned char *code;
	size_t size;
	uint64_t address;
	uint64_t entry_size; /* as the section gives it */
};

/* Gives the stub's slot in the GOT, or 0 if no stub is there. Returns how many bytes it has read. */
typedef size_t plt_reader(const struct plt_place *place, uint64_t *slot);

/* The stubs through which code calls other libraries. */
struct arch_plt {
	uint32_t relocations[2]; /* the types that fill a stub's slot */
	plt_reader *read_stub;
};

struct parsed_operand; /* arch/operands.h */

struct arch {
	const char *name;  /* as uname has it, and a capture */
	const char *title; /* as people write it */
	uint16_t elf_machine;
	const char *library_path; /* where distributions keep its libraries, with colons between */

	/* NULL for a number that is no syscall. */
	const char *(*syscall_name)(enum syscall_abi abi, size_t number);
	const char *const *traps; /* names by number, with gaps */
	size_t trap_count;
	uint32_t page_fault;		   /* its number among those */
	const struct arch_vector *vectors; /* ends in one without a name */
	const char *const
		*interrupt_entries; /* how those kernel functions' names begin; ends in NULL */

	struct arch_plt plt;
	const struct arch_frames *frames; /* arch/frames.h */
	const struct arch_probes *probes; /* arch/probes.h */
	/* Of a static probe. Returns false for one that the BPF program cannot evaluate. */
	bool (*parse_operand)(const char *text, struct parsed_operand *parsed);
};

/* That of the machine which runs this build. */
const struct arch *arch__native(void);

/* Both return NULL for one that this build does not know. A capture that names none has a NULL. */
const struct arch *arch__named(const char *name);
const struct arch *arch__of_elf(uint16_t machine);

bool arch__syscall_is(const struct arch *arch, enum syscall_abi abi, size_t number,
		      const char *name);
bool arch__has_syscall(const struct arch *arch, const char *name);

#endif
