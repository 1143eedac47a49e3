/*
 * Usage: blocker FD...
 * Blocks once in a read of each descriptor and once on a futex, until a signal comes. Then makes
 * 1000 calls of each kind that do not block. Prints the futex and the span of time of all that.
 */
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "workload.h"

static int lock;

static void ignore(int number)
{
	(void)number;
}

static long sleeps(void)
{
	struct rusage usage;

	CHECK(!getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw;
}

/* The signal may come before the call has gone to sleep. */
static void block_in(long number, long first, long second, long third)
{
	for (const long before = sleeps(); sleeps() == before;)
		CHECK(syscall(number, first, second, third, NULL) < 0 && errno == EINTR);
}

int main(int argc, char **argv)
{
	const struct itimerval often = { { 0, 20000 }, { 0, 20000 } };
	const int zero = open("/dev/zero", O_RDONLY);
	long long from;
	long word;

	/* Reading its own code from the disk would be a sleep too. */
	CHECK(!mlockall(MCL_CURRENT));
	CHECK(!sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL));
	CHECK(!setitimer(ITIMER_REAL, &often, NULL));

	from = now_ns();
	for (int i = 1; i < argc; i++)
		block_in(SYS_read, strtol(argv[i], NULL, 10), (long)&word, sizeof(word));
	block_in(SYS_futex, (long)&lock, FUTEX_WAIT_PRIVATE, 0);
	for (int i = 0; i < 1000; i++) {
		CHECK(read(zero, &word, 1) == 1);
		CHECK(!syscall(SYS_futex, &lock, FUTEX_WAKE_PRIVATE, 1));
	}
	printf("{\"lock\":\"%p\",\"from_ns\":%lld,\"to_ns\":%lld}\n", (void *)&lock, from,
	       now_ns());
	return 0;
}
