/*
 * Usage: crew [NAME...]
 * Until it is killed, two threads spin on one CPU, "caller" wakes "listener" through a pipe, and a
 * thread of each NAME sleeps. It prints "ready" when all have their names, and then noise.
 */
#include "workload.h"

static pthread_barrier_t named;
static int line[2];

static void take_name(const char *name)
{
	set_name(name);
	pthread_barrier_wait(&named);
}

static void *spin(void *name)
{
	pin(0);
	take_name(name);
	for (;;)
		spin_ns(100 * MS);
	return NULL;
}

static void *listen_to_line(void *name)
{
	char byte;

	take_name(name);
	while (read(line[0], &byte, 1) == 1)
		;
	return NULL;
}

static void *rest(void *name)
{
	take_name(name);
	for (;;)
		pause();
	return NULL;
}

int main(int argc, char **argv)
{
	CHECK(!pipe(line) && !pthread_barrier_init(&named, NULL, argc + 3));
	start_thread(spin, "hog-a");
	start_thread(spin, "hog-b");
	start_thread(listen_to_line, "listener");
	for (int i = 1; i < argc; i++)
		start_thread(rest, argv[i]);
	take_name("caller");

	puts("ready");
	fflush(stdout);
	for (;;) {
		sleep_ns(20 * MS);
		CHECK(write(line[1], "", 1) == 1);
		fputs("noise\n", stderr);
	}
}
