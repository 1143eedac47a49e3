/* The numbers and names that are particular to x86-64. */
#ifndef WEFT_RECORD_X86_H
#define WEFT_RECORD_X86_H

#include "capture/names.h"
#include "control.h"
#include "record/options.h"

/* An interrupt that has no irq line. Its tracepoints are NAME_entry and NAME_exit. */
struct x86_vector {
	const char *name;
	unsigned int number;
};

/* Ends in one without a name. */
extern const struct x86_vector x86_vectors[];

/* Adds the names of vectors, traps and syscalls. */
int x86__add_names(struct names *names);

bool x86__syscall_is(enum syscall_abi abi, size_t number, const char *name);
bool x86__has_syscall(const char *name);

/* Gives the traits of each syscall of each ABI. */
void x86__list_traits(const struct stack_opts *stacks, uint8_t traits[][SYSCALLS_MAX]);

#endif
