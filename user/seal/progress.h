/* What seal tells the user: how far it is, and how its stacks came out. */
#ifndef WEFT_SEAL_PROGRESS_H
#define WEFT_SEAL_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

#include "seal/copier.h"

/* All zeros is one that has just begun. */
struct progress {
	uint64_t due_ns;
};

/* Logs a status, if sealing takes a while. */
void progress__show(struct progress *progress, uint64_t done, uint64_t total);

/* Gives the share of whole stacks, and for the others the cause and the remedy. */
void sum_up_stacks(const struct copy_result *result);

#endif
