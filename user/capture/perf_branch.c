#include "capture/perf_branch.h"

#include <linux/perf_event.h>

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

struct ev_branch branch__from_perf(uint64_t from, uint64_t to, unsigned int type)
{
	return (struct ev_branch){ user_address(from), user_address(to), .kind = kind_of(type) };
}
