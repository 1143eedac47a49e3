/* Calls through a PLT, over and over. With LD_BIND_NOT set, ld.so binds the call each time. */
#include <stdio.h>
#include <time.h>

#define CALLS_AT_ONCE 1000

static __attribute__((noinline)) void t_inner(void)
{
	clearerr(stdin);
	__asm__ volatile("");
}

static __attribute__((noinline)) void t_outer(void)
{
	t_inner();
	__asm__ volatile("");
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 2) {
		for (int i = 0; i < CALLS_AT_ONCE; i++)
			t_outer();
	}
	return 0;
}
