#include "unwind/x86.h"

#include <sys/ucontext.h>

#include "base/util.h"
#include "unwind/rule.h"

#define USER32_CS 0x23

/* In a pattern: any byte. */
#define ANY (-1)

#define MATCHES(code, at, ...)                            \
	matches(code, at, (const short[]){ __VA_ARGS__ }, \
		ARRAY_SIZE(((const short[]){ __VA_ARGS__ })))

#define SYSCALL	      0x0f, 0x05
#define RET	      0xc3
#define CALL	      0xe8
#define CALL_REGISTER 0xd0 /* after 0xff, plus the register */
#define JMP_INDIRECT  0xff, 0x25, ANY, ANY, ANY, ANY
#define PUSH_INDIRECT 0xff, 0x35, ANY, ANY, ANY, ANY
#define PUSH_CONSTANT 0x68, ANY, ANY, ANY, ANY
#define JMP	      0xe9

void registers__from_user(struct registers *registers, const struct user_regs *user)
{
	*registers = (struct registers){
		.values = { user->ax, user->dx, user->cx, user->bx, user->si, user->di, user->bp,
			    user->sp, user->r8, user->r9, user->r10, user->r11, user->r12,
			    user->r13, user->r14, user->r15, user->ip },
		.known = (1U << REGISTERS) - 1,
	};
}

bool user_regs__are_native(const struct user_regs *user)
{
	return (uint16_t)user->cs != USER32_CS;
}

/* The instruction leaves its return address in rcx. Exec, signals and restarts move ip off it. */
bool user_regs__follow_syscall(const struct user_regs *user)
{
	return (int64_t)user->orig_ax >= 0 && user->cx == user->ip;
}

static bool matches(const struct code *code, size_t at, const short *pattern, size_t size)
{
	if (at > code->size || code->size - at < size)
		return false;
	for (size_t i = 0; i < size; i++) {
		if (pattern[i] != ANY && pattern[i] != code->image[at + i])
			return false;
	}
	return true;
}

bool code__follows_call(const struct code *code)
{
	return code->started && !MATCHES(code, code->at - 2, SYSCALL);
}

bool code__follows_plain_call(const struct code *code)
{
	return code->started && (MATCHES(code, code->at - 5, CALL, ANY, ANY, ANY, ANY) ||
				 (MATCHES(code, code->at - 2, 0xff, ANY) &&
				  code->image[code->at - 1] >> 3 == CALL_REGISTER >> 3));
}

void rule__set_height(struct rule *rule, int32_t height)
{
	*rule = (struct rule){
		.kind = RULE_RECIPES,
		.cfa = { .base = REGISTER_SP, .offset = height + WORD },
		.count = 1,
		.recipes = { { .target = REGISTER_IP,
			       .base = BASE_CFA,
			       .load = true,
			       .offset = -WORD } },
	};
}

/* musl and Go have no CFI for their call of rt_sigreturn. Its stack starts with a ucontext. */
bool code__signal_return_rule(const struct code *code, struct rule *rule)
{
	static const int slots[REGISTERS] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
		REG_R9,	 REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
	};

	if (!MATCHES(code, code->at, 0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, SYSCALL) &&
	    !MATCHES(code, code->at, 0xb8, 0x0f, 0, 0, 0, SYSCALL))
		return false;
	*rule = (struct rule){
		.kind = RULE_RECIPES,
		.signal = true,
		.cfa = { .base = REGISTER_SP, .offset = offsetof(ucontext_t, uc_mcontext.gregs) },
	};
	for (unsigned int i = 0; i < REGISTERS; i++) {
		rule->recipes[rule->count++] = (struct recipe){
			.target = i, .base = BASE_CFA, .load = true, .offset = slots[i] * WORD
		};
	}
	return true;
}

/*
 * glibc ends the CFI of clone and clone3 before the syscall, since what follows runs on two stacks:
 * syscall; test %rax, %rax; jl error; jz child; ret.
 */
bool code__clone_rule(const struct code *code, struct rule *rule)
{
	const size_t size = 10;

	for (size_t back = 0; back < size; back++) {
		if (!MATCHES(code, code->at - back, SYSCALL, 0x48, 0x85, 0xc0, 0x7c, ANY, 0x74, 1,
			     RET))
			continue;
		rule__set_height(rule, 0);
		rule->kind = RULE_CLONE;
		return true;
	}
	return false;
}

/* lld writes no CFI for a PLT, nor does bfd for that of a static program. */
bool code__plt_rule(const struct code *code, struct rule *rule)
{
	const size_t at = code->at;

	if (MATCHES(code, at - 6, PUSH_INDIRECT, JMP_INDIRECT))
		rule__set_height(rule, 2 * WORD);
	else if (MATCHES(code, at, PUSH_INDIRECT) || MATCHES(code, at - 5, PUSH_CONSTANT, JMP))
		rule__set_height(rule, WORD);
	else if (MATCHES(code, at, JMP_INDIRECT) || MATCHES(code, at, PUSH_CONSTANT))
		rule__set_height(rule, 0);
	else
		return false;
	return true;
}
