/* What the unwinder knows of x86-64: its registers, and the code that comes without CFI. */
#ifndef WEFT_UNWIND_X86_H
#define WEFT_UNWIND_X86_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wire.h"

struct rule;

#define UNWIND_MACHINE EM_X86_64
#define WORD	       8

/* As DWARF and libunwind number them. */
enum {
	REGISTER_RESULT = 0,
	REGISTER_FP = 6,
	REGISTER_SP = 7,
	REGISTER_IP = 16,
	REGISTERS,
};

/* Those that a call preserves: rbx, rbp and r12 to r15. */
#define REGISTERS_PRESERVED (1U << 3 | 1U << REGISTER_FP | 0xfU << 12)

struct registers {
	uint64_t values[REGISTERS];
	uint32_t known; /* a bit for each */
};

/* What a frame pointer points at. The caller's stack pointer is just above it. */
struct frame_record {
	uint64_t fp;
	uint64_t return_address;
};

void registers__from_user(struct registers *registers, const struct user_regs *user);

/* False for a task that runs 32-bit code. */
bool user_regs__are_native(const struct user_regs *user);

/* Whether the instruction before the task's address is the syscall that it is in. */
bool user_regs__follow_syscall(const struct user_regs *user);

/* A place in a section of code: a return address, or the next instruction to run. */
struct code {
	const unsigned char *image;
	size_t size;
	size_t at;
	bool started; /* the place follows a call or a syscall that has not returned */
};

bool code__follows_call(const struct code *code);

/* The same, but only for the commonest calls, and also of a place that may be no return address. */
bool code__follows_plain_call(const struct code *code);

/* Each of these gives a rule, and returns true, if it knows the code. */
bool code__signal_return_rule(const struct code *code, struct rule *rule);
bool code__clone_rule(const struct code *code, struct rule *rule);
bool code__plt_rule(const struct code *code, struct rule *rule);
bool code__scanned_rule(const struct code *code, struct rule *rule);

/* The rule of a function whose return address lies that far above the stack pointer. */
void rule__set_height(struct rule *rule, int32_t height);

#endif
