#include "unwind/unwinder.h"

#include <errno.h>
#include <stdlib.h>

#include "base/util.h"
#include "unwind/native/remote.h"
#include "unwind/native/rule_cache.h"
#include "unwind/runtimes/hooks.h"
#include "unwind/weave.h"

/* The steps below return an enum stack_end, this one if there is a caller, or an error. */
#define GO_ON END_UNSEALED

/* What the code that starts a thread or a program keeps on the stack, at most. */
#define START_FRAME_MAX 64

/* A frame pointer further up than this is taken for some other number. */
#define FRAME_SIZE_MAX (8 * MIB)

struct unwinder {
	const struct arch_frames *arch;
	struct rule_cache *rules;
	struct remote remote;
	bool has_libunwind; /* it knows only the processor that it runs on */
};

enum walk_mode {
	WALK_CACHED, /* gives up with -EAGAIN */
	WALK_LOADING,
	WALK_REFERENCE,
};

struct walk {
	enum walk_mode mode;
	const struct arch_frames *arch;
	struct rule_cache *rules;
	const struct mappings *space;
	struct remote *remote; /* NULL if there is no libunwind to ask */
	const struct stack_copy *copy;
	bool has_exits; /* among its managed frames */

	/* The frame that the walk has come to. */
	struct registers registers;
	uint64_t flags;	  /* its FRAME_ bits */
	uint64_t address; /* a byte of the instruction that it is at */
	const struct mapping *mapping;
	bool sp_is_bound; /* the stack pointer is at least as high as its register says */
	bool at_first_call;
	uint64_t move_memo;
};

int unwinder__new(const struct arch *arch, struct binaries *binaries, struct unwinder **unwinder)
{
	struct unwinder *new = malloc(sizeof(*new));

	if (!new || rule_cache__new(arch, binaries, &new->rules)) {
		free(new);
		return -ENOMEM;
	}
	new->arch = arch->frames;
	new->remote = (struct remote){ 0 };
	new->has_libunwind = arch == arch__native();
	*unwinder = new;
	return 0;
}

void unwinder__delete(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	remote__clear(&unwinder->remote);
	rule_cache__delete(unwinder->rules);
	free(unwinder);
}

int unwinder__forget(struct unwinder *unwinder, const struct hashmap *numbers)
{
	if (!numbers->count)
		return 0;
	remote__clear(&unwinder->remote);
	return rule_cache__forget(unwinder->rules, numbers);
}

/* Returns false if the address is in no executable memory. */
static bool move_to(struct walk *walk, uint64_t address)
{
	walk->address = address;
	if (!walk->mapping || address < walk->mapping->start || address >= walk->mapping->end)
		walk->mapping = mappings__find(walk->space, address);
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
		.started = walk->address != walk->registers.values[walk->arch->ip],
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
		if (!registers__knows(&walk->registers, recipe->base))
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

	caller.values[walk->arch->sp] = cfa;
	caller.known = (caller.known & walk->arch->preserved) | REGISTER_BIT(walk->arch->sp);
	for (unsigned int i = 0; i < rule->count; i++) {
		const struct recipe *recipe = &rule->recipes[i];

		if (follow(walk, recipe, cfa, &caller.values[recipe->target]))
			caller.known |= REGISTER_BIT(recipe->target);
		else
			caller.known &= ~(REGISTER_BIT(recipe->target));
	}
	walk->registers = caller;
}

/* The same for nearly every frame, with one check of bounds. */
static bool restore_saved_area(struct walk *walk, const struct rule *rule, uint64_t cfa)
{
	struct registers *registers = &walk->registers;
	const struct stack_copy *copy = walk->copy;
	const uint64_t at = cfa - copy->extent.start;
	const struct recipe *const end = rule->recipes + rule->count;
	const char *top;

	if (!rule->saved || at < rule->saved_size || at > copy->size || stack_copy__has_holes(copy))
		return false;
	top = copy->bytes + at;
	registers->values[walk->arch->sp] = cfa;
	registers->known = (registers->known & walk->arch->preserved) |
			   REGISTER_BIT(walk->arch->sp) | rule->saved;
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

static bool read_stack(const void *copy, uint64_t address, uint64_t *word)
{
	return stack_copy__read(copy, address, word);
}

/* Returns -ENOENT if .eh_frame does not cover the frame. */
static int step_by_libunwind(struct walk *walk)
{
	struct remote_frame frame = {
		.read_stack = read_stack,
		.stack = walk->copy,
		.registers = &walk->registers,
		.address = walk->address,
	};
	struct registers caller;
	int result;

	if (walk->mode == WALK_CACHED)
		return -EAGAIN;
	if (!walk->remote)
		return -ENOENT;
	result = rule_cache__find_fde(walk->rules, walk->mapping->binary,
				      current_place(walk).offset, &frame.fde);
	if (!result)
		result = remote__step(walk->remote, &frame, &caller);
	if (result == GO_ON)
		walk->registers = caller;
	return result;
}

static const struct recipe *recipe_for(const struct rule *rule, uint8_t target)
{
	for (unsigned int i = 0; i < rule->count; i++) {
		if (rule->recipes[i].target == target && rule->recipes[i].base == BASE_CFA &&
		    rule->recipes[i].load)
			return &rule->recipes[i];
	}
	return NULL;
}

/*
 * Where calls push nothing, a frame record may lie anywhere in its frame, and so does not tell the
 * caller's stack pointer. The caller's rule does, if it has a record too: that is at the frame pointer.
 */
static bool find_sp(struct walk *walk, const struct rule *rule)
{
	const struct recipe *fp = recipe_for(rule, walk->arch->fp);
	const struct recipe *ip = recipe_for(rule, walk->arch->ip);
	uint64_t *const values = walk->registers.values;
	uint64_t sp;

	if (rule->cfa.base == walk->arch->fp)
		return true;
	if (rule->cfa.base != walk->arch->sp || rule->cfa.load || rule->signal || !fp || !ip ||
	    (int64_t)ip->offset - fp->offset != WORD)
		return false;
	sp = values[walk->arch->fp] - (uint64_t)((int64_t)fp->offset + rule->cfa.offset);
	if (sp - values[walk->arch->sp] > FRAME_SIZE_MAX)
		return false;
	values[walk->arch->sp] = sp;
	return true;
}

/* Of the frame at hand: vfork has popped its return address, and a link register needs no stack. */
static bool may_be_empty(const struct walk *walk)
{
	return walk->flags & FRAME_EXACT ||
	       (!walk->arch->call_pushes && registers__knows(&walk->registers, walk->arch->link));
}

static int step_by_cfi(struct walk *walk, const struct rule *rule)
{
	struct registers *registers = &walk->registers;
	const uint64_t least_sp = registers->values[walk->arch->sp] + !may_be_empty(walk);
	const bool exact = rule->signal || rule->injected;
	const bool guessed = rule->guessed || walk->sp_is_bound;
	int result = -ENOENT;

	if (walk->sp_is_bound && !find_sp(walk, rule))
		return END_NO_CFI;
	walk->sp_is_bound = false;
	if (rule->kind == RULE_LIBUNWIND || (walk->mode == WALK_REFERENCE && !rule->mended))
		result = step_by_libunwind(walk);
	if (result == -ENOENT)
		result = rule->kind == RULE_LIBUNWIND ? END_NO_CFI : step_by_recipes(walk, rule);
	if (result != GO_ON)
		return result;
	if (!registers__knows(registers, walk->arch->ip) ||
	    !registers__knows(registers, walk->arch->sp))
		return END_TRUNCATED;
	/* A handler may have a stack of its own. */
	if (!rule->signal && registers->values[walk->arch->sp] < least_sp)
		return END_BAD_FRAME;
	walk->flags = exact ? FRAME_EXACT : guessed ? FRAME_BY_POINTER : 0;
	registers->values[walk->arch->ip] &= walk->copy->state.address_mask;
	if (!move_to(walk, registers->values[walk->arch->ip] - !exact))
		return unmapped(walk, guessed ? END_NO_CFI : END_BAD_FRAME);
	return GO_ON;
}

/* Moves on to a caller of which no more is known than its frame record and its stack pointer. */
static bool move_by_guess(struct walk *walk, const struct frame_record *record, uint64_t sp)
{
	const uint64_t ip = record->return_address & walk->copy->state.address_mask;
	struct registers *registers = &walk->registers;

	if (!move_to(walk, ip - 1))
		return false;
	registers->values[walk->arch->ip] = ip;
	registers->values[walk->arch->fp] = record->fp;
	registers->values[walk->arch->sp] = sp;
	registers->known = REGISTER_BIT(walk->arch->ip) | REGISTER_BIT(walk->arch->fp) |
			   REGISTER_BIT(walk->arch->sp);
	walk->flags = FRAME_BY_POINTER;
	walk->sp_is_bound = !walk->arch->call_pushes;
	return true;
}

/*
 * The code that starts a program or a thread in ld.so and musl has no CFI, and never returns. But
 * it runs at the very top of the stack. If no word up there points at code, it has no caller. Else
 * the highest return address into such code is that of the stack's first call.
 */
static int step_at_top(struct walk *walk)
{
	const uint64_t top = walk->copy->extent.start + walk->copy->size;
	const uint64_t sp = walk->registers.values[walk->arch->sp];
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

/* perf copies on past a process's first frame: there come argc, its arguments, and a NULL. */
static bool is_at_arguments(const struct walk *walk)
{
	const uint64_t sp = walk->registers.values[walk->arch->sp];
	uint64_t count, first, end;

	return stack_copy__read(walk->copy, sp, &count) && count && count < walk->copy->size &&
	       stack_copy__read(walk->copy, sp + WORD, &first) && first > sp + count * WORD &&
	       first - sp < FRAME_SIZE_MAX &&
	       stack_copy__read(walk->copy, sp + (count + 1) * WORD, &end) && !end;
}

/* Code without CFI need not keep a frame pointer, so whatever does not look like one is none. */
static int step_by_pointer(struct walk *walk, const struct rule *rule)
{
	const struct registers *registers = &walk->registers;
	const uint64_t fp = registers->values[walk->arch->fp],
		       sp = registers->values[walk->arch->sp];
	struct frame_record record;

	if (!registers__knows(registers, walk->arch->fp))
		return END_NO_CFI;
	if (rule->runtime) {
		const enum stack_end end = rule->runtime->check_pointer(walk->copy, sp, fp);

		if (end != GO_ON)
			return end;
	}
	if (fp % sizeof(fp) || fp < sp || fp - sp > FRAME_SIZE_MAX)
		return END_NO_CFI;
	if (!stack_copy__read(walk->copy, fp + offsetof(struct frame_record, fp), &record.fp) ||
	    !stack_copy__read(walk->copy, fp + offsetof(struct frame_record, return_address),
			      &record.return_address)) {
		const bool in_hole = fp + sizeof(record) - walk->copy->extent.start <=
				     walk->copy->size;

		return walk->copy->cut || in_hole || stack_copy__in_second(walk->copy, sp) ?
			       END_TRUNCATED :
			       END_NO_CFI;
	}
	return move_by_guess(walk, &record, fp + sizeof(record)) ? GO_ON :
								   unmapped(walk, END_NO_CFI);
}

/* Generated code that keeps no frame pointers is passed as a whole, where its runtime says how. */
static int step_over_managed(struct walk *walk, const struct rule *rule, uint64_t record)
{
	int result;

	walk->registers.values[walk->arch->fp] = record;
	walk->registers.known |= REGISTER_BIT(walk->arch->fp);
	result = step_by_pointer(walk, rule);
	walk->flags = 0;
	walk->sp_is_bound = false;
	return result;
}

/* Moves on to the caller of the frame that has just been written. */
static int step(struct walk *walk, uint64_t *frame)
{
	const struct rule *rule;
	uint64_t record = 0;
	int result = walk->at_first_call ? END_ROOT : find_rule(walk, &rule);

	if (result)
		return result;
	/* A handler returns to the first instruction of this code, with no call before it. */
	if (rule->signal)
		*frame |= FRAME_EXACT;
	switch (rule->kind) {
	case RULE_END:
		return rule->end;
	case RULE_POINTER:
	case RULE_NO_RETURN:
		if (walk->has_exits && walk->mapping->binary == BINARY_NONE)
			record = find_managed_exit(walk->copy,
						   walk->registers.values[walk->arch->sp]);
		if (record)
			return step_over_managed(walk, rule, record);
		if (rule->kind == RULE_NO_RETURN && is_at_arguments(walk))
			return END_ROOT;
		result = step_by_pointer(walk, rule);
		return result == END_NO_CFI ? step_at_top(walk) : result;
	case RULE_MOVED:
		result = rule->runtime->move_back(&(struct move){ walk->arch, walk->copy,
								  &walk->registers,
								  &walk->move_memo },
						  rule);
		if (result != GO_ON)
			return result;
		break;
	case RULE_CLONE:
		if (!walk->registers.values[walk->arch->result])
			return END_ROOT;
		break;
	default:
		break;
	}
	return step_by_cfi(walk, rule);
}

static int walk_frames(struct walk *walk, struct user_stack *stack)
{
	const struct user_state *state = &walk->copy->state;
	const uint64_t ip = state->registers.values[walk->arch->ip];
	uint64_t sps[USER_FRAMES_MAX];
	int result = GO_ON;

	walk->registers = state->registers;
	walk->has_exits = find_managed_exit(walk->copy, 0);
	sps[0] = walk->registers.values[walk->arch->sp];
	walk->flags = FRAME_EXACT;
	stack->frames[0] = FRAME_ADDRESS(ip) | FRAME_EXACT;
	stack->count = 1;
	/* A syscall can be the last instruction of its function. */
	if (!move_to(walk, ip - state->follow_syscall))
		result = unmapped(walk, END_NO_FILE);
	else if (!state->native)
		result = END_NO_CFI;

	while (result == GO_ON) {
		result = step(walk, &stack->frames[stack->count - 1]);
		if (result != GO_ON)
			break;
		if (stack->count == USER_FRAMES_MAX) {
			result = END_TRUNCATED;
			break;
		}
		sps[stack->count] = walk->registers.values[walk->arch->sp];
		stack->frames[stack->count++] =
			FRAME_ADDRESS(walk->registers.values[walk->arch->ip]) | walk->flags;
	}
	if (result < 0)
		return result;
	stack->ended = result;
	if (walk->copy->managed_ended)
		weave_frames(stack, sps, walk->copy);
	return 0;
}

static int walk_and_load(struct unwinder *unwinder, enum walk_mode mode,
			 const struct mappings *space, const struct stack_copy *copy,
			 struct user_stack *stack)
{
	struct walk walk = {
		.mode = mode,
		.arch = unwinder->arch,
		.rules = unwinder->rules,
		.space = space,
		.remote = unwinder->has_libunwind ? &unwinder->remote : NULL,
		.copy = copy,
	};

	return walk_frames(&walk, stack);
}

int unwinder__walk(struct unwinder *unwinder, const struct mappings *space,
		   const struct stack_copy *copy, struct user_stack *stack)
{
	return walk_and_load(unwinder, WALK_LOADING, space, copy, stack);
}

int unwinder__walk_reference(struct unwinder *unwinder, const struct mappings *space,
			     const struct stack_copy *copy, struct user_stack *stack)
{
	return walk_and_load(unwinder, WALK_REFERENCE, space, copy, stack);
}

bool unwinder__walk_cached(struct unwinder *unwinder, const struct mappings *space,
			   const struct stack_copy *copy, struct user_stack *stack)
{
	struct walk walk = {
		.mode = WALK_CACHED,
		.arch = unwinder->arch,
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
