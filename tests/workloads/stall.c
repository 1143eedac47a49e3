/*
 * Usage: stall BEFORE_MS AFTER_MS [STALLS]
 * A server takes a lock for each request, while short processes and files come and go. After
 * BEFORE_MS another thread holds that lock for a while, asleep. A third thread sleeps throughout.
 */
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "workload.h"

#define STALL_MS 50

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool done, awaited;
static int never[2];

/* Called once for each stall, and lasts at least as long. */
__attribute__((noinline, used)) static void await_table(void)
{
	awaited = true;
	CHECK(!pthread_mutex_lock(&table_lock));
}

__attribute__((noinline, used)) static void handle_request(void)
{
	if (pthread_mutex_trylock(&table_lock))
		await_table();
	getppid();
	pthread_mutex_unlock(&table_lock);
	__asm__ volatile("");
}

static void *serve(void *unused)
{
	set_name("server");
	while (!done) {
		handle_request();
		usleep(100);
	}
	return unused;
}

__attribute__((noinline, used)) static void *sleep_throughout(void *unused)
{
	char byte;

	set_name("sleeper");
	CHECK(read(never[0], &byte, 1) == 0);
	return unused;
}

/* Waits for a child on a file that nobody has seen before. */
static void hear_from_child(void)
{
	char path[128], byte = 0;
	pid_t child;
	int fifo;

	snprintf(path, sizeof(path), "answer-%0100lld", now_ns());
	CHECK(!mkfifo(path, 0600) && (fifo = open(path, O_RDWR)) >= 0 && !unlink(path));
	child = start_child();
	if (!child)
		_exit(write(fifo, &byte, 1) != 1);
	CHECK(read(fifo, &byte, 1) == 1);
	reap(child);
	close(fifo);
}

static void churn(long ms)
{
	for (const long long end = now_ns() + ms * MS; now_ns() < end; usleep(2000))
		hear_from_child();
}

__attribute__((noinline, used)) static void *rebuild_table(void *unused)
{
	set_name("janitor");
	pthread_mutex_lock(&table_lock);
	while (!atomic_exchange(&awaited, false))
		usleep(100);
	usleep(STALL_MS * 1000);
	pthread_mutex_unlock(&table_lock);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t server, sleeper, janitor;

	CHECK(argc >= 3 && !pipe(never));
	CHECK(!pthread_create(&sleeper, NULL, sleep_throughout, NULL));
	CHECK(!pthread_create(&server, NULL, serve, NULL));
	for (long left = argc > 3 ? strtol(argv[3], NULL, 10) : 1; left > 0; left--) {
		churn(strtol(argv[1], NULL, 10));
		CHECK(!pthread_create(&janitor, NULL, rebuild_table, NULL));
		pthread_join(janitor, NULL);
	}
	churn(strtol(argv[2], NULL, 10));

	done = true;
	close(never[1]);
	pthread_join(server, NULL);
	pthread_join(sleeper, NULL);
	puts("finished");
	return 0;
}
