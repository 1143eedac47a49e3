/*
 * Usage: sampled
 * Computes for 150 ms at the end of a known chain of calls, and then for 50 ms in a second thread,
 * for which the first waits. It ends by printing its CPU time.
 */
#include "workload.h"

/* Is called under its own name. */
#if __has_attribute(noipa)
#define FRAME __attribute__((noipa))
#else
#define FRAME __attribute__((noinline))
#endif

static volatile unsigned long work;

static FRAME void compute(long long ns)
{
	const long long end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end) {
		for (int i = 0; i < 100000; i++)
			work++;
	}
}

static FRAME void middle(void)
{
	compute(150 * MS);
	work++;
}

static FRAME void *second(void *unused)
{
	compute(50 * MS);
	return unused;
}

static FRAME void await_second(void)
{
	pthread_join(start_thread(second, NULL), NULL);
	work++;
}

int main(void)
{
	middle();
	await_second();
	printf("{\"cpu_ns\":%lld}\n", clock_ns(CLOCK_PROCESS_CPUTIME_ID));
	return 0;
}
