/*
 * Go, whose goroutines have stacks of their own, and whose runtime works on the thread's. A rule
 * comes from the height that the pclntab gives, and from what a few functions are known to do.
 */
#include "arch/go.h"

#include <string.h>

#include "base/util.h"
#include "symbols/go/pclntab.h"
#include "unwind/runtimes/go/moves.h"

enum role {
	ROLE_PLAIN,
	ROLE_ROOT,
	ROLE_CLONE,
	ROLE_INJECTED, /* a signal's handler makes it look as if this had been called */
	ROLE_ALIGNS,   /* its own stack, for a call of C */
	ROLE_FROM_C,
	ROLE_MOVES,
};

static const struct special {
	const char *name;
	enum role role;
	enum go_move move;
} specials[] = {
	{ "runtime.goexit", ROLE_ROOT },
	{ "runtime.rt0_go", ROLE_ROOT },
	{ "runtime.mstart", ROLE_ROOT },
	{ "runtime.clone", ROLE_CLONE },
	{ "runtime.asyncPreempt", ROLE_INJECTED },
	{ "runtime.sigpanic", ROLE_INJECTED },
	{ "runtime.callCgoMmap", ROLE_ALIGNS },
	{ "runtime.callCgoMunmap", ROLE_ALIGNS },
	{ "runtime.callCgoSigaction", ROLE_ALIGNS },
	{ "crosscall2", ROLE_FROM_C },
	{ "runtime.systemstack", ROLE_MOVES, MOVE_SYSTEM },
	{ "runtime.mcall", ROLE_MOVES, MOVE_AWAY },
	{ "runtime.morestack", ROLE_MOVES, MOVE_AWAY },
	{ "runtime.asmcgocall", ROLE_MOVES, MOVE_FOREIGN },
	{ "runtime.cgocallback", ROLE_MOVES, MOVE_CALLBACK },
	{ "runtime.nanotime1", ROLE_MOVES, MOVE_VDSO },
	{ "runtime.vgetrandom1", ROLE_MOVES, MOVE_VDSO },
	{ "runtime.walltime", ROLE_MOVES, MOVE_VDSO },
	{ "time.now", ROLE_MOVES, MOVE_VDSO },
	{ "runtime.execute", ROLE_MOVES, MOVE_SCHEDULE },
	{ "runtime.coroswitch_m", ROLE_MOVES, MOVE_SCHEDULE },
};

/* The function that a query is about. */
struct subject {
	const struct rule_query *query;
	struct pclntab *table; /* NULL for a release that is not known */
	struct go_function function;
	const struct special *special;
	struct go_switch state;
};

extern const struct runtime_hooks go_hooks;

/* The symbol of a function in assembler has a suffix for its calling convention. */
static const struct special *special_named(const char *name)
{
	static const struct special plain = { "", ROLE_PLAIN }, entry = { "", ROLE_ROOT };

	/* A program's entry is named after its system, and so is a library's, which has a caller. */
	if (!strncmp(name, "_rt0_", strlen("_rt0_")) && !strstr(name, "_lib"))
		return &entry;
	for (size_t i = 0; i < ARRAY_SIZE(specials); i++) {
		const size_t length = strlen(specials[i].name);

		if (!strncmp(name, specials[i].name, length) &&
		    (!name[length] || !strcmp(name + length, ".abi0")))
			return &specials[i];
	}
	return &plain;
}

/* Without the table, symbols tell the special functions, and the others are left to their CFI. */
static bool identify(struct subject *subject)
{
	const struct rule_query *query = subject->query;
	struct go_function *function = &subject->function;
	struct location location;

	if (subject->table) {
		if (!pclntab__find(subject->table, query->address, function))
			return false;
		subject->special = special_named(function->name);
		return true;
	}
	if (binary__find_function(query->binary, query->address, &location) || !location.function)
		return false;
	*function = (struct go_function){ location.function, location.start, .writes_sp = true };
	subject->special = special_named(function->name);
	return subject->special->role != ROLE_PLAIN;
}

/* Returns -1 if it is not known. */
static int32_t height_at(const struct subject *subject, uint64_t address)
{
	const struct rule_query *query = subject->query;
	struct rule rule;

	if (subject->table)
		return pclntab__height(subject->table, &subject->function, address);
	if (!query->debug_frame_rule(query->cfi, address, &rule) || rule.kind != RULE_RECIPES ||
	    rule.cfa.offset < query->arch->call_pushes)
		return -1;
	return rule.cfa.offset - query->arch->call_pushes;
}

static uint64_t address_in_code(const struct rule_query *query, size_t at)
{
	return query->address + query->code.started - (query->code.at - at);
}

static bool scan(struct subject *subject)
{
	const struct rule_query *query = subject->query;
	const uint64_t into = query->address + query->code.started - subject->function.start;

	return into <= query->code.at &&
	       query->arch->go->scan_switch(&query->code, query->code.at - into, &subject->state);
}

static void set_move(const struct subject *subject, struct rule *rule)
{
	rule->kind = RULE_MOVED;
	rule->move = subject->special->move;
	rule->move_offset = subject->state.g_offset;
	rule->runtime = &go_hooks;
}

/* The move leaves the caller's address in a register, and a word between the stack pointers. */
static void set_resumed_caller(const struct arch_frames *arch, struct rule *rule)
{
	*rule = (struct rule){ .cfa = { .base = arch->sp, .offset = WORD },
			       .count = 1,
			       .recipes = { { .target = arch->ip, .base = arch->result } } };
	if (!arch->call_pushes)
		rule->recipes[rule->count++] = (struct recipe){ .target = arch->link,
								.base = arch->link };
}

/* Other than at its call, a function that has moved may be in the middle of that. */
static void find_moved_rule(const struct subject *subject, int32_t height, struct rule *rule)
{
	const struct arch_frames *arch = subject->query->arch;
	const struct special *special = subject->special;
	const bool at_call = subject->query->code.started;
	const bool moves = special->role == ROLE_MOVES;

	if (moves && special->move == MOVE_AWAY && at_call && subject->table) {
		set_resumed_caller(arch, rule);
		set_move(subject, rule);
	} else if (special->role == ROLE_CLONE || (moves && special->move == MOVE_AWAY)) {
		rule__set_end(rule, END_ROOT);
	} else if (height >= 0 && special->role == ROLE_ALIGNS) {
		arch->go->set_calling_c(rule, height, true);
	} else if (height >= 0 && moves && (at_call || special->move == MOVE_VDSO)) {
		arch->go->set_height(rule, height);
		set_move(subject, rule);
	} else {
		rule__set_end(rule, END_TRUNCATED);
	}
}

static void find_unmoved_rule(const struct subject *subject, int32_t height, struct rule *rule)
{
	const struct arch_go *go = subject->query->arch->go;
	const enum role role = subject->special->role;
	const bool at_call = subject->query->code.started;

	if (height < 0) {
		rule__set_end(rule, subject->table ? END_BAD_FRAME : END_TRUNCATED);
		return;
	}
	if (role == ROLE_INJECTED)
		go->set_injected(rule, height);
	else if (role == ROLE_ALIGNS && at_call)
		go->set_calling_c(rule, height, false);
	else
		go->set_height(rule, height);
	rule->injected = role == ROLE_INJECTED;
	if (role == ROLE_MOVES && subject->special->move == MOVE_SCHEDULE)
		set_move(subject, rule);
	else if (role == ROLE_CLONE && at_call)
		rule->kind = RULE_CLONE;
	/* Around its syscall, nothing tells the parent from the child. */
	else if (role == ROLE_CLONE ||
		 (role == ROLE_FROM_C && !go->restore_for_c(rule, height, at_call)))
		rule__set_end(rule, END_TRUNCATED);
}

static bool find_rule(const struct rule_query *query, struct rule *rule)
{
	struct subject subject = { query, binary__go_table(query->binary) };
	int32_t height;

	if (!identify(&subject))
		return false;
	if (subject.special->role == ROLE_ROOT) {
		rule__set_end(rule, END_ROOT);
		return true;
	}
	if (subject.function.writes_sp && !scan(&subject)) {
		rule__set_end(rule, END_BAD_FRAME);
		return true;
	}
	/* The register stays as it is up to the return, whichever stack the function is on. */
	if (subject.special->move == MOVE_VDSO && subject.state.kept_at) {
		height = height_at(&subject, address_in_code(query, subject.state.kept_at));
		find_moved_rule(&subject, height, rule);
		return true;
	}
	height = height_at(&subject, query->address);
	if (subject.state.moved)
		find_moved_rule(&subject, height, rule);
	else
		find_unmoved_rule(&subject, height, rule);
	/* With no height, a function that stays on its stack still has its frame pointer. */
	return subject.table || height >= 0 || subject.state.moved;
}

/* Go does not align its stack, which a scan relies on; but only its leaves have no frame. */
static bool guess_rule(const struct arch_frames *arch, const struct code *code, struct rule *rule)
{
	return !arch->follows_call(code) && arch->scanned_rule(code, rule) &&
	       rule->cfa.offset == arch->call_pushes;
}

static bool on_same_stack(const struct stack_copy *copy, uint64_t sp, uint64_t address)
{
	if (stack_copy__in_second(copy, sp))
		return stack_copy__in_second(copy, address);
	return address - copy->extent.start < copy->size;
}

static enum stack_end check_pointer(const struct stack_copy *copy, uint64_t sp, uint64_t fp)
{
	/* A goroutine's stack has no top that the kernel knows of. */
	if (!fp)
		return END_ROOT;
	/* The runtime's own work runs on another stack than the goroutine that it is for. */
	return on_same_stack(copy, sp, fp) ? END_UNSEALED : END_TRUNCATED;
}

const struct runtime_hooks go_hooks = {
	.section = ".go.buildinfo",
	.find_rule = find_rule,
	.guess_rule = guess_rule,
	.check_pointer = check_pointer,
	.move_back = go__move_back,
};
