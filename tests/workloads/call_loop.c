/* Usage: call_loop COUNT. Times calls of a small function with an ordinary prologue. */
#include "workload.h"

#if __has_attribute(optnone)
#define UNOPTIMIZED __attribute__((noinline, optnone))
#else
#define UNOPTIMIZED __attribute__((noinline, noclone, optimize("O0")))
#endif

UNOPTIMIZED long small_function(long value);

long small_function(long value)
{
	return value + 1;
}

int main(int argc, char **argv)
{
	long long start;
	long count;

	CHECK(argc == 2);
	count = strtol(argv[1], NULL, 10);
	start = now_ns();
	for (long i = 0; i < count;)
		i = small_function(i);
	printf("{\"elapsed_ns\":%lld}\n", now_ns() - start);
	return 0;
}
