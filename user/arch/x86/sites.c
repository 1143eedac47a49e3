/* Finds the instructions at which a function of x86-64 is entered and left. */
#include <Zydis/Zydis.h>
#include <stddef.h>
#include <string.h>

#include "arch/site_search.h"
#include "arch/x86/arch_regs.h"
#include "arch/x86/x86.h"
#include "base/util.h"

struct instruction {
	uint64_t address;
	ZydisDecodedInstruction is;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

typedef VEC(uint64_t) address_list_t;

struct scan {
	struct site_search search; /* comes first */
	ZydisDecoder decoder;
	bool found_entry;
	address_list_t starts;	   /* of instructions */
	address_list_t targets;	   /* of direct branches */
	address_list_t references; /* addresses that are loaded from, or computed */
};

/* Zydis counts the end of a transaction among the jumps, though it has no target. */
static bool is_jump(const struct instruction *insn)
{
	if (insn->is.mnemonic == ZYDIS_MNEMONIC_XEND || insn->is.mnemonic == ZYDIS_MNEMONIC_XABORT)
		return false;
	return insn->is.meta.category == ZYDIS_CATEGORY_COND_BR ||
	       insn->is.meta.category == ZYDIS_CATEGORY_UNCOND_BR;
}

static bool writes_register(const struct instruction *insn, ZydisRegister wanted)
{
	for (size_t i = 0; i < insn->is.operand_count; i++) {
		const ZydisDecodedOperand *operand = &insn->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    (operand->reg.value == wanted ||
		     ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
						      operand->reg.value) == wanted))
			return true;
	}
	return false;
}

/* No compiler gives a program these, but for the hlt that ends _start. */
static bool looks_like_data(const struct instruction *insn)
{
	return (insn->is.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED &&
		insn->is.mnemonic != ZYDIS_MNEMONIC_HLT) ||
	       insn->is.meta.category == ZYDIS_CATEGORY_IO ||
	       insn->is.meta.category == ZYDIS_CATEGORY_IOSTRINGOP ||
	       insn->is.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
}

static bool traps(const struct instruction *insn)
{
	switch (insn->is.mnemonic) {
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_CLI:
	case ZYDIS_MNEMONIC_STI:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_XBEGIN:
		return true;
	default:
		return insn->is.meta.category == ZYDIS_CATEGORY_INTERRUPT ||
		       insn->is.meta.category == ZYDIS_CATEGORY_SYSCALL;
	}
}

/*
 * The kernel looks at an instruction only once a process maps it, and then refuses in silence, so
 * its rules are repeated here. Some kernels take a vector instruction for the plain one of the same
 * opcode, and emulate a jump or a nop in its place.
 */
static bool takes_uprobe(const struct instruction *insn)
{
	static const uint8_t refused_prefixes[] = { 0x26, 0x2e, 0x36, 0x3e, 0xf0 };

	for (size_t i = 0; i < insn->is.raw.prefix_count; i++) {
		if (memchr(refused_prefixes, insn->is.raw.prefixes[i].value,
			   sizeof(refused_prefixes)))
			return false;
	}
	if (insn->is.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE &&
	    insn->is.attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE)
		return false;
	return insn->is.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY && !traps(insn) &&
	       !writes_register(insn, ZYDIS_REGISTER_SS);
}

/* The address that an operand names, if no register but the instruction pointer has a say in it. */
static bool fixed_address(const struct instruction *insn, const ZydisDecodedOperand *operand,
			  uint64_t *address)
{
	return ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&insn->is, operand, insn->address, address));
}

static bool direct_target(const struct instruction *insn, uint64_t *target)
{
	return insn->is.raw.imm[0].is_relative && fixed_address(insn, &insn->operands[0], target);
}

#define SAVED(name) offsetof(struct user_regs, name)

static bool encode_register(ZydisRegister reg, uint8_t *operand)
{
	static const uint8_t offsets[] = {
		SAVED(ax),  SAVED(cx),	SAVED(dx),  SAVED(bx),	SAVED(sp),  SAVED(bp),
		SAVED(si),  SAVED(di),	SAVED(r8),  SAVED(r9),	SAVED(r10), SAVED(r11),
		SAVED(r12), SAVED(r13), SAVED(r14), SAVED(r15),
	};

	*operand = OPERAND_NONE;
	if (ZydisRegisterGetClass(reg) != ZYDIS_REGCLASS_GPR64)
		return reg == ZYDIS_REGISTER_NONE;
	*operand = offsets[reg - ZYDIS_REGISTER_RAX];
	return true;
}

/* Returns false for the jumps that the BPF program cannot evaluate, such as loop and jrcxz. */
static bool encode_jump(const struct instruction *insn, struct jump_operand *jump)
{
	const ZydisDecodedOperand *operand = &insn->operands[0];
	const uint8_t row = insn->is.opcode & 0xf0;
	uint64_t address;

	*jump = (struct jump_operand){
		.base = OPERAND_BIAS,
		.index = OPERAND_NONE,
		.in_memory = operand->type == ZYDIS_OPERAND_TYPE_MEMORY,
		.condition = CONDITION_ALWAYS,
	};
	if (insn->is.meta.category == ZYDIS_CATEGORY_COND_BR) {
		if (row != 0x70 && row != 0x80)
			return false;
		jump->condition = insn->is.opcode & 0xf;
	}
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return encode_register(operand->reg.value, &jump->base);
	if (insn->is.attributes & (ZYDIS_ATTRIB_HAS_SEGMENT | ZYDIS_ATTRIB_HAS_ADDRESSSIZE))
		return false;
	if (insn->is.attributes & ZYDIS_ATTRIB_IS_RELATIVE &&
	    fixed_address(insn, operand, &address)) {
		jump->displacement = address;
		return true;
	}
	jump->displacement = (uint64_t)operand->mem.disp.value;
	jump->scale = operand->mem.scale;
	return encode_register(operand->mem.base, &jump->base) &&
	       encode_register(operand->mem.index, &jump->index);
}

/* Go begins with cmp sp, [r14+16] and a branch. For a large frame, r12 stands in for sp. */
static bool checks_go_stack(const struct instruction *insn)
{
	const ZydisDecodedOperand *to = &insn->operands[0], *from = &insn->operands[1];

	if (insn->is.operand_count_visible != 2 || to->type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    from->type != ZYDIS_OPERAND_TYPE_MEMORY)
		return false;
	if (insn->is.mnemonic == ZYDIS_MNEMONIC_LEA)
		return to->reg.value == ZYDIS_REGISTER_R12 && from->mem.base == ZYDIS_REGISTER_RSP;
	return insn->is.mnemonic == ZYDIS_MNEMONIC_CMP && from->mem.base == ZYDIS_REGISTER_R14 &&
	       (to->reg.value == ZYDIS_REGISTER_RSP || to->reg.value == ZYDIS_REGISTER_R12);
}

/*
 * The entry may be probed a little later, as long as the return address is still on top of the
 * stack. That gets past what takes no probe, and on to a push or a branch, which the kernel emulates.
 * No other instruction is passed for that: hand-written functions jump past each other's first.
 */
static bool entry_can_wait(const struct instruction *insn)
{
	if (takes_uprobe(insn))
		return insn->is.mnemonic == ZYDIS_MNEMONIC_ENDBR64 || checks_go_stack(insn);
	return !traps(insn) && !writes_register(insn, ZYDIS_REGISTER_RSP) &&
	       !writes_register(insn, ZYDIS_REGISTER_RIP);
}

static bool is_emulated(const struct instruction *insn)
{
	return insn->is.raw.imm[0].is_relative ||
	       (insn->is.mnemonic == ZYDIS_MNEMONIC_PUSH &&
		insn->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER);
}

/* Whether the jump may leave the function, or come back to its entry. */
static bool jump_needs_probe(struct scan *scan, const struct instruction *insn)
{
	uint64_t target;

	if (direct_target(insn, &target))
		return site_search__jump_matters(&scan->search, target);
	/* Compilers give this prefix, which uprobes refuse, only to the jump of a switch. */
	if (insn->is.attributes & ZYDIS_ATTRIB_HAS_NOTRACK)
		return false;
	scan->search.loops = true;
	return true;
}

static int note_addresses(struct scan *scan, const struct instruction *insn)
{
	int err = vec__push(&scan->starts, insn->address);
	uint64_t address;

	if (!err && direct_target(insn, &address)) {
		if (insn->is.meta.category == ZYDIS_CATEGORY_CALL &&
		    site_search__note_call(&scan->search, address, insn->address + insn->is.length))
			return SITES_LEFT_OUT;
		return vec__push(&scan->targets, address);
	}
	for (size_t i = 0; !err && i < insn->is.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &insn->operands[i];

		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
		    insn->is.attributes & ZYDIS_ATTRIB_HAS_SEGMENT ||
		    !fixed_address(insn, operand, &address))
			continue;
		/* Taking its own address is no sign of data. */
		if (insn->is.mnemonic != ZYDIS_MNEMONIC_LEA ||
		    address != scan->search.common.body.start)
			err = vec__push(&scan->references, address);
	}
	return err;
}

static int note_site(struct scan *scan, const struct instruction *insn)
{
	struct call_site site = { .address = insn->address };

	if (!scan->found_entry) {
		if (entry_can_wait(insn))
			return 0;
		scan->found_entry = true;
		scan->search.common.entry = insn->address;
		scan->search.result->entry_is_stepped = !is_emulated(insn);
		site.flags = SITE_ENTRY;
	}
	if (insn->is.mnemonic == ZYDIS_MNEMONIC_RET)
		site.flags |= SITE_RETURN;
	if (is_jump(insn) && jump_needs_probe(scan, insn)) {
		if (!encode_jump(insn, &site.jump))
			return site_search__leave_out(&scan->search,
						      "it has a jump that cannot be followed");
		site.flags |= SITE_JUMP;
	}
	if (!site.flags)
		return 0;
	if (!takes_uprobe(insn))
		return site_search__leave_out(
			&scan->search, "it begins or ends with an instruction that uprobes refuse");
	return vec__push(&scan->search.result->sites, site);
}

static int decode(struct site_search *search, const struct code_range *part, const uint8_t *code)
{
	struct scan *scan = (struct scan *)search;
	struct instruction insn;
	int ret = 0;

	for (uint64_t at = 0; !ret && at < part->size; at += insn.is.length) {
		insn.address = part->start + at;
		if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&scan->decoder, code + at, part->size - at,
							 &insn.is, insn.operands)) ||
		    looks_like_data(&insn))
			return site_search__leave_out(&scan->search,
						      "it has bytes that are no instructions");
		ret = note_addresses(scan, &insn) ?: note_site(scan, &insn);
	}
	return ret;
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* A breakpoint in what is no instruction would change the program. */
static int check_decoding(struct scan *scan)
{
	if (!scan->found_entry)
		return site_search__leave_out(&scan->search,
					      "it has no instruction that uprobes take");
	vec__for_each(&scan->references, address) {
		if (site_search__is_own(&scan->search, *address))
			return site_search__leave_out(&scan->search,
						      "it may have data among its code");
	}
	vec__sort(&scan->starts, compare_addresses);
	vec__for_each(&scan->targets, target) {
		if (site_search__is_own(&scan->search, *target) &&
		    !bsearch(target, scan->starts.items, scan->starts.count, sizeof(*target),
			     compare_addresses))
			return site_search__leave_out(&scan->search,
						      "it jumps into the middle of an instruction");
	}
	return 0;
}

static int find_sites(const struct function_code *function, struct function_sites *result)
{
	struct scan scan = { { function, result } };
	int ret;

	ZydisDecoderInit(&scan.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);

	ret = site_search__run(&scan.search, decode) ?: check_decoding(&scan);
	vec__free(&scan.starts);
	vec__free(&scan.targets);
	vec__free(&scan.references);
	return MIN(ret, 0);
}

const struct arch_probes x86_probes = {
	.find_sites = find_sites,
	.jmp_buf_sp = 48,
	.ucontext_sp = 160,
};
