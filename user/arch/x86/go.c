/* The code of Go's runtime on x86-64: runtime/asm_amd64.s and runtime/cgo/abi_amd64.h. */
#include "arch/go.h"

#include <Zydis/Zydis.h>

#include "arch/x86/x86.h"
#include "base/util.h"

/* asmcgocall makes room on the system stack for two words, and before Go 1.22 for Windows too. */
#define OLD_ROOM     64
#define OLD_G_OFFSET 48
#define G_OFFSET     8

/* crosscall2 has the arguments of cgocallback, and above them rbx, r12 to r15 and rbp. */
#define CALLBACK_ARGUMENTS (3 * WORD)
#define CALLBACK_HEIGHT	   (CALLBACK_ARGUMENTS + 6 * WORD)

/* No function that is asked about is longer. */
#define SCAN_MAX (64 * KIB)

struct instruction {
	ZydisDecodedInstruction is;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode(const struct code *code, size_t at, struct instruction *insn)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return at < code->size &&
	       ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code->image + at, code->size - at,
						   &insn->is, insn->operands));
}

static bool has_register(const struct instruction *insn, unsigned int index, ZydisRegister wanted)
{
	return index < insn->is.operand_count_visible &&
	       insn->operands[index].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       insn->operands[index].reg.value == wanted;
}

static bool is(const struct instruction *insn, ZydisMnemonic mnemonic, ZydisRegister first)
{
	return insn->is.mnemonic == mnemonic && has_register(insn, 0, first);
}

/*
 * These functions are written in the order in which they run: one load of the stack pointer leaves
 * a stack, and the next comes back to it. To align it is to move it, too.
 */
static void follow(const struct instruction *insn, size_t at, struct go_switch *state)
{
	if (is(insn, ZYDIS_MNEMONIC_MOV, ZYDIS_REGISTER_RSP))
		state->moved = !state->moved;
	else if (is(insn, ZYDIS_MNEMONIC_AND, ZYDIS_REGISTER_RSP))
		state->moved = true;
	else if (insn->is.mnemonic == ZYDIS_MNEMONIC_RET)
		state->moved = false;
	else if (is(insn, ZYDIS_MNEMONIC_SUB, ZYDIS_REGISTER_RSP))
		state->g_offset = insn->is.raw.imm[0].value.u == OLD_ROOM ? OLD_G_OFFSET : G_OFFSET;
	else if (is(insn, ZYDIS_MNEMONIC_MOV, ZYDIS_REGISTER_R12) &&
		 has_register(insn, 1, ZYDIS_REGISTER_RSP))
		state->kept_at = at;
}

static bool scan_switch(const struct code *code, size_t start, struct go_switch *result)
{
	struct instruction insn;
	size_t at = start;

	*result = (struct go_switch){ 0 };
	if (code->at - start > SCAN_MAX)
		return false;
	for (; at < code->at && decode(code, at, &insn); at += insn.is.length)
		follow(&insn, at, result);
	/* The room that is made just before the alignment is in no height. */
	if (decode(code, at, &insn) && is(&insn, ZYDIS_MNEMONIC_AND, ZYDIS_REGISTER_RSP))
		result->moved = true;
	return at == code->at;
}

static void set_height(struct rule *rule, int32_t height)
{
	*rule = (struct rule){ .kind = RULE_RECIPES,
			       .cfa = { .base = X86_RSP, .offset = height + WORD } };
	rule__add_saved(rule, X86_RIP, -WORD);
	if (height)
		rule__add_saved(rule, X86_RBP, -2 * WORD);
}

/* Once it has aligned its stack, only the frame pointer leads back. */
static void set_calling_c(struct rule *rule, int32_t height, bool moved)
{
	set_height(rule, height);
	if (moved)
		rule->cfa = (struct recipe){ .base = X86_RBP,
					     .offset = sizeof(struct frame_record) };
}

static uint64_t sp_of_frame(uint64_t fp, uint64_t size)
{
	return fp + sizeof(struct frame_record) - size;
}

static bool restore_for_c(struct rule *rule, int32_t height, bool at_call UNUSED)
{
	static const uint8_t saved[] = { X86_RBX, X86_R12, X86_R12 + 1, X86_R12 + 2, X86_R12 + 3 };
	const int32_t first = CALLBACK_ARGUMENTS - (height + WORD);

	if (height < CALLBACK_HEIGHT)
		return !height;
	for (size_t i = 0; i < ARRAY_SIZE(saved); i++)
		rule__add_saved(rule, saved[i], first + (int32_t)i * WORD);
	return true;
}

/* lea -N(%rsp), %r12, in a large frame; cmp 16(%r14) with that or with %rsp; jbe. */
static int probe_in_check(const struct code *function)
{
	struct instruction insn;
	size_t at = 0;

	if (decode(function, at, &insn) && is(&insn, ZYDIS_MNEMONIC_LEA, ZYDIS_REGISTER_R12))
		at += insn.is.length;
	if (!decode(function, at, &insn) || insn.is.mnemonic != ZYDIS_MNEMONIC_CMP)
		return -1;
	at += insn.is.length;
	return decode(function, at, &insn) && insn.is.mnemonic == ZYDIS_MNEMONIC_JBE ? (int)at : -1;
}

/* The kernel emulates a push of a register and a direct branch, and steps any other. */
static int probe_past_check(const struct code *function)
{
	const int check = probe_in_check(function);
	struct instruction insn;

	if (check < 0 || !decode(function, (size_t)check, &insn))
		return -1;
	for (size_t at = (size_t)check + insn.is.length; decode(function, at, &insn);
	     at += insn.is.length) {
		if (insn.is.raw.imm[0].is_relative ||
		    is(&insn, ZYDIS_MNEMONIC_PUSH, ZYDIS_REGISTER_RBP))
			return (int)at;
		if (insn.is.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
			break;
	}
	return -1;
}

const struct arch_go x86_go = {
	.vdso_sp_register = X86_R12,
	.noted_sp_offset = -WORD,
	.scan_switch = scan_switch,
	.set_height = set_height,
	.set_calling_c = set_calling_c,
	.set_injected = set_height,
	.restore_for_c = restore_for_c,
	.sp_of_frame = sp_of_frame,
	.probe_in_check = probe_in_check,
	.probe_past_check = probe_past_check,
};
