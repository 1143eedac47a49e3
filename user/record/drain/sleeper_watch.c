#include "record/drain/sleeper_watch.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/util.h"
#include "record/drain/pacer.h"
#include "record/threads.h"

/* Each look costs a wakeup, on a machine that may have no CPU to spare. */
#define LOOK_INTERVAL_NS (20 * NSEC_PER_MSEC)
#define LONG_WAIT_NS	 (5 * NSEC_PER_MSEC)
/* The longest waits go first, so however many begin, one that goes on has its turn. */
#define STACKS_PER_LOOK 8

struct sleeper_watch {
	struct collector *collector;
	uint64_t taken
		[SLEEPERS]; /* for each place, the start of the last wait that was dealt with */
	pthread_t thread;
	atomic_bool stopping;
	int err;
};

/* Returns SLEEPERS if no wait that began before the time is left. */
static size_t find_longest(const struct sleeper_watch *watch, uint64_t before_ns)
{
	const struct sleeper *sleepers = collector__sleepers(watch->collector);
	const size_t used = MIN(collector__control(watch->collector)->last_serial + 1ULL, SLEEPERS);
	size_t longest = SLEEPERS;

	for (size_t place = 0; place < used; place++) {
		const uint64_t since_ns = sleepers[place].since_ns;

		if (since_ns && since_ns < before_ns && since_ns != watch->taken[place]) {
			before_ns = since_ns;
			longest = place;
		}
	}
	return longest;
}

/* The task may have moved on meanwhile. The program makes sure that a stack is of one wait. */
static int look(struct sleeper_watch *watch)
{
	const uint64_t before_ns = clock_ns(CLOCK_MONOTONIC) - LONG_WAIT_NS;
	int err = 0;

	for (unsigned int i = 0; !err && i < STACKS_PER_LOOK; i++) {
		const size_t place = find_longest(watch, before_ns);
		const struct sleeper *sleeper = collector__sleepers(watch->collector) + place;
		uint32_t tid;

		if (place == SLEEPERS)
			break;
		watch->taken[place] = sleeper->since_ns;
		tid = sleeper->tid;
		if (tid)
			err = collector__take_stack(watch->collector, tid);
	}
	return err;
}

static void *work(void *arg)
{
	struct sleeper_watch *watch = arg;

	raise_priority();
	pthread_setname_np(pthread_self(), "weft-sleepers");
	while (!watch->err && !watch->stopping) {
		usleep(LOOK_INTERVAL_NS / NSEC_PER_USEC);
		watch->err = look(watch);
	}
	return NULL;
}

int sleeper_watch__start(struct collector *collector, struct sleeper_watch **watch)
{
	struct sleeper_watch *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return -ENOMEM;
	made->collector = collector;
	err = start_thread(&made->thread, work, made);
	if (err) {
		free(made);
		return err;
	}
	*watch = made;
	return 0;
}

int sleeper_watch__stop(struct sleeper_watch *watch)
{
	int err;

	if (!watch)
		return 0;
	watch->stopping = true;
	pthread_join(watch->thread, NULL);
	err = watch->err;
	free(watch);
	return err;
}
