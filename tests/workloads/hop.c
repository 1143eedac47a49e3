/* Moves itself between two CPUs 20 times, and prints how often it found itself on another. */
#include "workload.h"

int main(void)
{
	cpu_set_t allowed;
	int moves = 0;

	CHECK(!sched_getaffinity(0, sizeof(allowed), &allowed));
	pin(0);
	for (int i = 1; i <= 20; i++) {
		int before = sched_getcpu();

		CHECK(!sched_setaffinity(0, sizeof(allowed), &allowed));
		pin(i % 2);
		moves += sched_getcpu() != before;
	}
	printf("{\"pid\":%d,\"moves\":%d}\n", getpid(), moves);
	return 0;
}
