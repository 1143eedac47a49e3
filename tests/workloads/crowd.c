/*
 * Usage: crowd getppid|rename|send THREADS COUNT. Each thread does that COUNT times, while one more
 * on each CPU that they use keeps waking up to preempt them. A send runs a softirq.
 */
#include <netinet/in.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "workload.h"

#define THREADS_MAX 64
#define CPUS	    2

static void (*act)(long turn);
static int loop;
static long count;
static atomic_bool done;

static void ask_parent(long turn)
{
	syscall(SYS_getppid, turn);
}

static void rename_self(long turn)
{
	set_name(turn % 2 ? "tick" : "tock");
}

static void send_to_self(long turn)
{
	CHECK(send(loop, &turn, sizeof(turn), 0) > 0);
}

static void open_loop(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };

	loop = socket(AF_INET, SOCK_DGRAM, 0);
	CHECK(!bind(loop, (struct sockaddr *)&address, sizeof(address)));
	CHECK(!getsockname(loop, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }));
	CHECK(!connect(loop, (struct sockaddr *)&address, sizeof(address)));
}

static void *work(void *index)
{
	pin((int)((long)index % CPUS));
	for (long i = 0; i < count; i++)
		act(i);
	return NULL;
}

static void *interrupt(void *cpu)
{
	pin((int)(long)cpu);
	while (!done)
		sleep_ns(MS);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t workers[THREADS_MAX], wakers[CPUS];
	long threads;

	CHECK(argc == 4);
	act = strcmp(argv[1], "rename") ? ask_parent : rename_self;
	if (!strcmp(argv[1], "send")) {
		act = send_to_self;
		open_loop();
	}
	threads = strtol(argv[2], NULL, 10);
	count = strtol(argv[3], NULL, 10);
	CHECK(threads <= THREADS_MAX);
	for (long i = 0; i < CPUS; i++)
		wakers[i] = start_thread(interrupt, (void *)i);
	for (long i = 0; i < threads; i++)
		workers[i] = start_thread(work, (void *)i);
	for (long i = 0; i < threads; i++)
		CHECK(!pthread_join(workers[i], NULL));
	done = true;
	for (long i = 0; i < CPUS; i++)
		CHECK(!pthread_join(wakers[i], NULL));
	return 0;
}
