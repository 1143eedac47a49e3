/*
 * musl, as distributions ship it, has neither CFI nor frame pointers. But a function must undo all
 * that it did to the stack before it returns, so the code between here and a return says where the
 * return address is, and where the caller's registers are.
 *
 * A call overwrites the link register. So a path that runs past a call that never returns, into
 * other code, has nothing to return to.
 */
#include <stdlib.h>

#include "arch/arm64/arm64.h"
#include "arch/arm64/insn.h"

#define INSTRUCTIONS_MAX 4096
#define BRANCHES_MAX	 128
#define HEIGHT_MAX	 (1 << 28)

#define FOLLOWED (ARM64_LR + 1 - ARM64_X19)

/* Where the value of one of x19 to x30 comes from. Any other is the height of its slot. */
#define AS_IT_IS    INT32_MIN
#define OVERWRITTEN (INT32_MIN + 1)
#define NO_SLOT	    INT32_MIN

/* One way through the code. Heights are relative to the base, as that was where the scan began. */
struct path {
	size_t at;
	int64_t height;
	uint8_t base; /* sp, or the frame pointer once sp has been set from that */
	bool lost_sp; /* until then */
	bool set_fp;  /* on the way, at fp_height */
	int64_t fp_height;
	int32_t origins[FOLLOWED];
	int32_t slots[FOLLOWED]; /* where each was saved on the way */
	int32_t saved[FOLLOWED]; /* and its origin then */
};

struct scan {
	const struct code *code;
	unsigned int budget;
	struct path branches[BRANCHES_MAX]; /* each place is here once */
	size_t count;
};

static int32_t *origin_of(struct path *path, unsigned int number)
{
	return &path->origins[number - ARM64_X19];
}

static void branch(struct scan *scan, const struct path *path, uint32_t insn)
{
	const size_t at = path->at - INSN_SIZE + (size_t)insn__distance(insn);

	for (size_t i = 0; i < scan->count; i++) {
		if (scan->branches[i].at == at)
			return;
	}
	if (scan->count == BRANCHES_MAX)
		return;
	scan->branches[scan->count] = *path;
	scan->branches[scan->count++].at = at;
}

/* The frame pointer is either one that the path has set, or that of the place where it began. */
static bool restore_sp(struct path *path, int64_t addend)
{
	if (path->set_fp) {
		path->height = path->fp_height + addend;
	} else {
		for (size_t i = 0; i < FOLLOWED; i++) {
			if (path->origins[i] > OVERWRITTEN || path->slots[i] != NO_SLOT)
				return false;
		}
		path->base = ARM64_FP;
		path->height = addend;
	}
	path->lost_sp = false;
	return true;
}

static bool add(struct path *path, uint32_t insn, int64_t addend)
{
	const uint8_t to = INSN_RD(insn), from = INSN_RN(insn);

	if (to == ARM64_FP && from == ARM64_SP && !path->lost_sp) {
		path->set_fp = true;
		path->fp_height = path->height + addend;
	}
	if (to != ARM64_SP)
		return true;
	if (from == ARM64_FP)
		return restore_sp(path, addend);
	path->lost_sp |= from != ARM64_SP;
	path->height += addend;
	return true;
}

static void move_register(struct path *path, bool load, size_t index, int32_t slot)
{
	if (load) {
		path->origins[index] = path->slots[index] == slot ? path->saved[index] : slot;
	} else if (path->slots[index] == NO_SLOT) {
		path->slots[index] = slot;
		path->saved[index] = path->origins[index];
	}
}

static void transfer(struct path *path, const struct transfer *moved)
{
	const bool on_stack = moved->base == ARM64_SP && !path->lost_sp;

	for (unsigned int i = 0; i < moved->count; i++) {
		const size_t index = (size_t)moved->registers[i] - ARM64_X19;

		if (index < FOLLOWED && on_stack)
			move_register(path, moved->load, index,
				      (int32_t)(path->height + moved->offset + (int64_t)i * WORD));
		else if (index < FOLLOWED && moved->load)
			path->origins[index] = OVERWRITTEN;
	}
	if (moved->base == ARM64_SP)
		path->height += moved->moves;
}

/* Returns false if the path leads nowhere. */
static bool run_plain(struct path *path, uint32_t insn)
{
	struct transfer moved;
	int64_t addend;

	if (insn__addend(insn, &addend))
		return add(path, insn, addend);
	if (insn__transfer(insn, &moved))
		transfer(path, &moved);
	else
		path->lost_sp |= insn__overwrites_sp(insn);
	return true;
}

/* What was loaded from outside the frame is no register of the caller's. */
static bool can_return(struct path *path, uint32_t insn)
{
	const int32_t link = *origin_of(path, ARM64_LR);

	return (insn == INSN_RET || insn__authenticates(insn)) && !path->lost_sp &&
	       path->height >= 0 && (link == AS_IT_IS || (link >= 0 && link < path->height));
}

/* Returns true if it comes to a return. */
static bool run_path(struct scan *scan, struct path *path)
{
	for (; scan->budget && labs(path->height) <= HEIGHT_MAX; scan->budget--) {
		const uint32_t insn = insn__at(scan->code, path->at, 0);
		const enum flow flow = insn__flow(insn);

		path->at += INSN_SIZE;
		if (flow == FLOW_RETURN)
			return can_return(path, insn);
		if (flow == FLOW_JUMP || flow == FLOW_CONDITIONAL)
			branch(scan, path, insn);
		else if (flow == FLOW_CALL || flow == FLOW_INDIRECT_CALL)
			*origin_of(path, ARM64_LR) = OVERWRITTEN;
		if (flow__ends_block(flow) || (flow == FLOW_ON && !run_plain(path, insn)))
			break;
	}
	return false;
}

static void make_rule(const struct path *path, struct rule *rule)
{
	arm64__set_leaf(rule, (int32_t)path->height);
	rule->cfa.base = path->base;
	rule->guessed = true;
	for (unsigned int i = 0; i < FOLLOWED; i++) {
		const bool is_link = ARM64_X19 + i == ARM64_LR;

		if (path->origins[i] <= OVERWRITTEN)
			continue;
		rule->recipes[is_link ? 0 : rule->count++] = (struct recipe){
			.target = (uint8_t)(is_link ? ARM64_PC : ARM64_X19 + i),
			.base = BASE_CFA,
			.load = true,
			.offset = path->origins[i] - (int32_t)path->height,
		};
	}
}

static void begin_path(const struct code *code, struct path *path)
{
	*path = (struct path){ .at = code->at, .base = ARM64_SP };
	for (size_t i = 0; i < FOLLOWED; i++) {
		path->origins[i] = AS_IT_IS;
		path->slots[i] = NO_SLOT;
	}
	if (arm64__follows_call(code))
		*origin_of(path, ARM64_LR) = OVERWRITTEN;
}

bool arm64__scanned_rule(const struct code *code, struct rule *rule)
{
	struct scan scan = { .code = code, .budget = INSTRUCTIONS_MAX, .count = 1 };
	bool found = false;

	begin_path(code, &scan.branches[0]);
	for (size_t i = 0; i < scan.count; i++) {
		struct path path = scan.branches[i];

		if (!run_path(&scan, &path))
			continue;
		if (!found)
			make_rule(&path, rule);
		else if (rule->cfa.base == path.base && rule->cfa.offset != path.height)
			return false;
		found = true;
	}
	return found;
}
