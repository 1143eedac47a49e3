#include "record/drain/drain.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/log.h"
#include "record/drain/pacer.h"
#include "record/drain/source.h"
#include "record/threads.h"

/* One thread packs about as many events as this many CPUs can make. */
#define SOURCES_PER_THREAD 8
/* How long a flush may wait for a CPU to be idle. */
#define FLUSH_GRACE_NS (50 * NSEC_PER_MSEC)

enum {
	SOURCE_LIFECYCLE,
	SOURCE_STACKS,
	SOURCE_FIRST_CPU,
};

struct worker {
	struct drain *drain;
	struct source *sources[SOURCES_PER_THREAD];
	size_t count;
	int epoll_fd;
	const struct pacer *pacer; /* NULL if it never gives way */
	struct paced_thread paced; /* its deadline is for the end of its next flush */
	pthread_t thread;
	bool running;
};

struct drain {
	struct collector *collector;
	struct source *sources; /* lifecycle, stacks, then each CPU */
	size_t source_count;
	struct worker *workers; /* with room for one for each source */
	size_t worker_count;
	struct pacer *pacer; /* or NULL */
	const struct capture_writer *writer;
	uint64_t stop_bytes;
	atomic_bool full;
	int stop_fd;
	atomic_bool stopping;
	atomic_int err;
};

/* Returns 1 if some ring has more. */
static int for_each_source(const struct worker *worker, int (*step)(struct source *source))
{
	int more = 0;

	for (size_t i = 0; i < worker->count; i++) {
		const int result = step(worker->sources[i]);

		if (result < 0)
			return result;
		more |= result;
	}
	return more;
}

/* This cannot wait for the session's next tick, by which a busy target has made megabytes. */
static void stop_if_full(struct drain *drain)
{
	if (drain->stop_bytes && capture_writer__bytes(drain->writer) >= drain->stop_bytes &&
	    !atomic_exchange(&drain->full, true))
		collector__cut_short(drain->collector);
}

static void await_records(struct worker *worker, uint64_t span_ns)
{
	struct epoll_event ready[SOURCES_PER_THREAD + 1];

	for (size_t i = 0; i < worker->count; i++) {
		const uint64_t patience_ns = source__patience_ns(worker->sources[i]);

		span_ns = MIN(span_ns, patience_ns);
	}
	if (worker->pacer)
		pacer__rest(worker->pacer, &worker->paced);
	epoll_wait(worker->epoll_fd, ready, ARRAY_SIZE(ready), (int)(span_ns / NSEC_PER_MSEC) + 1);
}

static void *work(void *arg)
{
	struct worker *worker = arg;
	uint64_t flush_ns = worker->paced.deadline_ns - FLUSH_GRACE_NS;
	int result = 0;

	/* A drain that waits for a CPU loses events. Without CAP_SYS_NICE it takes that chance. */
	raise_priority();
	pthread_setname_np(pthread_self(), "weft-drain");

	while (result >= 0 && !worker->drain->stopping) {
		const uint64_t now = clock_ns(CLOCK_MONOTONIC);

		if (now >= flush_ns) {
			flush_ns = now + FLUSH_INTERVAL_NS;
			result = for_each_source(worker, source__flush);
			worker->paced.deadline_ns = flush_ns + FLUSH_GRACE_NS;
		} else if (!result) {
			await_records(worker, flush_ns - now);
		}
		if (worker->pacer)
			pacer__give_way(worker->pacer, &worker->paced);
		if (result >= 0)
			result = for_each_source(worker, source__drain);
		stop_if_full(worker->drain);
	}
	paced_thread__rise(&worker->paced);
	if (result < 0)
		worker->drain->err = result;
	return NULL;
}

static int open_worker(struct worker *worker)
{
	int err;

	worker->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	err = watch_wakeups(worker->epoll_fd, worker->drain->stop_fd);
	for (size_t i = 0; !err && i < worker->count; i++)
		err = watch_wakeups(worker->epoll_fd, worker->sources[i]->ring.fd);
	if (err)
		return err;
	return for_each_source(worker, source__open);
}

/* Gives each ring that has no worker to a new one. */
static int add_workers(struct drain *drain)
{
	const size_t first = drain->worker_count;
	struct worker *worker = NULL;
	int err = 0;

	for (size_t i = 0; i < drain->source_count; i++) {
		struct source *source = &drain->sources[i];

		if (source->consumer)
			continue;
		if (source->cpu != CPU_NONE)
			source->ring = collector__cpu_ring(source->collector, source->cpu);
		if (source->ring.fd < 0)
			continue;
		if (!worker) {
			worker = &drain->workers[drain->worker_count++];
			*worker = (struct worker){ .drain = drain, .epoll_fd = -1 };
		}
		worker->sources[worker->count++] = source;
		/* Stacks get a thread of their own, so that a flood of them costs only stacks. */
		if (worker->count == SOURCES_PER_THREAD || (i == SOURCE_STACKS && source->early))
			worker = NULL;
	}
	for (size_t i = first; !err && i < drain->worker_count; i++)
		err = open_worker(&drain->workers[i]);
	return err;
}

/*
 * A ring wakes its readers at each eighth, and the second wakeup is to raise them. The lifecycle
 * ring goes on to wake them for every record, so there the first is.
 */
static uint64_t backlog_max(const struct drain *drain, size_t source)
{
	return (uint64_t)drain->sources[source].ring.bytes / 16 *
	       (source == SOURCE_LIFECYCLE ? 1 : 3);
}

static int open_pacer(struct drain *drain)
{
	int err = pacer__new(&drain->pacer);

	for (size_t i = 0; !err && i < drain->source_count; i++) {
		if (drain->sources[i].consumer)
			err = pacer__watch(drain->pacer, drain->sources[i].ring,
					   backlog_max(drain, i));
	}
	/* Copies of stacks come too fast to wait, and a mapped file must be held before it goes. */
	for (size_t i = drain->sources->early ? 1 : 0; !err && i < drain->worker_count; i++) {
		drain->workers[i].pacer = drain->pacer;
		err = pacer__add(drain->pacer, &drain->workers[i].paced);
	}
	return err;
}

static void init_sources(const struct drain *drain, const struct drain_opts *opts)
{
	struct source *sources = drain->sources;

	for (size_t i = 0; i < drain->source_count; i++) {
		sources[i].collector = opts->collector;
		sources[i].names = opts->names;
		sources[i].early = opts->early;
		sources[i].runtimes = opts->runtimes;
		sources[i].cpu = i < SOURCE_FIRST_CPU ? CPU_NONE : (uint16_t)(i - SOURCE_FIRST_CPU);
	}
	sources[SOURCE_LIFECYCLE].ring = collector__lifecycle_ring(opts->collector);
	sources[SOURCE_STACKS].ring = collector__stack_ring(opts->collector);
	sources[SOURCE_STACKS].lifecycle = &sources[SOURCE_LIFECYCLE];
}

int drain__new(const struct drain_opts *opts, struct drain **drain)
{
	const size_t count = SOURCE_FIRST_CPU + (size_t)collector__cpus(opts->collector);
	struct drain *made = calloc(1, sizeof(*made));
	int err = -ENOMEM;

	if (!made)
		return err;
	made->collector = opts->collector;
	made->stop_fd = -1;
	made->stop_bytes = opts->stop_bytes;
	made->sources = calloc(count, sizeof(*made->sources));
	made->workers = calloc(count, sizeof(*made->workers));
	if (!made->sources || !made->workers)
		goto fail;

	made->source_count = count;
	init_sources(made, opts);
	made->stop_fd = eventfd(0, EFD_CLOEXEC);
	err = made->stop_fd < 0 ? log_error(-errno, "cannot make an eventfd: %m") :
				  add_workers(made);
	if (!err && opts->paced)
		err = open_pacer(made);
	if (err)
		goto fail;
	*drain = made;
	return 0;
fail:
	drain__delete(made);
	return err;
}

static int start_worker(struct worker *worker)
{
	int err;

	worker->paced.deadline_ns = clock_ns(CLOCK_MONOTONIC) + FLUSH_INTERVAL_NS + FLUSH_GRACE_NS;
	err = start_thread(&worker->thread, work, worker);
	worker->running = !err;
	return err;
}

int drain__start(struct drain *drain, struct capture_writer *writer)
{
	int err = 0;

	drain->writer = writer;
	drain->sources[SOURCE_LIFECYCLE].stream = capture_writer__stream(writer, STREAM_LIFECYCLE);
	drain->sources[SOURCE_STACKS].stream = capture_writer__stream(writer, STREAM_STACKS);
	for (size_t i = SOURCE_FIRST_CPU; i < drain->source_count; i++)
		drain->sources[i].stream =
			capture_writer__stream(writer, STREAM_FIRST_CPU + drain->sources[i].cpu);

	for (size_t i = 0; !err && i < drain->worker_count; i++)
		err = start_worker(&drain->workers[i]);
	return !err && drain->pacer ? pacer__start(drain->pacer) : err;
}

/* A source without a ring has no worker, but may have loss, and holds back the file's watermark. */
static int for_each_without_ring(const struct drain *drain, int (*step)(struct source *source))
{
	int err = 0;

	for (size_t i = SOURCE_FIRST_CPU; !err && i < drain->source_count; i++)
		err = drain->sources[i].consumer ? 0 : step(&drain->sources[i]);
	return err;
}

int drain__tick(struct drain *drain)
{
	size_t next = drain->worker_count;
	int err = add_workers(drain);

	while (!err && next < drain->worker_count)
		err = start_worker(&drain->workers[next++]);
	if (err)
		return err;
	return for_each_without_ring(drain, source__flush);
}

static void stop_workers(struct drain *drain)
{
	if (drain->pacer)
		pacer__stop(drain->pacer);
	drain->stopping = true;
	eventfd_write(drain->stop_fd, 1);
	for (size_t i = 0; i < drain->worker_count; i++) {
		if (drain->workers[i].running)
			pthread_join(drain->workers[i].thread, NULL);
		drain->workers[i].running = false;
	}
}

int drain__finish(struct drain *drain)
{
	int result;

	stop_workers(drain);
	result = drain->err;
	for (size_t i = 0; !result && i < drain->worker_count; i++) {
		do
			result = for_each_source(&drain->workers[i], source__drain);
		while (result > 0);
	}
	return result ?: for_each_without_ring(drain, source__drain);
}

void drain__delete(struct drain *drain)
{
	if (!drain)
		return;
	stop_workers(drain);
	pacer__delete(drain->pacer);
	for (size_t i = 0; i < drain->worker_count; i++)
		close(drain->workers[i].epoll_fd);
	for (size_t i = 0; i < drain->source_count; i++)
		source__close(&drain->sources[i]);
	close(drain->stop_fd);
	free(drain->workers);
	free(drain->sources);
	free(drain);
}

struct drain_totals drain__totals(const struct drain *drain)
{
	struct drain_totals totals = { .full = drain->full, .err = drain->err };

	for (size_t i = 0; i < drain->source_count; i++) {
		totals.events += drain->sources[i].events;
		totals.lost_stacks += drain->sources[i].lost_stacks;
		totals.lost_ends += drain->sources[i].lost_ends;
		totals.lost += drain->sources[i].lost;
	}
	return totals;
}
