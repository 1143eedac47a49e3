/* A thread sleeps 20 times on a CPU that another keeps busy, so each timer interrupts that one. */
#include "workload.h"

static void *hog(void *unused)
{
	for (;;)
		spin_ns(SECOND);
	return unused;
}

int main(void)
{
	pin(0);
	start_thread(hog, NULL);
	for (int i = 0; i < 20; i++)
		sleep_ns(5 * MS);
	printf("{\"sleeper\":%d}\n", getpid());
	return 0;
}
