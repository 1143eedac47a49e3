/* The same program for 32 bits, where getppid has the number of another syscall. */
#include "syscalls.c" /* NOLINT(bugprone-suspicious-include) */
