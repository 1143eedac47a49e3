/* Usage: syscalls COUNT. Calls getppid COUNT times, and a dup that fails half as often. */
#include <sys/syscall.h>

#include "workload.h"

int main(int argc, char **argv)
{
	long count;

	CHECK(argc == 2);
	count = strtol(argv[1], NULL, 10);
	for (long i = 0; i < count; i++)
		syscall(SYS_getppid);
	for (long i = 0; i < count / 2; i++)
		CHECK(dup(-1) < 0);
	printf("{\"pid\":%d}\n", getpid());
	return 0;
}
