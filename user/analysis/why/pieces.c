#include "analysis/why/pieces.h"

#include <errno.h>

#include "query/waits.h"

/* Between two pieces, a thread may also work for this part of the last. */
#define SLACK_ONE_IN 10

const struct pieces *piecer__finish(struct piecer *piecer)
{
	const enum inference kind = piecer->open.kind;

	piecer->tried = INFERRED_NOT;
	if (kind == INFERRED_NOT)
		return NULL;
	if (piecer->open.holder)
		return piecer__hand_over(piecer, &piecer->open, piecer->open.holder);
	piecer->done = piecer->open;
	piecer->open.kind = INFERRED_NOT;
	return kind == INFERRED_FROM_RETRIES ? NULL : &piecer->done;
}

static const struct pieces *use_slack(struct piecer *piecer, uint64_t ns)
{
	if (ns > piecer->slack_ns)
		return piecer__finish(piecer);
	piecer->slack_ns -= ns;
	return NULL;
}

/* What a sleep could be a piece of. One that nothing but time can end needs an attempt before. */
static enum inference kind_of(const struct piecer *piecer, enum syscall_role role,
			      const struct span *span)
{
	const bool has_subject = span->subject.kind != RESOURCE_NONE;

	if (piecer->tried && (role == ROLE_SLEEP || (role == ROLE_POLL && !has_subject)))
		return piecer->tried;
	return has_subject || span->sp ? INFERRED_FROM_RETRIES : INFERRED_NOT;
}

static bool goes_on(const struct pieces *open, const struct pieces *piece)
{
	if (open->kind != piece->kind || open->kind == INFERRED_NOT)
		return false;
	return open->kind != INFERRED_FROM_RETRIES ||
	       (open->operation.syscall == piece->operation.syscall && open->sp == piece->sp &&
		resource__is_like(&open->operation.subject, &piece->operation.subject));
}

static void extend(struct pieces *open, const struct span *span)
{
	open->last_ns = open->end_ns;
	open->end_ns = span->end_ns;
	open->count++;
	open->holder = TASK_NONE;
}

static const struct pieces *add_sleep(struct piecer *piecer, struct syscall_roles *roles,
				      const struct task *task, const struct span *span)
{
	const enum wait_ender ender = span->state == STATE_SLEEP ? wait__ender(span, roles->names) :
								   ENDER_TIMER;
	const uint32_t syscall = task__syscall(task);
	const enum inference kind = kind_of(piecer, syscall_roles__of(roles, syscall), span);
	const struct pieces piece = {
		span->start_ns,
		span->end_ns,
		span->start_ns,
		1,
		kind,
		{ kind == INFERRED_FROM_FILE_LOCK ? piecer->tried_with : syscall, span->subject },
		span->sp,
		span->began,
	};
	const struct pieces *done = NULL;

	if (span->end_ns - span->start_ns > PIECE_SLACK_NS)
		piecer->rested_ns = span->end_ns;
	if (ender != ENDER_TIMER) {
		if (!goes_on(&piecer->open, &piece) || ender == ENDER_LOST)
			return use_slack(piecer, span->end_ns - span->start_ns);
		extend(&piecer->open, span);
		piecer__finish(piecer);
		return &piecer->done;
	}
	if (goes_on(&piecer->open, &piece)) {
		extend(&piecer->open, span);
	} else {
		done = piecer__finish(piecer);
		piecer->open = piece;
	}
	piecer->tried = INFERRED_NOT;
	piecer->interrupted = false;
	piecer->slack_ns = PIECE_SLACK_NS + (span->end_ns - span->start_ns) / SLACK_ONE_IN;
	return done;
}

/* The kernel has hidden its end, but all of it lies within a call that only time could end. */
static bool is_unseen_piece(const struct piecer *piecer, struct syscall_roles *roles,
			    const struct task *task, const struct span *span)
{
	if (span->state != STATE_UNKNOWN || !piecer->tried || !task__in_syscall(task) ||
	    task->modes[0].start_ns > span->start_ns)
		return false;
	return kind_of(piecer, syscall_roles__of(roles, task__syscall(task)), span) ==
	       piecer->tried;
}

const struct pieces *piecer__add_span(struct piecer *piecer, struct syscall_roles *roles,
				      const struct task *task, const struct span *span)
{
	if (span->state == STATE_SLEEP || is_unseen_piece(piecer, roles, task, span))
		return add_sleep(piecer, roles, task, span);
	if (!(piecer->open.kind | piecer->tried) || span->state == STATE_RUNNABLE ||
	    span->state == STATE_IRQ || span->state == STATE_SOFTIRQ)
		return NULL;
	if (span->state == STATE_UNKNOWN)
		return piecer__finish(piecer);
	return use_slack(piecer, span->end_ns - span->start_ns);
}

static void note_attempt(struct piecer *piecer, enum inference kind, uint32_t syscall)
{
	piecer->tried = kind;
	piecer->tried_with = syscall;
	piecer->slack_ns = MAX(piecer->slack_ns, PIECE_SLACK_NS);
}

/* A thread that answers somebody between two sleeps has finished one thing, and awaits another. */
const struct pieces *piecer__add_call(struct piecer *piecer, enum syscall_role role,
				      const struct mode_span *call)
{
	const int64_t result = call->exit ? call->exit->syscall_exit.result : -EPERM;

	piecer->sends |= role == ROLE_SEND;
	if (role == ROLE_SEND || role == ROLE_RECEIVE)
		piecer->asked = role == ROLE_RECEIVE && (result > 0 || piecer->asked);
	piecer->interrupted |= result == -EINTR;
	piecer->open.interrupted |= piecer->interrupted;
	if (role == ROLE_SEND || (role == ROLE_WRITE && !piecer->sends && !piecer->interrupted) ||
	    (role == ROLE_REAP && result > 0))
		return piecer__finish(piecer);
	if (role == ROLE_REAP && !result)
		note_attempt(piecer, INFERRED_FROM_CHILD, call->number);
	if (role == ROLE_FILE_LOCK && (result == -EAGAIN || result == -EACCES))
		note_attempt(piecer, INFERRED_FROM_FILE_LOCK, call->number);
	return NULL;
}

const struct pieces *piecer__hand_over(struct piecer *piecer, const struct pieces *expired,
				       task_id_t holder)
{
	const bool is_new = piecer->handed.end_ns != expired->end_ns;

	piecer->handed = *expired;
	piecer->handed.kind = INFERRED_FROM_HANDOVER;
	piecer->handed.holder = holder;
	if (piecer->open.start_ns == expired->start_ns)
		piecer->open.kind = INFERRED_NOT;
	return is_new ? &piecer->handed : NULL;
}
