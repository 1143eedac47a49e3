/*
 * musl, as distributions ship it, has neither CFI nor frame pointers. But a function must undo all
 * that it did to the stack before it returns, so the code between here and a return says where the
 * return address is, and where the caller's registers are.
 */
#include <Zydis/Zydis.h>
#include <stdlib.h>

#include "arch/x86/x86.h"

#define CALL_ALIGNMENT	 16
#define INSTRUCTIONS_MAX 4096
#define BRANCHES_MAX	 128
#define HEIGHT_MAX	 (1 << 28)

/* One way through the code. Heights are relative to the stack pointer where the scan began. */
struct path {
	size_t at;
	int64_t height;
	bool called;
	bool pushed;	/* after a call, and since the height last rose */
	bool owes_pops; /* and has called since, with what may be arguments */
	int64_t call_height;
	uint32_t popped;
	int32_t slots[X86_REGISTERS]; /* the height of each register that was popped */
};

enum outcome {
	GOES_ON,
	RETURNS,
	LEADS_NOWHERE,
};

struct scan {
	const struct code *code;
	ZydisDecoder decoder;
	unsigned int budget;
	struct path branches[BRANCHES_MAX]; /* each place is here once */
	size_t count;
	bool contradicted; /* two paths came to one place at different heights */
};

struct instruction {
	ZydisDecodedInstruction head;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool is_stack_pointer(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) ==
		       ZYDIS_REGISTER_RSP;
}

static bool writes_stack_pointer(const struct instruction *instruction)
{
	for (size_t i = 0; i < instruction->head.operand_count; i++) {
		if (is_stack_pointer(&instruction->operands[i]) &&
		    (instruction->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			return true;
	}
	return false;
}

static void branch(struct scan *scan, const struct path *path, const ZydisDecodedOperand *target)
{
	size_t at;

	/* Arguments that stay on the stack were those of a call that never returns. */
	if (path->owes_pops || target->type != ZYDIS_OPERAND_TYPE_IMMEDIATE ||
	    scan->count == BRANCHES_MAX)
		return;
	at = path->at + target->imm.value.u;
	for (size_t i = 0; i < scan->count; i++) {
		if (scan->branches[i].at == at) {
			const int64_t apart = scan->branches[i].height - path->height;

			/* A path that is off by a word comes to nothing: see is_aligned(). */
			scan->contradicted |= apart && apart % CALL_ALIGNMENT == 0;
			return;
		}
	}
	scan->branches[scan->count] = *path;
	scan->branches[scan->count++].at = at;
}

/*
 * What follows a call that never returns may be the next function. That shows, since the stack is
 * aligned at each call and at the CFA, and so is off by a word at a function's start.
 */
static bool is_aligned(const struct path *path, int64_t height)
{
	return !path->called || (height - path->call_height) % CALL_ALIGNMENT == 0;
}

static void pop(struct path *path, const ZydisDecodedOperand *operand)
{
	static const ZydisRegister preserved[X86_REGISTERS] = {
		[X86_RBX] = ZYDIS_REGISTER_RBX, [X86_RBP] = ZYDIS_REGISTER_RBP,
		[12] = ZYDIS_REGISTER_R12,	[13] = ZYDIS_REGISTER_R13,
		[14] = ZYDIS_REGISTER_R14,	[15] = ZYDIS_REGISTER_R15,
	};

	/* A word below the start was pushed on the way, so the register has that value already. */
	for (unsigned int i = 0; path->height >= 0 && i < X86_REGISTERS; i++) {
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    operand->reg.value == preserved[i]) {
			path->popped |= 1U << i;
			path->slots[i] = (int32_t)path->height;
		}
	}
	path->height += WORD;
}

static enum outcome run(struct scan *scan, struct path *path, const struct instruction *instruction)
{
	const ZydisDecodedOperand *operands = instruction->operands;
	const ZydisMnemonic mnemonic = instruction->head.mnemonic;

	switch (mnemonic) {
	case ZYDIS_MNEMONIC_RET:
		return path->height >= 0 && is_aligned(path, path->height + WORD) ? RETURNS :
										    LEADS_NOWHERE;
	case ZYDIS_MNEMONIC_CALL:
		if (!is_aligned(path, path->height) || path->owes_pops)
			return LEADS_NOWHERE;
		path->owes_pops = path->pushed;
		path->called = true;
		path->call_height = path->height;
		return GOES_ON;
	case ZYDIS_MNEMONIC_JMP:
		branch(scan, path, &operands[0]);
		return LEADS_NOWHERE;
	case ZYDIS_MNEMONIC_NOP:
		return path->owes_pops ? LEADS_NOWHERE : GOES_ON;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD2:
		return LEADS_NOWHERE;
	case ZYDIS_MNEMONIC_PUSH:
		path->height -= WORD;
		path->pushed = path->called;
		return GOES_ON;
	case ZYDIS_MNEMONIC_POP:
		pop(path, &operands[0]);
		return GOES_ON;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		if (!is_stack_pointer(&operands[0]) ||
		    operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			break;
		path->height += (mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1) * operands[1].imm.value.s;
		return GOES_ON;
	default:
		break;
	}
	if (instruction->head.meta.category == ZYDIS_CATEGORY_COND_BR)
		branch(scan, path, &operands[0]);
	return writes_stack_pointer(instruction) ? LEADS_NOWHERE : GOES_ON;
}

static enum outcome run_path(struct scan *scan, struct path *path)
{
	enum outcome outcome = GOES_ON;
	struct instruction instruction;

	while (outcome == GOES_ON) {
		const int64_t height = path->height;

		if (!scan->budget || path->at >= scan->code->size ||
		    labs(path->height) > HEIGHT_MAX ||
		    ZYAN_FAILED(ZydisDecoderDecodeFull(&scan->decoder, scan->code->image + path->at,
						       scan->code->size - path->at,
						       &instruction.head, instruction.operands)))
			return LEADS_NOWHERE;
		scan->budget--;
		path->at += instruction.head.length;
		outcome = run(scan, path, &instruction);
		if (path->height > height)
			path->pushed = path->owes_pops = false;
	}
	return outcome;
}

static void make_rule(const struct path *path, struct rule *rule)
{
	x86__set_height(rule, (int32_t)path->height);
	rule->guessed = true;
	for (unsigned int i = 0; i < X86_REGISTERS; i++) {
		if (path->popped >> i & 1) {
			rule->recipes[rule->count++] = (struct recipe){
				.target = i, .base = X86_RSP, .load = true, .offset = path->slots[i]
			};
		}
	}
}

bool x86__scanned_rule(const struct code *code, struct rule *rule)
{
	struct scan scan = {
		.code = code,
		.budget = INSTRUCTIONS_MAX,
		.branches = { { .at = code->at, .called = x86__follows_call(code) } },
		.count = 1,
	};
	int64_t height = -1;

	ZydisDecoderInit(&scan.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (size_t i = 0; i < scan.count; i++) {
		struct path path = scan.branches[i];

		if (run_path(&scan, &path) != RETURNS)
			continue;
		if (height < 0)
			make_rule(&path, rule);
		else if (height != path.height)
			return false;
		height = path.height;
	}
	return height >= 0 && !scan.contradicted;
}
