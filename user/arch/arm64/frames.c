/* The registers of arm64, and the rules of the code that comes without CFI. */
#include <dwarf.h>
#include <string.h>

#include "arch/arm64/arch_regs.h"
#include "arch/arm64/arm64.h"
#include "arch/arm64/insn.h"

#define MOV_X8(number)	 (0xd2800008 | (number) << 5)
#define MOV_X0_X19	 0xaa1303e0
#define PUSH_X16_LR	 0xa9bf7bf0
#define BINDER_PUSH	 0xa9b327e8 /* stp x8, x9, [sp, #-208]! */
#define BR_X16		 0xd61f0200
#define IS_CBNZ_X0(insn) (((insn)&0xff00001f) == 0xb5000000)

#define NR_RT_SIGRETURN 139
#define NR_CLONE	220
#define NR_CLONE3	435

/* From the stack pointer at which a handler returns, past a siginfo and into a ucontext. */
#define SIGNAL_REGISTERS 312

/* A parent and its child part ways within this many instructions. */
#define CLONE_INSNS 3
/* The head of a PLT has this many after its push, and the longest stub no more. */
#define PLT_INSNS  5
#define PLT_HEIGHT (2 * WORD)

static void read_state(const void *regs, struct user_state *state)
{
	struct user_regs user;

	memcpy(&user, regs, sizeof(user));
	memcpy(state->registers.values, user.regs, sizeof(user.regs));
	state->registers.values[ARM64_SP] = user.sp;
	state->registers.values[ARM64_PC] = user.pc;
	state->registers.known = REGISTER_BIT(ARM64_PC + 1) - 1;
	state->address_mask = user.address_limit - 1;
	state->second_ip = user.second_ip;
	state->second_link = user.second_link;
	state->native = !(user.pstate & PSTATE_32_BIT);
	/* A signal or a restart makes the kernel forget the number, and an exec clears x8. */
	state->follow_syscall = user.syscallno >= 0 && (int32_t)user.regs[8] == user.syscallno;
}

/* perf numbers them as DWARF does. It does not tell how wide an address is, but mappings do. */
static void write_regs(const struct perf_registers *from, void *regs)
{
	struct user_regs user = {
		.sp = from->values[ARM64_SP],
		.pc = from->values[ARM64_PC],
		.pstate = from->is_32_bit ? PSTATE_32_BIT : 0,
		.syscallno = -1,
		.address_limit = 1,
	};

	while (user.address_limit && user.address_limit < from->highest_code)
		user.address_limit <<= 1;
	memcpy(user.regs, from->values, sizeof(user.regs));
	memcpy(regs, &user, sizeof(user));
}

bool arm64__follows_call(const struct code *code)
{
	return code->started && insn__at(code, code->at, -1) != INSN_SVC;
}

static bool follows_plain_call(const struct code *code)
{
	const enum flow flow = insn__flow(insn__at(code, code->at, -1));

	return code->started && (flow == FLOW_CALL || flow == FLOW_INDIRECT_CALL);
}

void arm64__set_leaf(struct rule *rule, int32_t height)
{
	*rule = (struct rule){
		.kind = RULE_RECIPES,
		.cfa = { .base = ARM64_SP, .offset = height },
		.count = 1,
		.recipes = { { .target = ARM64_PC, .base = ARM64_LR } },
	};
}

/* How many instructions of a call of rt_sigreturn lie behind. A sample may be at its svc, or in it. */
static int signal_return_progress(const struct code *code)
{
	if (insn__at(code, code->at, -1) == INSN_SVC &&
	    insn__at(code, code->at, -2) == MOV_X8(NR_RT_SIGRETURN))
		return 2;
	return !code->started && insn__at(code, code->at, 0) == INSN_SVC;
}

/* The vDSO has no CFI for that call, nor has musl. */
static bool signal_return_rule(const struct code *code, struct rule *rule)
{
	const int back = signal_return_progress(code);

	if (insn__at(code, code->at, -back) != MOV_X8(NR_RT_SIGRETURN) ||
	    insn__at(code, code->at, 1 - back) != INSN_SVC)
		return false;
	*rule = (struct rule){
		.kind = RULE_RECIPES,
		.signal = true,
		.cfa = { .base = ARM64_SP, .offset = SIGNAL_REGISTERS },
	};
	for (int i = 0; i <= ARM64_PC; i++) {
		rule->recipes[rule->count++] = (struct recipe){
			.target = (uint8_t)i, .base = BASE_CFA, .load = true, .offset = i * WORD
		};
	}
	return true;
}

/* makecontext() has a function return to the first byte of __startcontext, which goes on. */
static bool fiber_root_rule(const struct code *code, struct rule *rule)
{
	const uint32_t first = insn__at(code, code->at, 0);
	const int landing = first == INSN_BTI_C || first == INSN_NOP;

	if (insn__at(code, code->at, landing) != MOV_X0_X19 ||
	    !IS_CBNZ_X0(insn__at(code, code->at, landing + 1)) ||
	    insn__flow(insn__at(code, code->at, landing + 2)) != FLOW_JUMP)
		return false;
	rule__set_end(rule, END_ROOT);
	rule->signal = true;
	return true;
}

/* The parent's CFI goes on past the syscall, where the child has a stack of its own. */
static bool clone_rule(const struct code *code, struct rule *rule)
{
	for (int back = 1; back <= CLONE_INSNS; back++) {
		const uint32_t number = insn__at(code, code->at, -back - 1);
		const uint32_t next = insn__at(code, code->at, 1 - back);
		const uint32_t cmp_x0_0 = 0xf100001f, b_eq = 0x54000000, cbz_x0 = 0xb4000000;
		const uint32_t branch = next == cmp_x0_0 ? insn__at(code, code->at, 2 - back) :
							   next;

		if (insn__at(code, code->at, -back) != INSN_SVC ||
		    (number != MOV_X8(NR_CLONE) && number != MOV_X8(NR_CLONE3)) ||
		    (branch & 0xff00001f) != (next == cmp_x0_0 ? b_eq : cbz_x0))
			continue;
		/* fork has a frame, and its child goes on in that. */
		for (int ahead = 2 - back; ahead <= 4 - back; ahead++) {
			if (insn__at(code, code->at, ahead) == INSN_RET) {
				arm64__set_leaf(rule, 0);
				rule->kind = RULE_CLONE;
				return true;
			}
		}
	}
	return false;
}

/* No linker writes CFI for a PLT. Only its head uses the stack. */
static bool plt_rule(const struct code *code, struct rule *rule)
{
	int32_t height = 0;

	for (int back = 1; back < PLT_INSNS && !height; back++) {
		const uint32_t insn = insn__at(code, code->at, -back);

		if (insn__flow(insn) != FLOW_ON)
			break;
		if (insn == PUSH_X16_LR)
			height = PLT_HEIGHT;
	}
	arm64__set_leaf(rule, height);
	return true;
}

static bool returns_from_above(const struct rule *rule)
{
	for (unsigned int i = 0; i < rule->count; i++) {
		const struct recipe *recipe = &rule->recipes[i];

		if (recipe->target == ARM64_PC && recipe->base == BASE_CFA && recipe->load)
			return recipe->offset == WORD;
	}
	return false;
}

/*
 * glibc's CFI for its lazy binder leaves out the two words that the head of a PLT has pushed, and so
 * has the return address above the frame.
 */
static bool mend_rule(const struct code *code, struct rule *rule)
{
	if (rule->kind != RULE_RECIPES || rule->signal || rule->cfa.base != ARM64_SP)
		return false;
	if (!returns_from_above(rule)) {
		if (rule->cfa.offset || insn__at(code, code->at, 1) != BINDER_PUSH)
			return false;
		arm64__set_leaf(rule, PLT_HEIGHT);
	} else if (rule->cfa.offset < 0 || insn__at(code, code->at, 0) == BR_X16) {
		arm64__set_leaf(rule, 0);
	} else {
		rule->cfa.offset += PLT_HEIGHT;
		for (unsigned int i = 0; i < rule->count; i++)
			rule->recipes[i].offset -= rule->recipes[i].base == BASE_CFA ? PLT_HEIGHT :
										       0;
	}
	return true;
}

const struct arch_frames arm64_frames = {
	.count = ARM64_PC + 1,
	.ip = ARM64_PC,
	.sp = ARM64_SP,
	.fp = ARM64_FP,
	.link = ARM64_LR,
	.result = ARM64_X0,
	.preserved = ARM64_PRESERVED,
	.signing_op = DW_CFA_AARCH64_negate_ra_state,
	.regs_size = sizeof(struct user_regs),
	.read_state = read_state,
	.write_regs = write_regs,
	.follows_call = arm64__follows_call,
	.follows_plain_call = follows_plain_call,
	.signal_return_rule = signal_return_rule,
	.fiber_root_rule = fiber_root_rule,
	.clone_rule = clone_rule,
	.plt_rule = plt_rule,
	.mend_rule = mend_rule,
	.scanned_rule = arm64__scanned_rule,
	.go = &arm64_go,
};
