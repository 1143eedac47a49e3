/* Goroutines in the model: their waits, and the calls that go with them from thread to thread. */
#include <inttypes.h>

#include "base/util.h"
#include "harness/models.h"
#include "harness/story.h"

#define AT(n) (STORY_START + (n))
#define GROUP 1

#define THREAD(id, on, thread_flags)                                         \
	{                                                                    \
		AT(0), .task = (id), .cpu = (on), .type = EV_TASK, .info = { \
			.group = GROUP,                                      \
			.pid = TID_OF(1),                                    \
			.tid = TID_OF(id),                                   \
			.syscall = SYSCALL_NONE,                             \
			.task_cpu = (on),                                    \
			.state = SCHED_ON_CPU,                               \
			.scope = SCOPE_TARGET,                               \
			.flags = (thread_flags)                              \
		}                                                            \
	}
#define EVENT(when, thread, what, ...)                                                     \
	{                                                                                  \
		AT(when), .task = (thread), .cpu = (thread)-1, .type = (what), __VA_ARGS__ \
	}
#define STEP(when, thread, what, ...) \
	EVENT(when, thread, EV_GOROUTINE, .goroutine = { __VA_ARGS__, .step = GOROUTINE_##what })
#define BRANCH(when, thread, what, side, function) \
	EVENT(when, thread, EV_BRANCH,             \
	      .branch = {                          \
		      .sp = 0x1000, .side = (function), .kind = (what), .flags = BRANCH_PROBED })
#define CALL(when, thread, function)   BRANCH(when, thread, BRANCH_CALL, to_function, function)
#define RETURN(when, thread, function) BRANCH(when, thread, BRANCH_RETURN, from_function, function)

/* Goroutine 7 parks within a call, and 8 makes one at the same place of the same thread. */
#define OPENING                                                                           \
	THREAD(1, 0, 0), THREAD(2, 1, TASK_THREAD), CALL(10, 1, 1), STEP(20, 1, PARK, 7), \
		STEP(25, 1, RUN, 8), CALL(30, 1, 2)

struct told {
	const char *calls, *waits;
};

static int on_call(void *ctx, const struct task *task, const struct call_span *span)
{
	struct told *told = ctx;

	told->calls = test__format("%sf%u %" PRIu64 "-%" PRIu64 " on %u, asleep %" PRIu64
				   ", runnable %" PRIu64 "%s%s; ",
				   told->calls, span->function, span->start_ns - AT(0),
				   span->end_ns - AT(0), task->id, span->times.ns[CALL_ASLEEP],
				   span->times.ns[CALL_RUNNABLE], span->no_call ? ", no call" : "",
				   span->no_return ? ", no return" : "");
	return 0;
}

static int on_goroutine(void *ctx, const struct goroutine *goroutine,
			const struct goroutine_span *span)
{
	struct told *told = ctx;

	if (goroutine->state == GO_PARKED)
		told->waits =
			test__format("%sg%" PRIu64 " %" PRIu64 "-%" PRIu64 " by %" PRIu64 "%s; ",
				     told->waits, goroutine->id, span->start_ns - AT(0),
				     span->end_ns - AT(0), span->waker, span->ended ? "" : ", cut");
	return 0;
}

/* A checkpoint after any of the events must make no difference. */
static struct told replay(const struct event *events, size_t count)
{
	static const struct model_observer observer = { .call_span = on_call,
							.goroutine_span = on_goroutine };
	struct story *story = story__new(2);
	struct told told = { "", "" };

	ASSERT_EQ(0, model__observe(story__model(story), &observer, &told));
	for (size_t i = 0; i < count; i++)
		story__tell(story, &events[i]);
	story__end(story, AT(100));
	for (size_t first = 2; first < count; first++) {
		if (events[first - 1].type != EV_LOSS)
			models__expect_restorable(story__info(story), events, count, first);
	}
	story__delete(story);
	return told;
}

#define REPLAY(...)                                                   \
	({                                                            \
		static const struct event events[] = { __VA_ARGS__ }; \
		replay(events, ARRAY_SIZE(events));                   \
	})

TEST(a_call_goes_with_its_goroutine_to_another_thread)
{
	const struct told told = REPLAY(OPENING, STEP(40, 1, READY, 7, 8), STEP(45, 2, RUN, 7),
					RETURN(50, 2, 1), RETURN(60, 1, 2));

	EXPECT_STREQ("f1 10-50 on 2, asleep 20, runnable 5; f2 30-60 on 1, asleep 0, runnable 0; ",
		     told.calls);
	EXPECT_STREQ("g7 20-40 by 8; ", told.waits);
}

TEST(a_preempted_goroutine_is_runnable_and_the_pollers_wait_has_no_waker)
{
	const struct told told = REPLAY(OPENING, STEP(40, 1, RUN, 7), RETURN(50, 1, 1),
					STEP(55, 1, EXIT, 7), STEP(70, 2, RUN, 8),
					RETURN(80, 2, 2));

	EXPECT_STREQ("f1 10-50 on 1, asleep 20, runnable 0; f2 30-80 on 2, asleep 0, runnable 30; ",
		     told.calls);
	EXPECT_STREQ("g7 20-40 by 0; ", told.waits);
}

TEST(loss_cuts_the_waits_and_calls_of_parked_goroutines)
{
	const struct told told =
		REPLAY(OPENING, RETURN(35, 1, 2),
		       EVENT(40, 2, EV_LOSS, .loss = { .span_ns = 5, .class = LOSS_MODE }),
		       STEP(60, 1, READY, 7, 8));

	EXPECT_CONTAINS("f1 10-40 on 1, asleep 20, runnable 0, no return; ", told.calls);
	EXPECT_STREQ("g7 20-40 by 0, cut; g7 45-60 by 8; ", told.waits);
}

TEST(goroutines_end_with_their_process)
{
	const struct told told = REPLAY(OPENING, EVENT(40, 1, EV_EXIT));

	EXPECT_STREQ("f1 10-40 on 1, asleep 20, runnable 0, no return; "
		     "f2 30-40 on 1, asleep 0, runnable 0, no return; ",
		     told.calls);
	EXPECT_STREQ("g7 20-40 by 0, cut; ", told.waits);
}
