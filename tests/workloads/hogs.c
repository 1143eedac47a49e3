/* Two processes spin on one CPU. Prints a span of time in which both did nothing else. */
#include "workload.h"

int main(void)
{
	long long from, to;
	pid_t other;

	pin(0);
	from = now_ns() + 200 * MS;
	to = from + 800 * MS;
	other = start_child();
	while (now_ns() < to)
		;
	if (!other)
		return 0;
	reap(other);
	printf("{\"first\":%d,\"second\":%d,\"from_ns\":%lld,\"to_ns\":%lld}\n", getpid(), other,
	       from, to);
	return 0;
}
