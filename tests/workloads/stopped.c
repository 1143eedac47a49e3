/* Keeps a child stopped for 100 ms. */
#include <signal.h>

#include "workload.h"

int main(void)
{
	pid_t child = start_child();

	if (!child)
		return raise(SIGSTOP);
	CHECK(waitpid(child, NULL, WUNTRACED) == child);
	sleep_ns(100 * MS);
	CHECK(!kill(child, SIGCONT));
	reap(child);
	printf("{\"child\":%d}\n", child);
	return 0;
}
