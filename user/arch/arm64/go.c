/* The code of Go's runtime on arm64: runtime/asm_arm64.s and runtime/cgo/asm_arm64.s. */
#include "arch/go.h"

#include "arch/arm64/arm64.h"
#include "arch/arm64/insn.h"
#include "base/util.h"

/* Calls of C, and those that a signal's handler makes up, come with this much more of the stack. */
#define PADDING 16

/* asmcgocall makes room for two words on the stack that it has come to, through this register. */
#define ROOM_REGISTER 13

/* crosscall2 has the arguments of cgocallback, x19 to x28, eight floats, and then x29 and x30. */
#define CALLBACK_X19	(4 * WORD)
#define CALLBACK_FP	(22 * WORD)
#define CALLBACK_HEIGHT (24 * WORD)

#define LOAD_STACK_GUARD 0xf9400b90 /* ldr x16, [x28, #16] */
#define CHECK_INSNS_MAX	 6

/* No function that is asked about is longer. */
#define SCAN_MAX (64 * KIB)

/*
 * These functions are written in the order in which they run: one load of the stack pointer leaves
 * a stack, and the next comes back to it.
 */
static void follow(uint32_t insn, size_t at, struct go_switch *state)
{
	int64_t addend;

	if (insn__flow(insn) == FLOW_RETURN)
		state->moved = false;
	if (!insn__addend(insn, &addend) || addend || INSN_RD(insn) == INSN_RN(insn))
		return;
	if (INSN_RD(insn) == ARM64_SP)
		state->moved = !state->moved || INSN_RN(insn) == ROOM_REGISTER;
	else if (INSN_RD(insn) == ARM64_X20 && INSN_RN(insn) == ARM64_SP)
		state->kept_at = at;
}

static bool scan_switch(const struct code *code, size_t start, struct go_switch *result)
{
	*result = (struct go_switch){ 0 };
	if (code->at - start > SCAN_MAX || (code->at - start) % INSN_SIZE)
		return false;
	for (size_t at = start; at < code->at; at += INSN_SIZE)
		follow(insn__at(code, at, 0), at, result);
	/* The epilogue leaves the stack pointer behind that was kept. */
	if (insn__flow(insn__at(code, code->at, 0)) == FLOW_RETURN)
		result->kept_at = 0;
	return true;
}

/* A frame has its return address at the bottom, and the caller's frame pointer beneath that. */
static void set_padded_height(struct rule *rule, int32_t height, int32_t padding)
{
	arm64__set_leaf(rule, height + padding);
	if (!height)
		return;
	rule->count = 0;
	rule__add_saved(rule, ARM64_PC, -height);
	rule__add_saved(rule, ARM64_FP, -height - WORD);
}

static void set_height(struct rule *rule, int32_t height)
{
	set_padded_height(rule, height, 0);
}

static void set_calling_c(struct rule *rule, int32_t height, bool moved UNUSED)
{
	set_padded_height(rule, height - PADDING, PADDING);
}

/* The handler has saved the link register, so that the function can return through it. */
static void set_injected(struct rule *rule, int32_t height)
{
	arm64__set_leaf(rule, height + PADDING);
	if (height) {
		rule->count = 0;
		rule__add_saved(rule, ARM64_PC, -height - PADDING);
		rule__add_saved(rule, ARM64_FP, -height - PADDING - WORD);
	}
	rule->recipes[rule->count++] = (struct recipe){
		.target = ARM64_LR, .base = BASE_CFA, .load = true, .offset = -PADDING
	};
	rule->saved = 0;
}

static bool restore_for_c(struct rule *rule, int32_t height, bool at_call)
{
	if (height != CALLBACK_HEIGHT || !at_call)
		return !height;
	rule->count = 0;
	for (int number = ARM64_X19; number <= ARM64_X28; number++)
		rule__add_saved(rule, (uint8_t)number,
				CALLBACK_X19 + (number - ARM64_X19) * WORD - height);
	rule__add_saved(rule, ARM64_FP, CALLBACK_FP - height);
	rule__add_saved(rule, ARM64_PC, CALLBACK_FP + WORD - height);
	return true;
}

static uint64_t sp_of_frame(uint64_t fp, uint64_t size UNUSED)
{
	return fp + WORD;
}

/* A load of the guard, a comparison with the stack pointer or with less, and a branch. */
static int probe_in_check(const struct code *function)
{
	if (insn__at(function, 0, 0) != LOAD_STACK_GUARD)
		return -1;
	for (int i = 1; i < CHECK_INSNS_MAX; i++) {
		if (insn__flow(insn__at(function, 0, i)) == FLOW_CONDITIONAL)
			return i * INSN_SIZE;
	}
	return -1;
}

/* The kernel emulates a branch and an adrp, and steps any other. */
static int probe_past_check(const struct code *function)
{
	const int check = probe_in_check(function);

	for (int at = check + INSN_SIZE; check >= 0; at += INSN_SIZE) {
		const uint32_t insn = insn__at(function, (size_t)at, 0);

		if (insn__flow(insn) == FLOW_TRAP)
			break;
		if (insn__flow(insn) != FLOW_ON || insn__makes_address(insn))
			return at;
	}
	return -1;
}

const struct arch_go arm64_go = {
	.vdso_sp_register = ARM64_X20,
	.noted_sp_offset = WORD,
	.scan_switch = scan_switch,
	.set_height = set_height,
	.set_calling_c = set_calling_c,
	.set_injected = set_injected,
	.restore_for_c = restore_for_c,
	.sp_of_frame = sp_of_frame,
	.probe_in_check = probe_in_check,
	.probe_past_check = probe_past_check,
};
