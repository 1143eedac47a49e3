/* Which of the syscalls that were made a user may have meant, where none has the typed name. */
#ifndef WEFT_QUERY_KINDRED_SYSCALLS_H
#define WEFT_QUERY_KINDRED_SYSCALLS_H

#include <stddef.h>

/* 0 for none; otherwise the closer, the less. */
size_t syscall_kinship(const char *typed, const char *name);

#endif
