/* The numbers and names that are particular to x86-64. */
#ifndef WEFT_RECORD_X86_H
#define WEFT_RECORD_X86_H

#include "capture/names.h"
#include "control.h"

/* An interrupt that has no irq line. Its tracepoints are NAME_entry and NAME_exit. */
struct x86_vector {
	const char *name;
	unsigned int number;
};

/* Ends in one without a name. */
extern const struct x86_vector x86_vectors[];

/* Adds the names of vectors, traps and syscalls. */
int x86__add_names(struct names *names);

/* Marks the syscalls of each ABI whose first argument says what they wait for. */
void x86__list_subjects(uint8_t subjects[][SUBJECT_SYSCALLS]);

#endif
