/* What a stack of HotSpot says of a wait. All of them end in the same condition variable. */
#ifndef WEFT_ANALYSIS_WHY_JAVA_WAITS_H
#define WEFT_ANALYSIS_WHY_JAVA_WAITS_H

#include "analysis/why/purposes.h"
#include "capture/stacks.h"

#define JAVA_VM_THREAD "VM Thread"

/* PURPOSE_UNTOLD for any other stack. */
enum purpose java__purpose_of_stack(const struct stack_table *table, uint32_t stack);

/* Whether it is that of the VM's own thread, while that has stopped the others to collect garbage. */
bool java__stack_collects(const struct stack_table *table, uint32_t stack);

/* Whether it is a method of the JDK, and of its java.util.concurrent.locks. */
bool java__is_in_library(const struct frame *frame);
bool java__is_in_locks(const struct frame *frame);

#endif
