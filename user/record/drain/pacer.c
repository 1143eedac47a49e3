#include "record/drain/pacer.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/log.h"
#include "base/util.h"
#include "base/vec.h"
#include "record/load/features.h"
#include "record/threads.h"

#define WAKEUPS_MAX	64
#define OVERDUE_POLL_MS 50
#define RAISED_NICE	-20

/* A ring begins with a page for each of its two positions. */
#define POSITION_PAGES 2

struct gauge {
	const _Atomic uint64_t *consumer, *producer;
	uint64_t backlog_max;
};

struct pacer {
	VEC(struct gauge) gauges;
	VEC(const struct paced_thread *) threads;
	int epoll_fd;
	int stop_fd;
	atomic_bool active; /* its thread is there to raise the others */
	atomic_bool stopping;
	pthread_t thread;
	bool running;
};

bool raise_priority(void)
{
	return !setpriority(PRIO_PROCESS, (id_t)gettid(), RAISED_NICE);
}

int pacer__new(struct pacer **pacer)
{
	struct pacer *made = calloc(1, sizeof(*made));

	if (!made)
		return -ENOMEM;
	*pacer = made;
	made->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	made->stop_fd = eventfd(0, EFD_CLOEXEC);
	return watch_wakeups(made->epoll_fd, made->stop_fd);
}

void pacer__stop(struct pacer *pacer)
{
	pacer->stopping = true;
	eventfd_write(pacer->stop_fd, 1);
	if (pacer->running)
		pthread_join(pacer->thread, NULL);
	pacer->running = false;
}

void pacer__delete(struct pacer *pacer)
{
	if (!pacer)
		return;
	vec__for_each(&pacer->gauges, gauge)
		munmap((void *)gauge->consumer, POSITION_PAGES * (size_t)getpagesize());
	vec__free(&pacer->gauges);
	vec__free(&pacer->threads);
	close(pacer->stop_fd);
	close(pacer->epoll_fd);
	free(pacer);
}

int pacer__watch(struct pacer *pacer, struct ring_desc ring, uint64_t backlog_max)
{
	const size_t page = (size_t)getpagesize();
	struct gauge gauge = { .backlog_max = backlog_max };
	int err;

	if (vec__reserve(&pacer->gauges, 1))
		return -ENOMEM;
	gauge.consumer = mmap(NULL, POSITION_PAGES * page, PROT_READ, MAP_SHARED, ring.fd, 0);
	if (gauge.consumer == MAP_FAILED)
		return log_error(-errno, "cannot map a ring buffer: %m");
	gauge.producer = gauge.consumer + page / sizeof(*gauge.consumer);
	err = vec__push(&pacer->gauges, gauge);
	if (err)
		return err;
	return watch_wakeups(pacer->epoll_fd, ring.fd);
}

int pacer__add(struct pacer *pacer, const struct paced_thread *thread)
{
	return vec__push(&pacer->threads, thread);
}

static bool has_backlog(const struct pacer *pacer)
{
	vec__for_each(&pacer->gauges, gauge) {
		const uint64_t consumed = *gauge->consumer;

		if (*gauge->producer - consumed > gauge->backlog_max)
			return true;
	}
	return false;
}

static uint64_t next_deadline(const struct pacer *pacer)
{
	uint64_t next_ns = UINT64_MAX;

	vec__for_each(&pacer->threads, paced)
		next_ns = MIN(next_ns, (*paced)->deadline_ns);
	return next_ns;
}

static bool is_behind(const struct pacer *pacer)
{
	return clock_ns(CLOCK_MONOTONIC) >= next_deadline(pacer) || has_backlog(pacer);
}

static void set_policy(pid_t tid, int policy)
{
	sched_setscheduler(tid, policy, &(struct sched_param){ 0 });
}

/* The nice value first, so that the thread never has its earlier one under the new policy. */
static void set_ordinary(pid_t tid, int nice)
{
	if (!tid)
		return;
	setpriority(PRIO_PROCESS, (id_t)tid, nice);
	set_policy(tid, SCHED_OTHER);
}

static bool may_give_way(const struct pacer *pacer)
{
	return pacer->active && !is_behind(pacer);
}

void paced_thread__rise(struct paced_thread *self)
{
	set_ordinary(self->tid, RAISED_NICE);
	self->tid = 0;
}

/* To SCHED_IDLE, or to SCHED_OTHER at nice 0. Returns false if the thread had to rise instead. */
static bool lower(const struct pacer *pacer, struct paced_thread *self, int policy)
{
	if (may_give_way(pacer)) {
		self->tid = gettid();
		if (policy == SCHED_IDLE)
			set_policy(self->tid, SCHED_IDLE);
		else
			set_ordinary(self->tid, 0);
		/* That may have undone a raise. */
		if (may_give_way(pacer))
			return true;
	}
	paced_thread__rise(self);
	return false;
}

void pacer__give_way(const struct pacer *pacer, struct paced_thread *self)
{
	if (lower(pacer, self, SCHED_IDLE))
		sched_yield();
}

/*
 * A thread that slept as SCHED_IDLE would stay queued on its CPU until it had paid off its lag, and
 * so wake up there again however idle the others are. One that slept raised would count, for all the
 * time that it has waited, as a load of dozens of tasks, and crowd those onto the other CPUs.
 */
void pacer__rest(const struct pacer *pacer, struct paced_thread *self)
{
	lower(pacer, self, SCHED_OTHER);
}

/* All at once, because the one that is behind may be waiting for another's lock. */
static void raise_all(const struct pacer *pacer)
{
	vec__for_each(&pacer->threads, paced)
		set_ordinary((*paced)->tid, RAISED_NICE);
}

static void *pace(void *arg)
{
	struct pacer *pacer = arg;

	/* Without the privilege there is no way back from idle time. A user's own policy stays. */
	if (!has_capability(CAP_SYS_NICE) || !raise_priority() ||
	    sched_getscheduler(0) != SCHED_OTHER)
		return NULL;
	pthread_setname_np(pthread_self(), "weft-pacer");
	pacer->active = true;

	while (!pacer->stopping) {
		const uint64_t now = clock_ns(CLOCK_MONOTONIC), deadline_ns = next_deadline(pacer);
		struct epoll_event ready[WAKEUPS_MAX];

		epoll_wait(pacer->epoll_fd, ready, WAKEUPS_MAX,
			   now < deadline_ns ? (int)((deadline_ns - now) / NSEC_PER_MSEC) + 1 :
					       OVERDUE_POLL_MS);
		if (is_behind(pacer))
			raise_all(pacer);
	}
	pacer->active = false;
	raise_all(pacer);
	return NULL;
}

int pacer__start(struct pacer *pacer)
{
	const int err = start_thread(&pacer->thread, pace, pacer);

	pacer->running = !err;
	return err;
}
