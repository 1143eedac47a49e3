/* The same program for i386, where getppid has the number of x86-64's semget. */
#include "syscalls.c" /* NOLINT(bugprone-suspicious-include) */
