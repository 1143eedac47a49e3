/* Holds an import against weft's own recording of a command in the same run. */
#ifndef WEFT_TESTS_AGREEMENT_H
#define WEFT_TESTS_AGREEMENT_H

#include <stddef.h>

/* What the time in a state may differ by 2% of. */
enum agreement_base {
	OF_THAT_STATE,
	OF_THREADS_TIME,
};

/*
 * From the command's last exec on, each thread must have the same switches and syscalls in both, and
 * nearly the same time in each state. Returns how many threads it has compared.
 */
size_t agreement__expect(const char *own, const char *imported, enum agreement_base base);

#endif
