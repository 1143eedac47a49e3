/*
 * What the workloads share. Each is a small program with known behaviour, and prints what it
 * measured of itself as JSON Lines, for a test to hold against the capture.
 */
#ifndef WEFT_TESTS_WORKLOAD_H
#define WEFT_TESTS_WORKLOAD_H

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MS     1000000LL
#define SECOND (1000 * MS)
#define PAGE   ((size_t)getpagesize())

/* For what must be constant. */
#ifdef __aarch64__
#define PAGE_MAX 65536
#else
#define PAGE_MAX 4096
#endif

#define CHECK(condition) ((condition) ? (void)0 : give_up(#condition))

__attribute__((noreturn)) static inline void give_up(const char *condition)
{
	fprintf(stderr, "%s: not %s: %s\n", program_invocation_short_name, condition,
		strerror(errno));
	exit(EXIT_FAILURE);
}

static inline long long clock_ns(clockid_t clock)
{
	struct timespec now;

	CHECK(!clock_gettime(clock, &now));
	return now.tv_sec * SECOND + now.tv_nsec;
}

static inline long long now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static inline void sleep_ns(long long ns)
{
	struct timespec span = { ns / SECOND, ns % SECOND };

	CHECK(!nanosleep(&span, NULL));
}

static inline void await_file(const char *path)
{
	while (access(path, F_OK))
		sleep_ns(10 * MS);
}

/* Uses @ns of CPU time, nearly all of it in user mode. */
static inline void spin_ns(long long ns)
{
	long long end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;

	do {
		for (volatile int i = 0; i < 100000; i++)
			;
	} while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end);
}

/* Takes one minor fault for each of @pages, and returns their mapping. */
static inline void *fault_pages(size_t pages)
{
	char *memory = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	CHECK(memory != MAP_FAILED);
	/* Fails only where there are no huge pages to refuse. */
	madvise(memory, pages * PAGE, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < pages; i++)
		((volatile char *)memory)[i * PAGE] = 1;
	return memory;
}

static inline void set_name(const char *name)
{
	CHECK(!prctl(PR_SET_NAME, name));
}

/* Pins the thread to the @nth CPU that it may use, or to the last if there are fewer. */
static inline void pin(int nth)
{
	cpu_set_t cpus;
	int chosen = 0;

	CHECK(!sched_getaffinity(0, sizeof(cpus), &cpus));
	for (int cpu = 0; cpu < CPU_SETSIZE && nth >= 0; cpu++) {
		if (CPU_ISSET(cpu, &cpus)) {
			chosen = cpu;
			nth--;
		}
	}
	CPU_ZERO(&cpus);
	CPU_SET(chosen, &cpus);
	CHECK(!sched_setaffinity(0, sizeof(cpus), &cpus));
}

static inline pthread_t start_thread(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, run, argument);
	CHECK(!errno);
	return thread;
}

static inline pid_t start_child(void)
{
	pid_t pid = fork();

	CHECK(pid >= 0);
	return pid;
}

static inline void reap(pid_t pid)
{
	CHECK(waitpid(pid, NULL, 0) == pid);
}

#endif
