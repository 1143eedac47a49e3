/* The registers of x86-64, and the rules of the code that comes without CFI. */
#include <string.h>

#include "arch/x86/arch_regs.h"
#include "arch/x86/x86.h"
#include "base/util.h"

#define USER32_CS 0x23
#define PERF_R8	  16

#define SIGNAL_REGISTERS 40 /* in a ucontext */

/* In a pattern: any byte. */
#define ANY (-1)

#define MATCHES(code, at, ...)                            \
	matches(code, at, (const short[]){ __VA_ARGS__ }, \
		ARRAY_SIZE(((const short[]){ __VA_ARGS__ })))

#define SYSCALL	      0x0f, 0x05
#define ENDBR64	      0xf3, 0x0f, 0x1e, 0xfa
#define RET	      0xc3
#define CALL	      0xe8
#define CALL_REGISTER 0xd0 /* after 0xff, plus the register */
#define JMP_INDIRECT  0xff, 0x25, ANY, ANY, ANY, ANY
#define PUSH_INDIRECT 0xff, 0x35, ANY, ANY, ANY, ANY
#define PUSH_CONSTANT 0x68, ANY, ANY, ANY, ANY
#define JMP	      0xe9

static void read_state(const void *regs, struct user_state *state)
{
	struct user_regs user;

	memcpy(&user, regs, sizeof(user));
	state->registers = (struct registers){
		.values = { user.ax, user.dx, user.cx, user.bx, user.si, user.di, user.bp, user.sp,
			    user.r8, user.r9, user.r10, user.r11, user.r12, user.r13, user.r14,
			    user.r15, user.ip },
		.known = (1U << (X86_RIP + 1)) - 1,
	};
	state->address_mask = UINT64_MAX;
	state->second_link = 0;
	state->second_ip = user.ss > UINT16_MAX ? user.ss : 0;
	state->native = (uint16_t)user.cs != USER32_CS;
	/* A syscall leaves its return address in rcx. Exec, signals and restarts move ip off it. */
	state->follow_syscall = (int64_t)user.orig_ax >= 0 && user.cx == user.ip;
}

/* perf leaves orig_ax out, so it takes rcx alone to tell a syscall. */
static void write_regs(const struct perf_registers *from, void *regs)
{
	const uint64_t *low = from->values, *high = from->values + PERF_R8;
	const struct user_regs user = {
		.ax = low[0],
		.bx = low[1],
		.cx = low[2],
		.dx = low[3],
		.si = low[4],
		.di = low[5],
		.bp = low[6],
		.sp = low[7],
		.ip = low[8],
		.r8 = high[0],
		.r9 = high[1],
		.r10 = high[2],
		.r11 = high[3],
		.r12 = high[4],
		.r13 = high[5],
		.r14 = high[6],
		.r15 = high[7],
		.orig_ax = from->in_kernel ? 0 : UINT64_MAX,
		.cs = from->is_32_bit ? USER32_CS : 0,
	};

	memcpy(regs, &user, sizeof(user));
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

bool x86__follows_call(const struct code *code)
{
	return code->started && !MATCHES(code, code->at - 2, SYSCALL);
}

static bool follows_plain_call(const struct code *code)
{
	return code->started && (MATCHES(code, code->at - 5, CALL, ANY, ANY, ANY, ANY) ||
				 (MATCHES(code, code->at - 2, 0xff, ANY) &&
				  code->image[code->at - 1] >> 3 == CALL_REGISTER >> 3));
}

void x86__set_height(struct rule *rule, int32_t height)
{
	*rule = (struct rule){
		.kind = RULE_RECIPES,
		.cfa = { .base = X86_RSP, .offset = height + WORD },
		.count = 1,
		.recipes = { { .target = X86_RIP,
			       .base = BASE_CFA,
			       .load = true,
			       .offset = -WORD } },
	};
}

/* musl and Go have no CFI for their call of rt_sigreturn. Its stack starts with a ucontext. */
static bool signal_return_rule(const struct code *code, struct rule *rule)
{
	/* Its order is r8 to r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip. */
	static const int slots[X86_REGISTERS] = { 13, 12, 14, 11, 9, 8, 10, 15, 0,
						  1,  2,  3,  4,  5, 6, 7,  16 };

	if (!MATCHES(code, code->at, 0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, SYSCALL) &&
	    !MATCHES(code, code->at, 0xb8, 0x0f, 0, 0, 0, SYSCALL))
		return false;
	*rule = (struct rule){
		.kind = RULE_RECIPES,
		.signal = true,
		.cfa = { .base = X86_RSP, .offset = SIGNAL_REGISTERS },
	};
	for (unsigned int i = 0; i < X86_REGISTERS; i++) {
		rule->recipes[rule->count++] = (struct recipe){
			.target = i, .base = BASE_CFA, .load = true, .offset = slots[i] * WORD
		};
	}
	return true;
}

/*
 * makecontext() has a function return to the first byte of __start_context, which goes on to the
 * next context: mov %rbx, %rsp; load or pop %rdi; test %rdi, %rdi.
 */
static bool fiber_root_rule(const struct code *code, struct rule *rule)
{
	const size_t at = code->at + (MATCHES(code, code->at, ENDBR64) ? 4 : 0);

	if (!MATCHES(code, at, 0x48, 0x89, 0xdc, 0x48, 0x8b, 0x3c, 0x24, 0x48, 0x85, 0xff) &&
	    !MATCHES(code, at, 0x48, 0x89, 0xdc, 0x5f, 0x48, 0x85, 0xff))
		return false;
	rule__set_end(rule, END_ROOT);
	rule->signal = true;
	return true;
}

/*
 * glibc ends the CFI of clone and clone3 before the syscall, since what follows runs on two stacks:
 * syscall; test %rax, %rax; jl error; jz child; ret.
 */
static bool clone_rule(const struct code *code, struct rule *rule)
{
	const size_t size = 10;

	for (size_t back = 0; back < size; back++) {
		if (!MATCHES(code, code->at - back, SYSCALL, 0x48, 0x85, 0xc0, 0x7c, ANY, 0x74, 1,
			     RET))
			continue;
		x86__set_height(rule, 0);
		rule->kind = RULE_CLONE;
		return true;
	}
	return false;
}

/* lld writes no CFI for a PLT, nor does bfd for that of a static program. */
static bool plt_rule(const struct code *code, struct rule *rule)
{
	const size_t at = code->at;

	if (MATCHES(code, at - 6, PUSH_INDIRECT, JMP_INDIRECT))
		x86__set_height(rule, 2 * WORD);
	else if (MATCHES(code, at, PUSH_INDIRECT) || MATCHES(code, at - 5, PUSH_CONSTANT, JMP))
		x86__set_height(rule, WORD);
	else if (MATCHES(code, at, JMP_INDIRECT) || MATCHES(code, at, PUSH_CONSTANT))
		x86__set_height(rule, 0);
	else
		return false;
	return true;
}

const struct arch_frames x86_frames = {
	.count = X86_REGISTERS,
	.ip = X86_RIP,
	.sp = X86_RSP,
	.fp = X86_RBP,
	.link = X86_RIP,
	.result = X86_RAX,
	.preserved = 1U << X86_RBX | 1U << X86_RBP | 0xfU << X86_R12,
	.call_pushes = WORD,
	.regs_size = sizeof(struct user_regs),
	.read_state = read_state,
	.write_regs = write_regs,
	.follows_call = x86__follows_call,
	.follows_plain_call = follows_plain_call,
	.signal_return_rule = signal_return_rule,
	.fiber_root_rule = fiber_root_rule,
	.clone_rule = clone_rule,
	.plt_rule = plt_rule,
	.scanned_rule = x86__scanned_rule,
	.go = &x86_go,
};
