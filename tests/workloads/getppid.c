/* Usage: getppid COUNT. Times the cheapest syscall. */
#include <sys/syscall.h>

#include "workload.h"

int main(int argc, char **argv)
{
	long long start;
	long count;

	CHECK(argc == 2);
	count = strtol(argv[1], NULL, 10);
	pin(0);
	start = now_ns();
	for (long i = 0; i < count; i++)
		syscall(SYS_getppid);
	printf("{\"elapsed_ns\":%lld}\n", now_ns() - start);
	return 0;
}
