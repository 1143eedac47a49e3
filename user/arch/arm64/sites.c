/* Finds the instructions at which a function of arm64 is entered and left. */
#include <errno.h>
#include <stdlib.h>

#include "arch/arm64/arch_conditions.h"
#include "arch/arm64/arch_regs.h"
#include "arch/arm64/arm64.h"
#include "arch/arm64/insn.h"
#include "arch/go.h"
#include "arch/site_search.h"
#include "base/util.h"

#define IS(insn, mask, value) (((insn) & (mask)) == (value))

/* What the other instructions of a part say of one. */
#define WORD_IS_LOADED	  (1 << 0) /* as a constant */
#define WORD_IS_ADDRESSED (1 << 1)
#define WORD_IS_TARGET	  (1 << 2)

#define CONDITION_CODES 14 /* the two after them always hold */

/* The body or the cold part. */
struct part {
	const struct code_range *range;
	struct code code;
	uint8_t *marks; /* for each instruction */
	bool has_switch;
	bool is_exclusive; /* the scan is between a load and the store that it has reserved */
};

static bool loads_literal(uint32_t insn)
{
	return IS(insn, 0x3b000000, 0x18000000);
}

static bool is_exclusive(uint32_t insn)
{
	return IS(insn, 0x3f800000, 0x08000000);
}

/* Those of signed pointers and of landing pads, and nop. */
static bool is_steppable_hint(uint32_t insn)
{
	const uint32_t hint = insn__field(insn, 5, 7);

	return !hint || hint == 7 || hint == 8 || hint == 10 || (hint >= 24 && hint <= 27) ||
	       (hint >= 32 && hint <= 38 && hint % 2 == 0);
}

/*
 * The kernel looks at an instruction only once a process maps it, and then refuses in silence, so
 * its rules are repeated here. It would step a bc.cond, and with that lose the branch.
 */
static bool takes_uprobe(uint32_t insn)
{
	const bool is_system = IS(insn, 0xfe000000, 0xd4000000);

	if (insn__flow(insn) != FLOW_ON)
		return insn__flow(insn) != FLOW_TRAP && !insn__authenticates(insn) &&
		       !IS(insn, 0xff000010, 0x54000010);
	if (IS(insn, 0xfffff01f, 0xd503201f))
		return is_steppable_hint(insn);
	/* Barriers, and the read of the thread pointer. */
	if (is_system)
		return IS(insn, 0xfffff01f, 0xd503301f) || IS(insn, 0xffffffe0, 0xd53bd040);
	/* The last are the three steps of a copy or a fill. */
	return !loads_literal(insn) && !IS(insn, 0x3f000000, 0x08000000) &&
	       !IS(insn, 0x3b200c00, 0x19000400);
}

static void mark(const struct part *part, uint64_t address, uint64_t size, uint8_t flag)
{
	for (uint64_t at = address; at - address < size; at += INSN_SIZE) {
		if (code_range__holds(part->range, at))
			part->marks[(at - part->range->start) / INSN_SIZE] |= flag;
	}
}

static uint64_t literal_size(uint32_t insn)
{
	const uint32_t kind = insn >> 30;

	return insn__field(insn, 26, 1) ? 4U << kind : kind == 1 ? 8 : 4;
}

/* Constants come after the code that loads them. */
static void mark_references(struct part *part)
{
	for (size_t at = 0; at < part->code.size; at += INSN_SIZE) {
		const uint32_t insn = insn__at(&part->code, at, 0);
		const uint64_t address = part->range->start + at;
		const uint64_t target = address + (uint64_t)insn__distance(insn);
		const enum flow flow = insn__flow(insn);

		if (part->marks[at / INSN_SIZE] & WORD_IS_LOADED)
			continue;
		if (loads_literal(insn))
			mark(part, target, literal_size(insn), WORD_IS_LOADED);
		else if (insn__makes_address(insn) && !(insn >> 31))
			mark(part, insn__made_address(insn, address), 1, WORD_IS_ADDRESSED);
		else if (flow == FLOW_JUMP || flow == FLOW_CONDITIONAL)
			mark(part, target, 1, WORD_IS_TARGET);
		part->has_switch |= flow == FLOW_INDIRECT_JUMP;
	}
}

/* Its address is taken, and no branch leads to it. A switch does that to the first of its cases. */
static bool may_be_table(const struct part *part, size_t at)
{
	const enum flow before = insn__flow(insn__at(&part->code, at, -1));

	return at && part->marks[at / INSN_SIZE] == WORD_IS_ADDRESSED && flow__ends_block(before) &&
	       !(part->has_switch && insn__flow(insn__at(&part->code, at, 0)) != FLOW_TRAP &&
		 before == FLOW_INDIRECT_JUMP);
}

static uint8_t operand_of(uint8_t number)
{
	return number > ARM64_LR ?
		       OPERAND_NONE :
		       (uint8_t)(offsetof(struct user_regs, regs) + (size_t)number * WORD);
}

static struct jump_operand encode_jump(uint32_t insn, uint64_t address)
{
	const uint8_t opposite = (uint8_t)insn__field(insn, 24, 1);
	struct jump_operand jump = {
		.displacement = address + (uint64_t)insn__distance(insn),
		.base = OPERAND_BIAS,
		.index = OPERAND_NONE,
		.condition = CONDITION_ALWAYS,
	};

	if (insn__flow(insn) == FLOW_INDIRECT_JUMP) {
		jump.displacement = 0;
		jump.base = operand_of(INSN_RN(insn));
	} else if (IS(insn, 0x7e000000, 0x34000000)) {
		jump.index = operand_of(INSN_RD(insn));
		jump.condition = (insn >> 31 ? CONDITION_ZERO_64 : CONDITION_ZERO_32) + opposite;
	} else if (IS(insn, 0x7e000000, 0x36000000)) {
		const uint32_t bit = insn >> 31 << 5 | insn__field(insn, 19, 5);

		jump.index = operand_of(INSN_RD(insn));
		jump.condition = (uint8_t)(CONDITION_BIT_CLEAR + 2 * bit + opposite);
	} else if (insn__flow(insn) == FLOW_CONDITIONAL && (insn & 0xf) < CONDITION_CODES) {
		jump.condition = insn & 0xf;
	}
	return jump;
}

/*
 * The entry may be probed a little later, while the stack pointer and the link register are as they
 * were: past a landing pad, or at the branch of Go's check of its stack, which the kernel emulates.
 */
static size_t offset_of_entry(const struct code *body)
{
	const int check = arm64_go.probe_in_check(body);

	if (check > 0)
		return (size_t)check;
	return insn__at(body, 0, 0) == INSN_BTI_C && body->size > INSN_SIZE ? INSN_SIZE : 0;
}

static int note_site(struct site_search *search, struct part *part, size_t at)
{
	const uint32_t insn = insn__at(&part->code, at, 0);
	const enum flow flow = insn__flow(insn);
	struct call_site site = { .address = part->range->start + at };
	const uint64_t target = site.address + (uint64_t)insn__distance(insn);

	if (site.address == search->common.entry) {
		search->result->entry_is_stepped = flow == FLOW_ON && !insn__makes_address(insn);
		site.flags = SITE_ENTRY;
	}
	if (flow == FLOW_CALL && site_search__note_call(search, target, site.address + INSN_SIZE))
		return SITES_LEFT_OUT;
	if (flow == FLOW_RETURN && (insn == INSN_RET || insn__authenticates(insn))) {
		site.flags |= SITE_RETURN;
	} else if (flow == FLOW_RETURN) {
		return site_search__leave_out(search, "it has a jump that cannot be followed");
	} else if (flow == FLOW_INDIRECT_JUMP || ((flow == FLOW_JUMP || flow == FLOW_CONDITIONAL) &&
						  site_search__jump_matters(search, target))) {
		search->loops |= flow == FLOW_INDIRECT_JUMP;
		site.jump = encode_jump(insn, site.address);
		site.flags |= SITE_JUMP;
	}
	if (!site.flags)
		return 0;
	if (part->is_exclusive)
		return site_search__leave_out(search,
					      "a probe would keep its atomic store failing");
	if (!takes_uprobe(insn))
		return site_search__leave_out(
			search, "it begins or ends with an instruction that uprobes refuse");
	return vec__push(&search->result->sites, site);
}

static int scan_instructions(struct site_search *search, struct part *part)
{
	int ret = 0;

	for (size_t at = 0; !ret && at < part->code.size; at += INSN_SIZE) {
		const uint32_t insn = insn__at(&part->code, at, 0);
		const uint8_t marks = part->marks[at / INSN_SIZE];

		if (may_be_table(part, at) ||
		    (marks & WORD_IS_LOADED && (!at || marks & WORD_IS_TARGET)))
			return site_search__leave_out(search, "it may have data among its code");
		if (marks & WORD_IS_LOADED)
			continue;
		ret = note_site(search, part, at);
		if (is_exclusive(insn) || flow__ends_block(insn__flow(insn)))
			part->is_exclusive = is_exclusive(insn) && insn__field(insn, 22, 1);
	}
	return ret;
}

static int scan_part(struct site_search *search, const struct code_range *range,
		     const uint8_t *bytes)
{
	struct part part = { range, { bytes, range->size } };
	int ret;

	if (range->start % INSN_SIZE || range->size % INSN_SIZE)
		return site_search__leave_out(search, "it has bytes that are no instructions");
	part.marks = calloc(range->size / INSN_SIZE, sizeof(*part.marks));
	if (!part.marks)
		return -ENOMEM;
	if (range == &search->common.body)
		search->common.entry = range->start + offset_of_entry(&part.code);
	mark_references(&part);
	ret = scan_instructions(search, &part);
	free(part.marks);
	return ret;
}

static int find_sites(const struct function_code *function, struct function_sites *result)
{
	struct site_search search = { function, result };

	return MIN(site_search__run(&search, scan_part), 0);
}

const struct arch_probes arm64_probes = {
	.find_sites = find_sites,
	.jmp_buf_sp = 104,
	.ucontext_sp = 432,
};
