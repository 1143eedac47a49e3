/*
 * Usage: pingpong ROUNDS same|apart
 * Two processes pass a byte back and forth through pipes, on one CPU or on two.
 */
#include "workload.h"

int main(int argc, char **argv)
{
	int there[2], back[2];
	long long start, end;
	char byte = 0;
	long rounds;
	pid_t pong;

	CHECK(argc == 3);
	rounds = strtol(argv[1], NULL, 10);
	CHECK(!pipe(there) && !pipe(back));

	pong = start_child();
	if (!pong) {
		set_name("pong");
		pin(strcmp(argv[2], "apart") ? 0 : 1);
		for (long i = 0; i < rounds; i++)
			CHECK(read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1);
		return 0;
	}

	set_name("ping");
	pin(0);
	start = now_ns();
	for (long i = 0; i < rounds; i++)
		CHECK(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
	end = now_ns();
	reap(pong);
	printf("{\"ping\":%d,\"pong\":%d,\"elapsed_ns\":%lld}\n", getpid(), pong, end - start);
	return 0;
}
