/*
 * Usage: fidget ROUNDS
 * In each round it waits 5,000 times for a moment, in chat(), and then once for long, in doze().
 */
#include "workload.h"

#define CHATS 5000

static int there[2], back[2];

static void *echo(void *unused)
{
	char byte;

	set_name("echo");
	while (read(there[0], &byte, 1) == 1)
		CHECK(write(back[1], &byte, 1) == 1);
	return unused;
}

static __attribute__((noinline)) void chat(void)
{
	char byte = 0;

	for (int i = 0; i < CHATS; i++)
		CHECK(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
}

static __attribute__((noinline)) void doze(void)
{
	sleep_ns(300 * MS);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2 && !pipe(there) && !pipe(back));
	pin(0);
	start_thread(echo, NULL);
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
		chat();
		doze();
	}
	return 0;
}
