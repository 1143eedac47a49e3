/* Leaves a child unreaped for 200 ms. */
#include "workload.h"

int main(void)
{
	pid_t child = start_child();
	long long reaped;
	siginfo_t info;

	if (!child)
		return 0;
	CHECK(!waitid(P_PID, child, &info, WEXITED | WNOWAIT));
	sleep_ns(200 * MS);
	reaped = now_ns();
	reap(child);
	/* The kernel frees a task only after an RCU grace period. */
	sleep_ns(SECOND);
	printf("{\"child\":%d,\"reaped_ns\":%lld}\n", child, reaped);
	return 0;
}
