/*
 * The copy has both stacks, in either order. Calls of C and callbacks may nest, so a walk can go to
 * and fro. Its memo is where it left the goroutine's stack, once it has been there.
 */
#include "unwind/runtimes/go/moves.h"

#include "arch/go.h"

#define GO_ON END_UNSEALED

/* As the memo: the goroutine in the copy is not the one that the outer frames came from. */
#define OTHER_GOROUTINE UINT64_MAX

static uint64_t *sp_of(const struct move *move)
{
	return &move->registers->values[move->arch->sp];
}

static bool is_on_first(const struct move *move)
{
	return *sp_of(move) - move->copy->extent.start < move->copy->size;
}

/* The second copy begins at the stack pointer that the goroutine has saved. */
static enum stack_end to_goroutine(const struct move *move)
{
	if (*move->memo == OTHER_GOROUTINE)
		return END_TRUNCATED;
	if (*move->memo)
		*sp_of(move) = *move->memo;
	else if (move->copy->second_size && is_on_first(move))
		*sp_of(move) = move->copy->second_start;
	else
		return END_TRUNCATED;
	return GO_ON;
}

/*
 * The goroutine has saved its caller's stack pointer and address. The return address beneath that
 * is gone if the stack has been moved since, so the rule takes it from a register. Once the thread
 * has let go of the goroutine, it works for none, and its stack begins here.
 */
static enum stack_end to_resumed_caller(const struct move *move)
{
	const uint64_t ip = move->copy->state.second_ip;

	if (!ip || *move->memo || to_goroutine(move) != GO_ON)
		return END_ROOT;
	*sp_of(move) -= WORD;
	move->registers->values[move->arch->result] = ip;
	move->registers->values[move->arch->link] = move->copy->state.second_link;
	move->registers->known |= REGISTER_BIT(move->arch->result) | REGISTER_BIT(move->arch->link);
	return GO_ON;
}

/* With no goroutine noted, the word beside is the stack pointer from before the alignment. */
static enum stack_end from_foreign(const struct move *move, uint8_t g_offset)
{
	const uint64_t noted_at = *sp_of(move) + g_offset;
	uint64_t goroutine;

	if (!stack_copy__read(move->copy, noted_at, &goroutine))
		return END_TRUNCATED;
	if (goroutine)
		return to_goroutine(move);
	return stack_copy__read(move->copy, noted_at + (uint64_t)move->arch->go->noted_sp_offset,
				sp_of(move)) ?
		       GO_ON :
		       END_TRUNCATED;
}

/*
 * cgocallback has a frame of one size on both stacks. That on the goroutine's lies right beneath
 * its call of C, and the frame pointer still points at the other.
 */
static enum stack_end from_callback(const struct move *move, const struct rule *rule)
{
	const uint64_t size = (uint64_t)rule->cfa.offset;
	const uint64_t sp = move->arch->go->sp_of_frame(move->registers->values[move->arch->fp],
							size);

	if (!registers__knows(move->registers, move->arch->fp) ||
	    stack_copy__in_second(move->copy, sp) ==
		    stack_copy__in_second(move->copy, *sp_of(move)))
		return END_TRUNCATED;
	*move->memo = *sp_of(move) + size;
	*sp_of(move) = sp;
	return GO_ON;
}

static enum stack_end from_vdso(const struct move *move)
{
	const uint8_t kept = move->arch->go->vdso_sp_register;

	*sp_of(move) = move->registers->values[kept];
	return registers__knows(move->registers, kept) ? GO_ON : END_TRUNCATED;
}

enum stack_end go__move_back(const struct move *move, const struct rule *rule)
{
	switch ((enum go_move)rule->move) {
	case MOVE_SYSTEM:
		return to_goroutine(move);
	case MOVE_AWAY:
		return to_resumed_caller(move);
	case MOVE_FOREIGN:
		return from_foreign(move, rule->move_offset);
	case MOVE_CALLBACK:
		return from_callback(move, rule);
	case MOVE_VDSO:
		return from_vdso(move);
	case MOVE_SCHEDULE:
		*move->memo = OTHER_GOROUTINE;
		return GO_ON;
	}
	return END_BAD_FRAME;
}
