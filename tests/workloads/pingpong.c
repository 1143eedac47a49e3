/*
 * Usage: pingpong ROUNDS same|apart [BYTES]
 * Two processes pass a byte back and forth through pipes, on one CPU or on two. Each keeps BYTES of
 * noise on its stack, and changes it in every round.
 */
#include "workload.h"

static void scramble(volatile unsigned long *words, size_t count)
{
	static unsigned long state = 1;

	for (size_t i = 0; i < count; i++) {
		state = state * 6364136223846793005UL + 1442695040888963407UL;
		words[i] = state;
	}
}

int main(int argc, char **argv)
{
	int there[2], back[2];
	long long start, end;
	unsigned long *noise;
	char byte = 0;
	size_t words;
	long rounds;
	pid_t pong;

	CHECK(argc == 3 || argc == 4);
	words = argc == 4 ? strtoul(argv[3], NULL, 10) / sizeof(*noise) : 0;
	noise = __builtin_alloca((words + 1) * sizeof(*noise));
	rounds = strtol(argv[1], NULL, 10);
	CHECK(!pipe(there) && !pipe(back));

	pong = start_child();
	if (!pong) {
		set_name("pong");
		pin(strcmp(argv[2], "apart") ? 0 : 1);
		for (long i = 0; i < rounds; i++) {
			scramble(noise, words);
			CHECK(read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1);
		}
		return 0;
	}

	set_name("ping");
	pin(0);
	start = now_ns();
	for (long i = 0; i < rounds; i++) {
		scramble(noise, words);
		CHECK(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
	}
	end = now_ns();
	reap(pong);
	printf("{\"ping\":%d,\"pong\":%d,\"elapsed_ns\":%lld}\n", getpid(), pong, end - start);
	return 0;
}
