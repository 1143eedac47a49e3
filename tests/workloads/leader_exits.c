/* The main thread exits. A worker outlives it by 100 ms, then calls getppid 10 times. */
#include "workload.h"

static void *worker(void *leader)
{
	set_name("worker");
	pthread_join((pthread_t)leader, NULL);
	sleep_ns(100 * MS);
	for (int i = 0; i < 10; i++)
		CHECK(getppid() > 0);
	return NULL;
}

int main(void)
{
	start_thread(worker, (void *)pthread_self());
	pthread_exit(NULL);
}
