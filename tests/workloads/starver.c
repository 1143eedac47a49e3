/* A real-time thread, "hog", keeps "victim" from their CPU once, for 200 ms. Prints when. */
#include <semaphore.h>

#include "workload.h"

static sem_t turn;

static void set_priority(int priority)
{
	CHECK(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority }));
}

static void *run_victim(void *unused)
{
	set_name("victim");
	set_priority(1);
	sem_wait(&turn);
	return unused;
}

int main(void)
{
	long long from, to;
	pthread_t victim;

	pin(0);
	set_name("hog");
	set_priority(2);
	CHECK(!sem_init(&turn, 0, 0));
	victim = start_thread(run_victim, NULL);
	sleep_ns(100 * MS);

	from = now_ns();
	sem_post(&turn);
	to = now_ns();
	spin_ns(200 * MS);
	pthread_join(victim, NULL);
	printf("{\"hog\":%d,\"from_ns\":%lld,\"to_ns\":%lld}\n", getpid(), from, to);
	return 0;
}
