/*
 * Usage: hiccup blocked|syscall|call MS
 * Waits that long, once: uninterruptibly, in ppoll(), or in the function linger().
 */
#include <poll.h>
#include <signal.h>

#include "workload.h"

__attribute__((noinline, used)) static int linger(void *ns)
{
	sleep_ns(*(long long *)ns);
	return 0;
}

static int nap(void *ns)
{
	sleep_ns(*(long long *)ns);
	return 0;
}

int main(int argc, char **argv)
{
	static _Alignas(16) char stack[65536];
	long long ns;

	CHECK(argc == 3);
	ns = strtol(argv[2], NULL, 10) * MS;
	if (!strcmp(argv[1], "blocked"))
		reap(clone(nap, stack + sizeof(stack), CLONE_VFORK | SIGCHLD, &ns));
	else if (!strcmp(argv[1], "syscall"))
		CHECK(!ppoll(NULL, 0, &(struct timespec){ ns / SECOND, ns % SECOND }, NULL));
	else
		linger(&ns);
	return 0;
}
