#include "record/drain/branch_records.h"

#include <linux/perf_event.h>
#include <string.h>

#include "base/util.h"

_Static_assert(sizeof(struct wire_branch) == sizeof(struct perf_branch_entry), "perf's layout");

/* A branch of unknown type may have been a call or a return, so it leaves the stack unknown. */
static enum branch_kind kind_of(unsigned int type)
{
	switch (type) {
	case PERF_BR_CALL:
	case PERF_BR_IND_CALL:
	case PERF_BR_COND_CALL:
		return BRANCH_CALL;
	case PERF_BR_RET:
	case PERF_BR_COND_RET:
		return BRANCH_RETURN;
	case PERF_BR_COND:
	case PERF_BR_UNCOND:
	case PERF_BR_IND:
		return BRANCH_JUMP;
	case PERF_BR_SYSCALL:
	case PERF_BR_IRQ:
		return BRANCH_INTERRUPT;
	case PERF_BR_SYSRET:
	case PERF_BR_ERET:
		return BRANCH_RESUME;
	default:
		return BRANCH_GAP;
	}
}

/* A return from the kernel shows one of its addresses, which a capture must not give away. */
static uint64_t user_address(uint64_t address)
{
	return (int64_t)address < 0 ? 0 : address;
}

size_t decode_branch_records(const struct wire_header *record, uint16_t cpu,
			     struct event events[BRANCH_EVENTS_MAX])
{
	const struct wire_branch *branches = (const struct wire_branch *)(record + 1);
	const size_t held = (record->size - sizeof(*record)) / sizeof(*branches);
	size_t count = 1;

	events[0] = (struct event){
		.time = record->time,
		.task = record->task,
		.cpu = cpu,
		.type = EV_BRANCH,
		.branch.kind = BRANCH_GAP,
	};
	for (size_t i = MIN(held, WIRE_BRANCHES_MAX); i--;) {
		struct perf_branch_entry entry;

		memcpy(&entry, &branches[i], sizeof(entry));
		/* The hardware has not filled every slot since it was last cleared. */
		if (!entry.from && !entry.to)
			continue;
		events[count] = events[0];
		events[count++].branch = (struct ev_branch){
			.from = user_address(entry.from),
			.to = user_address(entry.to),
			.kind = kind_of(entry.type),
		};
	}
	return count;
}
