/* The names of any architecture's syscalls, from the tables of libseccomp. */
#ifndef WEFT_ARCH_SYSCALLS_H
#define WEFT_ARCH_SYSCALLS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SYSCALL_TABLE_SIZE 512

/* A run of one ABI's numbers. Each is looked up when it is first asked for, by any thread. */
struct syscall_table {
	uint32_t abi; /* SCMP_ARCH_... */
	int first;
	_Atomic(char *) names[SYSCALL_TABLE_SIZE];
};

/* NULL for a number that is no syscall. It counts from the table's first. */
const char *syscall_table__name(struct syscall_table *table, size_t number);

/* For the traces of other machines. Takes a name as uname has it, and returns 0 if it is not known. */
uint32_t syscall_abi__named(const char *machine);

#define SYSCALL_NAME_SIZE 48

/* Returns false for a number that is no syscall. */
bool syscall_abi__name(uint32_t abi, int64_t number, char name[static SYSCALL_NAME_SIZE]);

#endif
