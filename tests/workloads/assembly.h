/* The few instructions that several workloads need, for each architecture. */
#ifndef WEFT_TESTS_ASSEMBLY_H
#define WEFT_TESTS_ASSEMBLY_H

#include <string.h>

#define FUNCTION(name, code)                                                              \
	".globl " #name "\n.type " #name ", %function\n" #name ": " code "\n.size " #name \
	", . - " #name "\n"

/* The code makes a frame record, and calls its argument. */
#ifdef __aarch64__
#define INVALID_OPCODE "udf 0"
/* stp x29, x30, [sp, #-16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #16; ret */
static const unsigned int calling_code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd,
					     0xd65f03c0 };
#else
#define INVALID_OPCODE "ud2"
/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
static const unsigned char calling_code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#endif

static inline char *write_code(char *at)
{
	memcpy(at, calling_code, sizeof(calling_code));
	__builtin___clear_cache(at, at + sizeof(calling_code));
	return at;
}

#endif
