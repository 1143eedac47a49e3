/* Calls itself to a depth, directly or by way of another function, and may nap at each level. */
#include "workload.h"

#define TRACED __attribute__((noinline)) static

static volatile int sink;

/* NOLINTBEGIN(misc-no-recursion) */
TRACED void t_descend(long depth, int naps)
{
	if (naps)
		sleep_ns(1000);
	if (depth > 1)
		t_descend(depth - 1, naps);
	sink++;
}

TRACED void t_even(long depth);

TRACED void t_odd(long depth)
{
	t_even(depth - 1);
	sink++;
}

TRACED void t_even(long depth)
{
	if (depth > 1)
		t_odd(depth - 1);
	sink++;
}
/* NOLINTEND(misc-no-recursion) */

/* Usage: deep_calls direct|mutual|napping DEPTH */
int main(int argc, char **argv)
{
	CHECK(argc == 3);
	if (!strcmp(argv[1], "mutual"))
		t_even(strtol(argv[2], NULL, 10));
	else
		t_descend(strtol(argv[2], NULL, 10), !strcmp(argv[1], "napping"));
	return 0;
}
