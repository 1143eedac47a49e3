/* Usage: getppid COUNT. Times the cheapest syscall, and gives the best of many short stretches. */
#include <limits.h>
#include <sys/syscall.h>

#include "workload.h"

#define STRETCH 20000

int main(int argc, char **argv)
{
	long long best = LLONG_MAX, start;
	long count;

	CHECK(argc == 2);
	count = strtol(argv[1], NULL, 10);
	pin(0);
	start = now_ns();
	for (long done = 0; done < count; done += STRETCH) {
		long long took = now_ns();

		for (int i = 0; i < STRETCH; i++)
			syscall(SYS_getppid);
		took = now_ns() - took;
		best = took < best ? took : best;
	}
	printf("{\"elapsed_ns\":%lld,\"best_ps\":%lld}\n", now_ns() - start, best * 1000 / STRETCH);
	return 0;
}
