/* The intervals of weft top. */
#include "analysis/live/activity.h"
#include "replay/words.h"

#define MINUTE (60 * NSEC_PER_SEC)

struct watch {
	struct story *story;
	struct activity *activity;
	struct interval interval;
};

static int pass_on(void *ctx, const struct event *event, const struct task *task UNUSED)
{
	return activity__apply(ctx, event, 1);
}

static struct watch watch__start(void)
{
	static const struct model_observer observer = { .event = pass_on };
	const struct capture_info info = {
		.start_ns = AT(0),
		.cpus = 1,
		.families = FAMILIES_ALL,
		.whole_machine = true,
	};
	struct watch watch = { .story = story__new(1) };

	ASSERT_EQ(0, activity__new(&info, &watch.activity));
	ASSERT_EQ(0, model__observe(story__model(watch.story), &observer, watch.activity));
	return watch;
}

static void watch__cut(struct watch *watch, uint64_t time)
{
	ASSERT_EQ(0, activity__cut(watch->activity, time, &watch->interval));
}

static const struct thread_activity *watch__thread(const struct watch *watch, task_id_t id)
{
	vec__for_each(&watch->interval.threads, thread) {
		if (thread->label.id == id)
			return thread;
	}
	FAIL("task %u has no row", id);
}

static void watch__end(struct watch *watch)
{
	story__delete(watch->story);
	activity__delete(watch->activity);
	interval__clear(&watch->interval);
}

TEST(a_state_without_events_counts_in_every_interval)
{
	struct watch w = watch__start();
	const struct thread_activity *starved;

	story__running(w.story, CPU(0), TASK(1));
	story__waiting(w.story, TASK(2), RUNNABLE);
	story__waiting(w.story, TASK(3), BLOCKED);
	watch__cut(&w, AT(MINUTE - 100));
	watch__cut(&w, AT(MINUTE));

	EXPECT_EQ(100, w.interval.cpus.items[0].ns[STATE_USER]);
	EXPECT_EQ(100, watch__thread(&w, TASK(1))->times.ns[STATE_USER]);
	EXPECT_EQ(100, watch__thread(&w, TASK(3))->times.ns[STATE_BLOCKED]);
	EXPECT_EQ(MINUTE, watch__thread(&w, TASK(3))->worst_ns);
	starved = watch__thread(&w, TASK(2));
	EXPECT_EQ(100, starved->times.ns[STATE_RUNNABLE]);
	EXPECT_EQ(MINUTE, starved->worst_ns);
	watch__end(&w);
}

TEST(a_wait_across_a_cut_is_counted_once_and_has_its_waker_and_holder)
{
	struct watch w = watch__start();
	const struct thread_activity *waiter;

	story__running(w.story, CPU(0), TASK(1));
	story__waiting(w.story, TASK(2), BLOCKED);
	watch__cut(&w, AT(100));
	story__waking(w.story, AT(130), CPU(0), TASK(1), TASK(2));
	story__wakeup(w.story, AT(130), CPU(0), TASK(1), TASK(2));
	watch__cut(&w, AT(200));

	waiter = watch__thread(&w, TASK(2));
	EXPECT_EQ(30, waiter->times.ns[STATE_BLOCKED]);
	EXPECT_EQ(70, waiter->times.ns[STATE_RUNNABLE]);
	EXPECT_EQ(130, waiter->worst_ns);
	ASSERT_EQ(TIE_KINDS, waiter->tie_count);
	EXPECT_EQ(30, waiter->ties[TIE_WAITS_IN].total_ns);
	EXPECT_EQ(130, waiter->ties[TIE_WAITS_IN].max_ns);
	EXPECT_EQ(TASK(1), waiter->ties[TIE_WOKEN_BY].other.id);
	EXPECT_EQ(TASK(1), waiter->ties[TIE_CPU_HELD_BY].other.id);
	EXPECT_EQ(70, waiter->ties[TIE_CPU_HELD_BY].total_ns);

	story__switch(w.story, AT(210), CPU(0), TASK(1), TASK(2), SLEEP);
	watch__cut(&w, AT(300));
	waiter = watch__thread(&w, TASK(2));
	EXPECT_EQ(80, waiter->worst_ns);
	ASSERT_EQ(1, waiter->tie_count);
	EXPECT_EQ(10, waiter->ties[0].total_ns);
	watch__end(&w);
}

TEST(a_thread_that_ended_is_in_its_last_interval_and_in_no_later_one)
{
	struct watch w = watch__start();

	story__running(w.story, CPU(0), TASK(1));
	story__exit(w.story, AT(20), CPU(0), TASK(1));
	story__switch(w.story, AT(30), CPU(0), TASK(1), IDLE, DEAD);
	watch__cut(&w, AT(100));
	EXPECT_TRUE(watch__thread(&w, TASK(1))->ended);
	EXPECT_EQ(30, state_times__total(&watch__thread(&w, TASK(1))->times));

	story__free_task(w.story, AT(150), CPU(0), TASK(1));
	watch__cut(&w, AT(200));
	EXPECT_EQ(0, w.interval.threads.count);
	watch__end(&w);
}

TEST(an_interval_has_its_own_loss)
{
	struct watch w = watch__start();

	story__running(w.story, CPU(0), TASK(1));
	story__loss(w.story, AT(40), CPU(0), LOSS_SCHED, AT(60));
	watch__cut(&w, AT(100));
	EXPECT_GT(w.interval.lost, 0);
	EXPECT_EQ(60, watch__thread(&w, TASK(1))->times.ns[STATE_UNKNOWN]);
	watch__cut(&w, AT(200));
	EXPECT_EQ(0, w.interval.lost);
	EXPECT_GT(w.interval.lost_before, 0);
	watch__end(&w);
}
