#include "unwind/native/dwarf_rule.h"

#include <dwarf.h>

#include "base/util.h"

/* The frame that a rule is being made for. */
struct source {
	const struct arch_frames *arch;
	Dwarf_Frame *frame;
	uint64_t address;
};

struct expression {
	const Dwarf_Op *ops;
	size_t count;
};

/* From best to worst. */
enum reading {
	READ_AS_RECIPE,
	READ_FOR_LIBUNWIND,
	READ_AS_DAMAGED,
};

/* Takes the first operation off, if it is within a range of codes. */
static const Dwarf_Op *take_range(struct expression *expression, uint8_t first, uint8_t last)
{
	if (!expression->count || expression->ops->atom < first || expression->ops->atom > last)
		return NULL;
	expression->count--;
	return expression->ops++;
}

static const Dwarf_Op *take(struct expression *expression, uint8_t atom)
{
	return take_range(expression, atom, atom);
}

static bool narrow(Dwarf_Word number, int32_t *offset)
{
	return !__builtin_add_overflow((int64_t)number, 0, offset);
}

static bool take_register(struct expression *expression, const struct source *source,
			  struct recipe *recipe)
{
	const Dwarf_Op *op = take_range(expression, DW_OP_breg0, DW_OP_breg31);

	if (op) {
		recipe->base = op->atom - DW_OP_breg0;
		return recipe->base < source->arch->count && narrow(op->number, &recipe->offset);
	}
	op = take(expression, DW_OP_bregx);
	if (!op || op->number >= source->arch->count)
		return false;
	recipe->base = (uint8_t)op->number;
	return narrow(op->number2, &recipe->offset);
}

static bool take_addend(struct expression *expression, int32_t *addend)
{
	const Dwarf_Op *op = take(expression, DW_OP_plus_uconst);

	return !op || narrow(op->number, addend);
}

/* One FDE covers a whole PLT, with a term of ((ip & mask) >= threshold) << shift. */
static bool take_plt_term(struct expression *expression, const struct source *source,
			  int32_t *addend)
{
	const Dwarf_Op *ip, *mask, *threshold, *shift;

	ip = source->arch->call_pushes ? take(expression, DW_OP_breg0 + source->arch->ip) : NULL;
	if (!ip)
		return true;
	mask = take_range(expression, DW_OP_lit0, DW_OP_lit31);
	if (!mask || !take(expression, DW_OP_and))
		return false;
	threshold = take_range(expression, DW_OP_lit0, DW_OP_lit31);
	if (!threshold || !take(expression, DW_OP_ge))
		return false;
	shift = take_range(expression, DW_OP_lit0, DW_OP_lit8);
	if (!shift || !take(expression, DW_OP_shl) || !take(expression, DW_OP_plus))
		return false;
	if ((int)((source->address + ip->number) & (mask->atom - DW_OP_lit0)) >=
	    threshold->atom - DW_OP_lit0)
		*addend = 1 << (shift->atom - DW_OP_lit0);
	return true;
}

/* Signal frames and functions that realign their stack load the CFA. */
static bool parse_cfa(struct expression expression, const struct source *source, struct rule *rule)
{
	if (!take_register(&expression, source, &rule->cfa))
		return false;
	rule->cfa.load = take(&expression, DW_OP_deref);
	if (rule->cfa.load ? !take_addend(&expression, &rule->cfa_addend) :
			     !take_plt_term(&expression, source, &rule->cfa_addend))
		return false;
	return !expression.count;
}

/* libdw starts each with the CFA, also one that makes no use of it. */
static bool parse_register(struct expression expression, const struct source *source,
			   struct recipe *recipe)
{
	const Dwarf_Op *other = take(&expression, DW_OP_regx);

	if (other) {
		recipe->base = (uint8_t)other->number;
		return other->number < source->arch->count && !expression.count;
	}
	if (!take(&expression, DW_OP_call_frame_cfa))
		return false;
	recipe->base = BASE_CFA;
	if (expression.count && expression.ops->atom != DW_OP_plus_uconst &&
	    expression.ops->atom != DW_OP_stack_value) {
		if (!take_register(&expression, source, recipe))
			return false;
	} else if (!take_addend(&expression, &recipe->offset)) {
		return false;
	}
	recipe->load = !take(&expression, DW_OP_stack_value);
	return !expression.count;
}

/* libunwind trusts the numbers of registers, and that a division does not trap. */
static bool is_safe(const Dwarf_Op *op, unsigned int registers)
{
	switch (op->atom) {
	case DW_OP_bregx:
	case DW_OP_regx:
		return op->number < registers;
	case DW_OP_breg0 ... DW_OP_breg31:
		return op->atom < DW_OP_breg0 + registers;
	case DW_OP_div:
		return false;
	case DW_OP_deref:
	case DW_OP_const1u ... DW_OP_swap:
	case DW_OP_abs ... DW_OP_and:
	case DW_OP_minus ... DW_OP_lit31:
	case DW_OP_deref_size:
	case DW_OP_nop:
	case DW_OP_call_frame_cfa:
	case DW_OP_stack_value:
		return true;
	default:
		return false;
	}
}

static enum reading judge(struct expression expression, const struct source *source)
{
	for (size_t i = 0; i < expression.count; i++) {
		if (!is_safe(&expression.ops[i], source->arch->count))
			return READ_AS_DAMAGED;
	}
	return READ_FOR_LIBUNWIND;
}

static enum reading read_cfa(const struct source *source, struct rule *rule)
{
	struct expression expression;
	Dwarf_Op *ops;

	if (dwarf_frame_cfa(source->frame, &ops, &expression.count) || !expression.count)
		return READ_AS_DAMAGED;
	expression.ops = ops;
	return parse_cfa(expression, source, rule) ? READ_AS_RECIPE : judge(expression, source);
}

static enum reading read_register(const struct source *source, uint8_t number, struct rule *rule)
{
	const bool is_link = number == source->arch->link;
	struct recipe recipe = { .target = is_link ? source->arch->ip : number, .base = number };
	struct expression expression;
	Dwarf_Op room[3], *ops;

	if (dwarf_frame_register(source->frame, number, room, &ops, &expression.count))
		return READ_AS_DAMAGED;
	/* Unchanged or undefined. Where the CFI is silent, libdw may say either. */
	if (!expression.count) {
		if (is_link)
			rule->recipes[rule->count++] = recipe;
		return number == source->arch->ip ? READ_AS_DAMAGED : READ_AS_RECIPE;
	}
	expression.ops = ops;
	if (!parse_register(expression, source, &recipe))
		return judge(expression, source);
	if (number != source->arch->sp || recipe.base != BASE_CFA || recipe.offset || recipe.load)
		rule->recipes[rule->count++] = recipe;
	return READ_AS_RECIPE;
}

static bool has_no_caller(const struct source *source)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	return !dwarf_frame_register(source->frame, source->arch->link, room, &ops, &count) &&
	       !count && ops;
}

static void note_saved_area(struct rule *rule)
{
	uint64_t saved = 0;
	uint32_t size = 0;

	for (unsigned int i = 0; i < rule->count; i++) {
		const struct recipe *recipe = &rule->recipes[i];

		if (recipe->base != BASE_CFA || !recipe->load || recipe->offset > -WORD)
			return;
		size = MAX(size, -(uint32_t)recipe->offset);
		saved |= REGISTER_BIT(recipe->target);
	}
	rule->saved_size = size;
	rule->saved = saved;
}

void rule__from_frame(struct rule *rule, const struct arch_frames *arch, Dwarf_Frame *frame,
		      uint64_t address)
{
	const struct source source = { arch, frame, address };
	enum reading worst;

	*rule = (struct rule){ .kind = RULE_RECIPES };
	if (dwarf_frame_info(frame, NULL, NULL, &rule->signal) != arch->link) {
		rule__set_end(rule, END_BAD_FRAME);
		return;
	}
	if (has_no_caller(&source)) {
		rule__set_end(rule, END_ROOT);
		return;
	}
	worst = read_cfa(&source, rule);
	for (unsigned int number = 0; number < arch->count; number++) {
		const bool has_column = number != arch->ip || number == arch->link;
		const enum reading reading = has_column ? read_register(&source, number, rule) :
							  worst;

		worst = MAX(worst, reading);
	}
	if (worst == READ_AS_DAMAGED)
		rule__set_end(rule, END_BAD_FRAME);
	else if (worst == READ_FOR_LIBUNWIND)
		rule->kind = RULE_LIBUNWIND;
	else
		note_saved_area(rule);
}
