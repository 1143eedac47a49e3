#include "unwind/unwinder.h"

#include <errno.h>
#include <stdlib.h>

#include "base/util.h"
#include "unwind/remote.h"
#include "unwind/rule_cache.h"

/* The steps below return an enum stack_end, this one if there is a caller, or an error. */
#define GO_ON END_UNSEALED

/* What the code that starts a thread or a program keeps on the stack, at most. */
#define START_FRAME_MAX 64

/* A frame pointer further up than this is taken for some other number. */
#define FRAME_SIZE_MAX (8 * MIB)

struct unwinder {
	struct rule_cache *rules;
};

enum walk_mode {
	WALK_CACHED, /* gives up with -EAGAIN */
	WALK_LOADING,
	WALK_REFERENCE,
};

struct walk {
	enum walk_mode mode;
	struct rule_cache *rules;
	const struct unwind_space *space;
	struct remote_space **remote; /* the space's; NULL in a cached walk */
	const struct stack_copy *copy;

	/* The frame that the walk has come to. */
	struct registers registers;
	uint64_t flags;	  /* its FRAME_ bits */
	uint64_t address; /* a byte of the instruction that it is at */
	const struct mapping *mapping;
	bool at_first_call;
};

int unwinder__new(struct binaries *binaries, struct unwinder **unwinder)
{
	struct unwinder *new = malloc(sizeof(*new));

	if (!new || rule_cache__new(binaries, &new->rules)) {
		free(new);
		return -ENOMEM;
	}
	*unwinder = new;
	return 0;
}

void unwinder__delete(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	rule_cache__delete(unwinder->rules);
	free(unwinder);
}

static bool is_known(const struct registers *registers, unsigned int number)
{
	return registers->known >> number & 1;
}

/* Returns false if the address is in no executable memory. */
static bool move_to(struct walk *walk, uint64_t address)
{
	walk->address = address;
	if (!walk->mapping || address < walk->mapping->start || address >= walk->mapping->end)
		walk->mapping = unwind_space__find(walk->space, address);
	return walk->mapping;
}

/* The report of a mapping can reach the drain after the first stack that runs in it. */
static int unmapped(const struct walk *walk, enum stack_end end)
{
	return walk->mode == WALK_CACHED ? -EAGAIN : (int)end;
}

static struct frame_place current_place(const struct walk *walk)
{
	return (struct frame_place){
		.offset = walk->address - walk->mapping->start + walk->mapping->offset,
		.started = walk->address != walk->registers.values[REGISTER_IP],
	};
}

static inline int find_rule(const struct walk *walk, const struct rule **rule)
{
	const struct frame_place place = current_place(walk);

	*rule = rule_cache__find(walk->rules, walk->mapping->binary, place);
	if (*rule)
		return 0;
	if (walk->mode == WALK_CACHED)
		return -EAGAIN;
	return rule_cache__load(walk->rules, walk->mapping->binary, place, rule);
}

static inline bool follow(const struct walk *walk, const struct recipe *recipe, uint64_t cfa,
			  uint64_t *value)
{
	uint64_t base = cfa;

	if (recipe->base != BASE_CFA) {
		if (!is_known(&walk->registers, recipe->base))
			return false;
		base = walk->registers.values[recipe->base];
	}
	*value = base + (uint64_t)(int64_t)recipe->offset;
	return !recipe->load || stack_copy__read(walk->copy, *value, value);
}

/* Recipes see the callee's registers, so none is changed before all have been followed. */
static void restore_each(struct walk *walk, const struct rule *rule, uint64_t cfa)
{
	struct registers caller = walk->registers;

	caller.values[REGISTER_SP] = cfa;
	caller.known = (caller.known & REGISTERS_PRESERVED) | 1U << REGISTER_SP;
	for (unsigned int i = 0; i < rule->count; i++) {
		const struct recipe *recipe = &rule->recipes[i];

		if (follow(walk, recipe, cfa, &caller.values[recipe->target]))
			caller.known |= 1U << recipe->target;
		else
			caller.known &= ~(1U << recipe->target);
	}
	walk->registers = caller;
}

/* The same for nearly every frame, with one check of bounds. */
static bool restore_saved_area(struct walk *walk, const struct rule *rule, uint64_t cfa)
{
	struct registers *registers = &walk->registers;
	const struct stack_copy *copy = walk->copy;
	const uint64_t at = cfa - copy->head.start;
	const struct recipe *const end = rule->recipes + rule->count;
	const char *top;

	if (!rule->saved || at < rule->saved_size || at > copy->size || stack_copy__has_holes(copy))
		return false;
	top = copy->bytes + at;
	registers->values[REGISTER_SP] = cfa;
	registers->known = (registers->known & REGISTERS_PRESERVED) | 1U << REGISTER_SP |
			   rule->saved;
	for (const struct recipe *recipe = rule->recipes; recipe < end; recipe++)
		memcpy(&registers->values[recipe->target], top + recipe->offset, WORD);
	return true;
}

/* A register that is not known was saved outside the copy, or was lost with a frame without CFI. */
static int step_by_recipes(struct walk *walk, const struct rule *rule)
{
	uint64_t cfa;

	if (!follow(walk, &rule->cfa, 0, &cfa))
		return walk->flags & FRAME_BY_POINTER ? END_NO_CFI : END_TRUNCATED;
	cfa += (uint64_t)(int64_t)rule->cfa_addend;
	if (!restore_saved_area(walk, rule, cfa))
		restore_each(walk, rule, cfa);
	return GO_ON;
}

/* Returns -ENOENT if .eh_frame does not cover the frame. */
static int step_by_libunwind(struct walk *walk)
{
	struct remote_frame frame = {
		.copy = walk->copy,
		.registers = &walk->registers,
		.address = walk->address,
	};
	struct registers caller;
	int result;

	if (walk->mode == WALK_CACHED)
		return -EAGAIN;
	result = rule_cache__find_fde(walk->rules, walk->mapping->binary,
				      current_place(walk).offset, &frame.fde);
	if (!result && !*walk->remote)
		result = remote_space__new(walk->remote);
	if (!result)
		result = remote_space__step(*walk->remote, &frame, &caller);
	if (result == GO_ON)
		walk->registers = caller;
	return result;
}

static int step_by_cfi(struct walk *walk, const struct rule *rule)
{
	const struct registers *registers = &walk->registers;
	const uint64_t sp = registers->values[REGISTER_SP];
	int result = -ENOENT;

	if (rule->kind == RULE_LIBUNWIND || walk->mode == WALK_REFERENCE)
		result = step_by_libunwind(walk);
	if (result == -ENOENT)
		result = rule->kind == RULE_LIBUNWIND ? END_NO_CFI : step_by_recipes(walk, rule);
	if (result != GO_ON)
		return result;
	if (!is_known(registers, REGISTER_IP) || !is_known(registers, REGISTER_SP))
		return END_TRUNCATED;
	/* A handler may have a stack of its own, and vfork has popped its return address. */
	if (!rule->signal && registers->values[REGISTER_SP] < sp + !(walk->flags & FRAME_EXACT))
		return END_BAD_FRAME;
	walk->flags = rule->signal ? FRAME_EXACT : rule->guessed ? FRAME_BY_POINTER : 0;
	if (!move_to(walk, registers->values[REGISTER_IP] - !rule->signal))
		return unmapped(walk, rule->guessed ? END_NO_CFI : END_BAD_FRAME);
	return GO_ON;
}

/* Moves on to a caller of which no more is known than its frame record and its stack pointer. */
static bool move_by_guess(struct walk *walk, const struct frame_record *record, uint64_t sp)
{
	struct registers *registers = &walk->registers;

	if (!move_to(walk, record->return_address - 1))
		return false;
	registers->values[REGISTER_IP] = record->return_address;
	registers->values[REGISTER_FP] = record->fp;
	registers->values[REGISTER_SP] = sp;
	registers->known = 1U << REGISTER_IP | 1U << REGISTER_FP | 1U << REGISTER_SP;
	walk->flags = FRAME_BY_POINTER;
	return true;
}

/*
 * The code that starts a program or a thread in ld.so and musl has no CFI, and never returns. But it
 * runs at the very top of the stack. If no word up there points at code, it has no caller. Else the
 * highest return address into such code is that of the stack's first call.
 */
static int step_at_top(struct walk *walk)
{
	const uint64_t top = walk->copy->head.start + walk->copy->size;
	const uint64_t sp = walk->registers.values[REGISTER_SP];
	enum stack_end end = END_ROOT;

	if (walk->copy->cut || sp > top || top - sp > START_FRAME_MAX)
		return END_NO_CFI;
	for (uint64_t above = top; above - sp >= WORD; above -= WORD) {
		struct frame_record record = { 0 };
		const struct rule *rule;
		int err;

		if (!stack_copy__read(walk->copy, above - WORD, &record.return_address))
			return END_TRUNCATED;
		if (!move_by_guess(walk, &record, above))
			continue;
		err = find_rule(walk, &rule);
		walk->at_first_call = !err && rule->kind == RULE_NO_RETURN;
		if (err || walk->at_first_call)
			return err;
		end = END_NO_CFI;
	}
	return end;
}

/* Code without CFI need not keep a frame pointer, so whatever does not look like one is none. */
static int step_by_pointer(struct walk *walk, const struct rule *rule)
{
	const struct registers *registers = &walk->registers;
	const uint64_t fp = registers->values[REGISTER_FP], sp = registers->values[REGISTER_SP];
	struct frame_record record;

	if (!is_known(registers, REGISTER_FP))
		return END_NO_CFI;
	/* A goroutine's stack has no top that the kernel knows of. */
	if (!fp && rule->kind == RULE_GO)
		return END_ROOT;
	/* The runtime's own work runs on another stack than the goroutine that it is for. */
	if (rule->kind == RULE_GO && fp - walk->copy->head.start >= walk->copy->size)
		return END_TRUNCATED;
	if (fp % sizeof(fp) || fp < sp || fp - sp > FRAME_SIZE_MAX)
		return END_NO_CFI;
	if (!stack_copy__read(walk->copy, fp + offsetof(struct frame_record, fp), &record.fp) ||
	    !stack_copy__read(walk->copy, fp + offsetof(struct frame_record, return_address),
			      &record.return_address)) {
		const bool in_hole = fp + sizeof(record) - walk->copy->head.start <=
				     walk->copy->size;

		return walk->copy->cut || in_hole ? END_TRUNCATED : END_NO_CFI;
	}
	return move_by_guess(walk, &record, fp + sizeof(record)) ? GO_ON :
								   unmapped(walk, END_NO_CFI);
}

/* Moves on to the caller of the frame that has just been written. */
static int step(struct walk *walk, uint64_t *frame)
{
	const struct rule *rule;
	int result = walk->at_first_call ? END_ROOT : find_rule(walk, &rule);

	if (result)
		return result;
	switch (rule->kind) {
	case RULE_END:
		return rule->end;
	case RULE_POINTER:
	case RULE_GO:
	case RULE_NO_RETURN:
		result = step_by_pointer(walk, rule);
		return result == END_NO_CFI ? step_at_top(walk) : result;
	case RULE_CLONE:
		if (!walk->registers.values[REGISTER_RESULT])
			return END_ROOT;
		break;
	default:
		break;
	}
	/* A handler returns to the first instruction of this code, with no call before it. */
	if (rule->signal)
		*frame |= FRAME_EXACT;
	return step_by_cfi(walk, rule);
}

static int walk_frames(struct walk *walk, struct user_stack *stack)
{
	const struct user_regs *user = &walk->copy->head.regs;
	int result = GO_ON;

	registers__from_user(&walk->registers, user);
	walk->flags = FRAME_EXACT;
	stack->frames[0] = FRAME_ADDRESS(user->ip) | FRAME_EXACT;
	stack->count = 1;
	/* A syscall can be the last instruction of its function. */
	if (!move_to(walk, user->ip - user_regs__follow_syscall(user)))
		result = unmapped(walk, END_NO_FILE);
	else if (!user_regs__are_native(user))
		result = END_NO_CFI;

	while (result == GO_ON) {
		result = step(walk, &stack->frames[stack->count - 1]);
		if (result != GO_ON)
			break;
		if (stack->count == USER_FRAMES_MAX)
			result = END_TRUNCATED;
		else
			stack->frames[stack->count++] =
				FRAME_ADDRESS(walk->registers.values[REGISTER_IP]) | walk->flags;
	}
	if (result < 0)
		return result;
	stack->ended = result;
	return 0;
}

static int walk_and_load(struct unwinder *unwinder, enum walk_mode mode, struct unwind_space *space,
			 const struct stack_copy *copy, struct user_stack *stack)
{
	struct walk walk = {
		.mode = mode,
		.rules = unwinder->rules,
		.space = space,
		.remote = &space->remote,
		.copy = copy,
	};

	return walk_frames(&walk, stack);
}

int unwinder__walk(struct unwinder *unwinder, struct unwind_space *space,
		   const struct stack_copy *copy, struct user_stack *stack)
{
	return walk_and_load(unwinder, WALK_LOADING, space, copy, stack);
}

int unwinder__walk_reference(struct unwinder *unwinder, struct unwind_space *space,
			     const struct stack_copy *copy, struct user_stack *stack)
{
	return walk_and_load(unwinder, WALK_REFERENCE, space, copy, stack);
}

bool unwinder__walk_cached(struct unwinder *unwinder, const struct unwind_space *space,
			   const struct stack_copy *copy, struct user_stack *stack)
{
	struct walk walk = {
		.mode = WALK_CACHED,
		.rules = unwinder->rules,
		.space = space,
		.copy = copy,
	};
	int err;

	rule_cache__lock(unwinder->rules);
	err = walk_frames(&walk, stack);
	rule_cache__unlock(unwinder->rules);
	return !err;
}
