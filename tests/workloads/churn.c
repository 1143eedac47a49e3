/*
 * Starts short processes and threads, and switches between two more, as fast as it can until the
 * file "gate" exists. Then prints each short task with a time at which it ran.
 */
#include <stdatomic.h>

#include "workload.h"

#define TASKS_MAX 1000000

struct sighting {
	pid_t tid;
	long long time_ns;
};

static struct {
	atomic_int count;
	atomic_bool stop;
	struct sighting sightings[TASKS_MAX];
} * shared;

static int there[2], back[2];

static void *sign_in(void *unused)
{
	const int index = shared->count++;

	CHECK(index < TASKS_MAX);
	shared->sightings[index] = (struct sighting){ gettid(), now_ns() };
	return unused;
}

static void *start_processes(void *unused)
{
	while (!shared->stop) {
		const pid_t child = start_child();

		if (!child) {
			sign_in(NULL);
			_exit(0);
		}
		reap(child);
	}
	return unused;
}

static void *start_threads(void *unused)
{
	while (!shared->stop)
		pthread_join(start_thread(sign_in, NULL), NULL);
	return unused;
}

static void *ping(void *unused)
{
	for (char byte = 0;;)
		CHECK(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
	return unused;
}

static void *pong(void *unused)
{
	for (char byte;;)
		CHECK(read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1);
	return unused;
}

int main(void)
{
	pthread_t processes, threads;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	CHECK(shared != MAP_FAILED && !pipe(there) && !pipe(back));
	start_thread(ping, NULL);
	start_thread(pong, NULL);
	processes = start_thread(start_processes, NULL);
	threads = start_thread(start_threads, NULL);

	await_file("gate");
	shared->stop = true;
	pthread_join(processes, NULL);
	pthread_join(threads, NULL);
	for (int i = 0; i < shared->count; i++)
		printf("{\"tid\":%d,\"time_ns\":%lld}\n", shared->sightings[i].tid,
		       shared->sightings[i].time_ns);
	return 0;
}
