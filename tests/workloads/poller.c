/* Waits in ways that no wakeup explains. Prints its tid, and the span of the wait. */
#include <fcntl.h>
#include <sys/file.h>

#include "workload.h"

static long long from_ns;

static void poll_child(void)
{
	const pid_t child = start_child();

	if (!child) {
		set_name("culprit");
		sleep_ns(300 * MS);
		_exit(0);
	}
	from_ns = now_ns();
	while (!waitpid(child, NULL, WNOHANG))
		sleep_ns(10 * MS);
}

static void poll_lock(bool unlocks)
{
	const int held = open("lock", O_RDWR | O_CREAT, 0600), wanted = open("lock", O_RDWR);

	CHECK(!flock(held, LOCK_EX));
	if (!start_child()) {
		set_name("culprit");
		sleep_ns(300 * MS);
		CHECK(!unlocks || !flock(held, LOCK_UN));
		_exit(0);
	}
	close(held);
	from_ns = now_ns();
	while (flock(wanted, LOCK_EX | LOCK_NB))
		sleep_ns(10 * MS);
}

__attribute__((noinline)) static void innocent_nap(void)
{
	sleep_ns(MS / 10);
	__asm__ volatile("");
}

/* Many time slices long on any CPU, so that few of the waits for it follow a nap. */
__attribute__((noinline)) static void hot_loop(void)
{
	const long long end = now_ns() + 200 * MS;

	while (now_ns() < end) {
		for (volatile int i = 0; i < 1000000; i++)
			;
	}
}

static void share_cpu(void)
{
	long long end;

	pin(0);
	from_ns = now_ns();
	end = from_ns + 800 * MS;
	if (!start_child()) {
		set_name("culprit");
		while (now_ns() < end)
			;
		_exit(0);
	}
	while (now_ns() < end) {
		innocent_nap();
		hot_loop();
	}
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	if (!strcmp(argv[1], "child"))
		poll_child();
	else if (!strcmp(argv[1], "cpu"))
		share_cpu();
	else
		poll_lock(!strcmp(argv[1], "unlock"));
	printf("{\"tid\":%d,\"from_ns\":%lld,\"to_ns\":%lld}\n", getpid(), from_ns, now_ns());
	return 0;
}
