/* The rules of the thread stack. Function n lies at n * 0x1000, and the kernel's are 10 and up. */
#include <inttypes.h>

#include "base/util.h"
#include "harness/models.h"
#include "replay/schedule.h"
#include "replay/words.h"

#define IN(function, offset) (((function) >= 10 ? 1ULL << 63 : 0) + (function)*0x1000ULL + (offset))

struct tale {
	struct story *story;
	const char *calls; /* as they close: "function@depth start-end" */
	struct call_span last;
	task_id_t task;
};

static int on_call(void *ctx, const struct task *task UNUSED, const struct call_span *span)
{
	struct tale *t = ctx;

	t->calls = test__format("%s%s%u@%u %" PRIu64 "-%" PRIu64 "%s%s%s%s", t->calls,
				*t->calls ? ", " : "", span->function, span->depth,
				span->start_ns - AT(0), span->end_ns - AT(0),
				span->no_call ? " no_call" : "",
				span->no_return ? " no_return" : "", span->cut ? " cut" : "",
				span->end_unseen ? " unseen" : "");
	t->last = *span;
	return 0;
}

static struct tale *begin_at(uint64_t from_ns)
{
	static const struct model_observer observer = { .call_span = on_call };
	struct tale *t = test__keep(calloc(1, sizeof(*t)));

	*t = (struct tale){ story__open(&(struct story_opts){ .cpus = 1, .from_ns = from_ns }), "",
			    .task = TASK(1) };
	ASSERT_EQ(0, model__observe(story__model(t->story), &observer, t));
	story__running(t->story, CPU(0), TASK(1));
	return t;
}

static void expect(struct tale *t, const char *calls)
{
	EXPECT_STREQ(calls, t->calls);
	story__delete(t->story);
}

static void tell(struct tale *t, uint64_t ns, struct ev_branch branch)
{
	story__tell(t->story, &(struct event){ AT(ns), .task = t->task, .type = EV_BRANCH,
					       .branch = branch });
}

static struct ev_branch between(enum branch_kind kind, uint64_t from, uint64_t to)
{
	return (struct ev_branch){ from,
				   to,
				   0,
				   (uint32_t)from >> 12,
				   (uint32_t)to >> 12,
				   kind,
				   to && !(to & 0xfff) ? BRANCH_TO_START : 0 };
}

#define HW(t, ns, kind, from, to) tell(t, ns, between(BRANCH_##kind, from, to))

static void probe(struct tale *t, uint64_t ns, enum branch_kind kind, uint32_t from, uint32_t to,
		  uint64_t sp)
{
	tell(t, ns,
	     (struct ev_branch){ .sp = sp,
				 .from_function = from,
				 .to_function = to,
				 .kind = kind,
				 .flags = BRANCH_PROBED | (to ? BRANCH_TO_START : 0) });
}

#define ENTER(t, ns, function, sp) probe(t, ns, BRANCH_CALL, 0, function, sp)
#define LEAVE(t, ns, function, sp) probe(t, ns, BRANCH_RETURN, function, 0, sp)

TEST(a_call_is_clipped_and_split_by_state)
{
	struct tale *t = begin_at(AT(5));

	ENTER(t, 1, 1, 900);
	ENTER(t, 2, 2, 800);
	LEAVE(t, 8, 2, 800);
	story__switch(t->story, AT(10), CPU(0), TASK(1), IDLE, SLEEP);
	story__waking(t->story, AT(30), CPU(0), IDLE, TASK(1));
	story__switch(t->story, AT(34), CPU(0), IDLE, TASK(1), RUNNABLE);
	story__enter(t->story, AT(35), CPU(0), TASK(1), MODE_IRQ, 3);
	story__leave(t->story, AT(37), CPU(0), TASK(1), MODE_IRQ, 3);
	LEAVE(t, 40, 1, 900);
	EXPECT_FALSE(t->last.began);
	EXPECT_EQ(32, t->last.self_ns);
	EXPECT_EQ(9, t->last.times.ns[CALL_ON_CPU]);
	EXPECT_EQ(20, t->last.times.ns[CALL_ASLEEP]);
	EXPECT_EQ(4, t->last.times.ns[CALL_RUNNABLE]);
	EXPECT_EQ(2, t->last.times.ns[CALL_INTERRUPTED]);
	expect(t, "2@1 5-8, 1@0 5-40");
}

TEST(skipped_and_replaced_calls_have_no_return)
{
	struct tale *t = begin_at(0);

	ENTER(t, 1, 1, 900);
	ENTER(t, 2, 2, 800);
	ENTER(t, 3, 3, 700);
	ENTER(t, 4, 4, 800);
	LEAVE(t, 5, 1, 900);
	expect(t, "3@2 3-4 no_return unseen, 2@1 2-4 no_return unseen, "
		  "4@1 4-5 no_return unseen, 1@0 1-5");
}

#define THROW(t, ns)	probe(t, ns, BRANCH_THROW, 0, 0, 0)
#define LAND(t, ns, sp) probe(t, ns, BRANCH_LAND, 0, 0, sp)

TEST(a_landing_ends_the_calls_beneath_it_and_on_a_signals_stack)
{
	struct tale *t = begin_at(0);

	ENTER(t, 1, 1, 2 * MIB);
	ENTER(t, 2, 2, MIB);
	ENTER(t, 3, 3, GIB);
	LAND(t, 4, 2 * MIB - 64);
	EXPECT_EQ(2, t->last.times.ns[CALL_ON_CPU]);
	THROW(t, 5);
	LAND(t, 6, MIB);
	story__exit(t->story, AT(9), CPU(0), TASK(1));
	expect(t, "3@2 3-4 no_return, 2@1 2-4 no_return, 1@0 1-9 no_return");
}

TEST(after_an_exception_that_is_not_seen_to_land_the_time_is_unknown)
{
	struct tale *t = begin_at(0);

	ENTER(t, 1, 1, 900);
	THROW(t, 2);
	story__exit(t->story, AT(9), CPU(0), TASK(1));
	EXPECT_EQ(8, t->last.times.ns[CALL_UNKNOWN]);
	EXPECT_EQ(0, t->last.times.ns[CALL_ON_CPU]);
	expect(t, "1@0 1-9 no_return unseen");
}

TEST(probed_jumps_are_tail_calls_or_leave)
{
	struct tale *t = begin_at(0);

	ENTER(t, 1, 1, 900);
	probe(t, 2, BRANCH_JUMP, 1, 2, 900);
	ENTER(t, 3, 2, 900);
	probe(t, 4, BRANCH_JUMP, 2, 0, 900);
	expect(t, "2@1 3-4, 1@0 1-4");
}

TEST(a_moved_or_switched_stack_keeps_its_calls)
{
	struct tale *t = begin_at(0);

	ENTER(t, 1, 1, 900);
	probe(t, 2, BRANCH_CALL, 1, 2, 4800);
	ENTER(t, 3, 3, GIB);
	LEAVE(t, 4, 3, GIB);
	LEAVE(t, 5, 2, 4800);
	LEAVE(t, 6, 1, 4900);
	expect(t, "3@2 3-4, 2@1 2-5, 1@0 1-6");
}

TEST(an_unmatched_return_reveals_a_caller_unless_it_is_a_fibers)
{
	struct tale *t = begin_at(0);

	ENTER(t, 1, 2, 800);
	LEAVE(t, 2, 2, 800);
	LEAVE(t, 5, 1, 900);
	EXPECT_EQ(3, t->last.self_ns);
	LEAVE(t, 7, 3, 100);
	expect(t, "2@0 1-2, 1@0 1-5 no_call, 3@0 7-7 no_call");
}

TEST(a_child_inherits_and_exec_and_exit_flush)
{
	struct tale *t = begin_at(0);

	ENTER(t, 1, 1, 900);
	story__fork(t->story, AT(2), CPU(0), TASK(1), TASK(2));
	story__exec(t->story, AT(3), CPU(0), TASK(1), TASK(1), "ls");
	ENTER(t, 4, 2, 900);
	story__exit(t->story, AT(5), CPU(0), TASK(1));
	t->task = TASK(2);
	LEAVE(t, 6, 1, 900);
	expect(t, "1@0 1-3 no_return, 2@0 4-5 no_return, 1@0 2-6 no_call");
}

TEST(loss_and_gaps_cut_the_stack)
{
	struct tale *t = begin_at(0);

	ENTER(t, 1, 1, 900);
	story__loss(t->story, AT(2), CPU(0), LOSS_MODE, AT(4));
	tell(t, 5, (struct ev_branch){ .to_function = 2, .kind = BRANCH_UNWOUND });
	HW(t, 6, GAP, 0, 0);
	expect(t, "1@0 1-2 no_return cut, 2@0 5-6 no_call no_return cut");
}

TEST(hardware_returns_match_by_address)
{
	struct tale *t = begin_at(0);

	HW(t, 1, CALL, IN(1, 0x10), IN(2, 0));
	HW(t, 2, CALL, IN(2, 0x10), IN(2, 0x15));
	HW(t, 3, JUMP, IN(2, 0x20), IN(3, 0));
	HW(t, 4, CALL, IN(3, 0x10), IN(4, 0));
	HW(t, 5, RETURN, IN(4, 0x10), IN(1, 0x15));
	HW(t, 6, RETURN, IN(1, 0x20), IN(5, 0x15));
	expect(t, "4@3 4-5 no_return, 3@2 3-5, 2@1 1-5, 1@0 1-6 no_call");
}

TEST(the_function_that_a_trace_begins_in_is_a_caller_though_it_never_returns)
{
	const struct ev_branch ways_out[] = {
		between(BRANCH_CALL, IN(1, 0x20), IN(2, 0)),
		between(BRANCH_JUMP, IN(1, 0x20), IN(2, 0)),
		between(BRANCH_INTERRUPT, IN(1, 0x20), IN(10, 0)),
	};

	for (size_t i = 0; i < ARRAY_SIZE(ways_out); i++) {
		struct tale *t = begin_at(0);

		HW(t, 1, JUMP, IN(1, 0x50), IN(1, 0x10));
		tell(t, 5, ways_out[i]);
		story__exit(t->story, AT(9), CPU(0), TASK(1));
		expect(t, test__format("%u@1 5-9 no_return, 1@0 1-9 no_call no_return",
				       ways_out[i].to_function));
	}
}

TEST(a_retpoline_is_no_caller)
{
	struct tale *t = begin_at(0);

	HW(t, 1, CALL, IN(1, 0x10), IN(2, 0));
	HW(t, 2, CALL, IN(2, 0), IN(2, 0xc));
	HW(t, 3, RETURN, IN(2, 0x10), IN(3, 0));
	HW(t, 4, RETURN, IN(3, 0x10), IN(1, 0x15));
	expect(t, "2@1 1-3, 3@1 3-4");
}

TEST(user_mode_closes_the_kernels_calls_and_a_stopped_trace_is_bridged)
{
	struct ev_branch filtered = between(BRANCH_CALL, IN(2, 0x30), 0);
	struct tale *t = begin_at(0);

	filtered.flags |= BRANCH_ENDS_TRACE;
	HW(t, 1, CALL, IN(1, 0x10), IN(2, 0));
	HW(t, 2, INTERRUPT, IN(2, 0x10), IN(10, 0));
	HW(t, 3, CALL, IN(10, 0x10), IN(11, 0));
	HW(t, 4, RESUME, IN(11, 0x10), IN(2, 0x12));
	HW(t, 5, TRACE_END, IN(2, 0x20), 0);
	HW(t, 6, TRACE_BEGIN, 0, IN(2, 0x20));
	tell(t, 7, filtered);
	HW(t, 8, TRACE_BEGIN, 0, IN(2, 0x35));
	HW(t, 9, RETURN, IN(2, 0x40), IN(1, 0x15));
	expect(t, "11@3 3-4 no_return, 10@2 2-4, 0@2 7-8, 2@1 1-9");
}

TEST(a_trace_that_begins_in_a_handler_has_it_as_caller_until_its_iret)
{
	for (int to_kernel = 0; to_kernel <= 1; to_kernel++) {
		struct tale *t = begin_at(0);

		HW(t, 1, TRACE_BEGIN, 0, IN(10, 0));
		HW(t, 2, CALL, IN(10, 0x10), IN(11, 0));
		HW(t, 3, RETURN, IN(11, 0x10), IN(10, 0x15));
		HW(t, 4, JUMP, IN(10, 0x20), IN(12, 0));
		HW(t, 5, RESUME, IN(12, 0x10), to_kernel ? IN(13, 0x10) : IN(1, 0x10));
		expect(t, "11@1 2-3, 12@1 4-5, 10@0 1-5 no_call");
	}
}

TEST(a_call_on_the_next_small_stack_skips_nothing)
{
	struct tale *t = begin_at(0);

	ENTER(t, 1, 1, GIB);
	ENTER(t, 2, 2, MIB);
	ENTER(t, 3, 3, MIB + 8 * KIB);
	LEAVE(t, 4, 3, MIB + 8 * KIB);
	LEAVE(t, 5, 2, MIB);
	expect(t, "3@2 3-4, 2@1 2-5");
}

TEST(a_call_between_two_of_one_stack_skips_the_inner)
{
	struct tale *t = begin_at(0);

	ENTER(t, 1, 1, MIB + 9 * KIB);
	ENTER(t, 2, 2, MIB);
	ENTER(t, 3, 3, MIB + 8 * KIB);
	expect(t, "2@1 2-3 no_return unseen");
}

TEST(the_idle_task_has_its_own_stack)
{
	struct tale *t = begin_at(0);

	HW(t, 1, CALL, IN(1, 0x10), IN(2, 0));
	t->task = TASK_IDLE(0);
	HW(t, 2, CALL, IN(10, 0x10), IN(11, 0));
	HW(t, 3, RETURN, IN(11, 0x10), IN(10, 0x15));
	expect(t, "11@1 2-3");
}

#define TASKS  3
#define EVENTS 200

/* For each task and depth: the calls that have closed there since their caller opened. */
struct nesting {
	struct level {
		uint64_t first_ns, last_ns, sum_ns;
	} levels[TASKS + 1][2 * EVENTS + 2];
	int64_t open;
	uint64_t closed;
};

static int count_open(void *ctx, const struct task *task UNUSED,
		      const struct open_call *call UNUSED)
{
	((struct nesting *)ctx)->open++;
	return 0;
}

static int check_nesting(void *ctx, const struct task *task, const struct call_span *span)
{
	struct nesting *nesting = ctx;
	struct level *level = &nesting->levels[task->id][span->depth];
	const uint64_t length = span->end_ns - span->start_ns;
	uint64_t split = 0;

	ASSERT_LE(span->start_ns, span->end_ns);
	ASSERT_LE(span->self_ns, length);
	for (enum call_state state = 0; state < CALL_STATES; state++)
		split += span->times.ns[state];
	ASSERT_EQ(length, split);
	if (level[1].last_ns) {
		ASSERT_LE(span->start_ns, level[1].first_ns);
		ASSERT_LE(level[1].last_ns, span->end_ns);
	}
	if (!(task->calls->calls.items[span->depth].flags & CALL_REVEALED)) {
		ASSERT_LE(level->last_ns, span->start_ns);
		ASSERT_EQ(length, span->self_ns + level[1].sum_ns);
	}
	level[1] = (struct level){ 0 };
	*level = (struct level){ level->first_ns ?: span->start_ns, span->end_ns,
				 level->sum_ns + length };
	nesting->open--;
	nesting->closed++;
	return 0;
}

static uint64_t random_address(uint64_t *seed)
{
	const uint64_t function = 7 + random_below(seed, 5);

	return random_below(seed, 10) ? IN(function, 6 * random_below(seed, 3)) : 0;
}

static struct event random_event(uint64_t *seed, uint64_t time_ns)
{
	static const uint16_t others[] = { EV_SWITCH, EV_SWITCH, EV_FORK,     EV_EXEC,
					   EV_EXIT,   EV_LOSS,	 EV_IRQ_ENTER };
	struct event event = { time_ns, .task = 1 + random_below(seed, TASKS), .type = EV_BRANCH };
	const task_id_t other = 1 + random_below(seed, TASKS);
	const uint64_t kinds = random_below(seed, 4) ? BRANCH_JUMP + 1 : BRANCH_LAND + 2;
	const uint64_t from = random_address(seed), to = random_address(seed);

	if (!random_below(seed, 8))
		event.type = others[random_below(seed, ARRAY_SIZE(others))];
	if (event.type == EV_SWITCH) {
		event.sched_switch = (struct ev_switch){ other, .state = random_below(seed, 7) };
	} else if (event.type == EV_FORK) {
		event.info = story__describe(other, RUNNABLE, CPU(0));
		event.info.child = other;
	} else if (event.type == EV_LOSS) {
		event.loss = (struct ev_loss){ random_below(seed, 9), 1, random_below(seed, 2) };
	} else if (event.type == EV_BRANCH) {
		event.branch = between(random_below(seed, kinds), from, to);
		event.branch.sp = 8 * random_below(seed, 12);
		event.branch.flags ^= random_below(seed, 2) ? random_below(seed, 16) : 0;
	}
	return event;
}

TEST(any_events_leave_calls_nested_and_restorable)
{
	static const struct model_observer observer = { .call_opened = count_open,
							.call_span = check_nesting };
	const struct capture_info info = { .start_ns = AT(0),
					   .end_ns = AT(10 * EVENTS),
					   .cpus = 1,
					   .families = FAMILIES_ALL,
					   .whole_machine = true };
	uint64_t closed = 0;

	for (uint64_t round = 1; round <= 500; round++) {
		struct nesting nesting = { 0 };
		struct event events[EVENTS];
		uint64_t seed = round, time_ns = AT(0);
		struct model *model;

		for (size_t i = 0; i < EVENTS; i++)
			events[i] = random_event(&seed, time_ns += random_below(&seed, 4));
		ASSERT_EQ(0, model__new(&(struct model_opts){ &info }, &model));
		ASSERT_EQ(0, model__observe(model, &observer, &nesting));
		ASSERT_EQ(0, model__apply(model, events, EVENTS) ?: model__finish(model));
		model__delete(model);
		ASSERT_EQ(0, nesting.open);
		closed += nesting.closed;
		models__expect_restorable(&info, events, EVENTS, random_below(&seed, EVENTS));
	}
	EXPECT_GT(closed, 10000);
}
