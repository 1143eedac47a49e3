/* What only tracefs and debugfs tell. Neither needs to be mounted, and no error is reported. */
#ifndef WEFT_RECORD_LOAD_KERNEL_FILES_H
#define WEFT_RECORD_LOAD_KERNEL_FILES_H

#include <stdbool.h>
#include <stdint.h>

/* The number by which perf knows the tracepoint "GROUP/NAME", or a negative errno. */
int kernel_files__event_id(const char *event);

/* Whether the kernel preempts tasks while they run its own code. If in doubt, it does. */
bool kernel_files__preempts(void);

/* What the hypervisor has kept from all CPUs since the boot; 0 if that is not reported. */
uint64_t kernel_files__steal_ns(void);

/* The length of a jiffy, or 0. */
uint64_t kernel_files__tick_ns(void);

#endif
