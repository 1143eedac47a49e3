/*
 * Usage: every_state DEVICE ROUNDS
 * Threads that compute, sleep, wait for a pipe and for a lock, and write to the disk, and a child
 * that execs. All share one CPU, so each also waits for that.
 * The first 256 MiB of the device are left alone.
 */
#include <fcntl.h>
#include <signal.h>

#include "workload.h"

#define TURN_NS	    (15 * MS)
#define DISK_PAGES  1024
#define STACK_PAGES 16
#define DISK_START  (256L << 20)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long rounds;
static int channel[2], disk;

static void *hold_lock(void *name)
{
	set_name(name);
	for (long i = 0; i < rounds; i++) {
		pthread_mutex_lock(&lock);
		spin_ns(TURN_NS);
		pthread_mutex_unlock(&lock);
		sleep_ns(TURN_NS);
	}
	return NULL;
}

static void *produce(void *name)
{
	set_name(name);
	for (long i = 0; i < rounds; i++) {
		spin_ns(TURN_NS);
		CHECK(write(channel[1], "", 1) == 1);
		sleep_ns(TURN_NS);
	}
	return NULL;
}

static void *consume(void *name)
{
	char byte;

	set_name(name);
	for (long i = 0; i < rounds; i++) {
		CHECK(read(channel[0], &byte, 1) == 1);
		spin_ns(TURN_NS);
	}
	return NULL;
}

static void write_to_disk(const char *name)
{
	const char *buffer = fault_pages(DISK_PAGES);
	const size_t size = DISK_PAGES * PAGE;

	set_name(name);
	for (long i = 0; i < rounds; i++) {
		CHECK(pwrite(disk, buffer, size, DISK_START) == (ssize_t)size);
		spin_ns(TURN_NS);
	}
}

/* Its parent is blocked until the exec, for longer than an emulated disk would take. */
static int prepare_and_exec(void *argv)
{
	spin_ns(rounds * TURN_NS / 2);
	return execv("/proc/self/exe", argv);
}

static void *spawn_and_write(void *argv)
{
	char *stack = fault_pages(STACK_PAGES);
	pid_t child;

	child = clone(prepare_and_exec, stack + STACK_PAGES * PAGE,
		      CLONE_VM | CLONE_VFORK | SIGCHLD, argv);
	CHECK(child > 0);
	write_to_disk("writer");
	reap(child);
	return NULL;
}

static void run_threads(char **child_argv)
{
	const pthread_t threads[] = {
		start_thread(hold_lock, "rival"),
		start_thread(produce, "producer"),
		start_thread(consume, "consumer"),
		start_thread(spawn_and_write, child_argv),
	};

	hold_lock("holder");
	for (size_t i = 0; i < sizeof(threads) / sizeof(*threads); i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	CHECK(argc == 3);
	rounds = strtol(argv[2], NULL, 10);
	if (!strcmp(argv[1], "--child")) {
		hold_lock("child");
		return 0;
	}
	disk = open(argv[1], O_RDWR | O_DIRECT);
	CHECK(disk >= 0 && !pipe(channel));
	pin(0);
	run_threads((char *[]){ argv[0], "--child", argv[2], NULL });
	return 0;
}
