/* What the BPF programs do about each syscall, beyond recording it. */
#ifndef WEFT_RECORD_LOAD_SYSCALL_TRAITS_H
#define WEFT_RECORD_LOAD_SYSCALL_TRAITS_H

#include "control.h"
#include "record/options.h"

/* Gives the traits of each syscall of each ABI. */
void list_syscall_traits(const struct stack_opts *stacks, uint8_t traits[][SYSCALLS_MAX]);

#endif
