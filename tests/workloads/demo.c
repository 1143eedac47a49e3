/*
 * A toy server for "make demo". Its workers look busy, but spend most of their time waiting for a
 * lock that the journal thread holds while it sleeps.
 */
#include "workload.h"

#define WORKERS 2

struct server {
	pthread_mutex_t lock;
	long long end_ns;
};

static void *worker(void *argument)
{
	struct server *server = argument;

	set_name("worker");
	while (now_ns() < server->end_ns) {
		spin_ns(1 * MS);
		pthread_mutex_lock(&server->lock);
		spin_ns(MS / 5);
		pthread_mutex_unlock(&server->lock);
	}
	return NULL;
}

static void *journal(void *argument)
{
	struct server *server = argument;

	set_name("journal");
	while (now_ns() < server->end_ns) {
		pthread_mutex_lock(&server->lock);
		sleep_ns(30 * MS);
		pthread_mutex_unlock(&server->lock);
		sleep_ns(15 * MS);
	}
	return NULL;
}

/* Gives its memory back after each round, and so pays for the page faults again. */
static void *cache(void *argument)
{
	const struct server *server = argument;
	const size_t pages = 4096;

	set_name("cache");
	while (now_ns() < server->end_ns) {
		CHECK(!munmap(fault_pages(pages), pages * PAGE));
		sleep_ns(40 * MS);
	}
	return NULL;
}

static void *checksum(void *argument)
{
	const struct server *server = argument;

	set_name("checksum");
	while (now_ns() < server->end_ns)
		spin_ns(5 * MS);
	return NULL;
}

int main(void)
{
	struct server server = { PTHREAD_MUTEX_INITIALIZER, now_ns() + SECOND };
	pthread_t threads[WORKERS + 3];
	int count = 0;

	while (count < WORKERS)
		threads[count++] = start_thread(worker, &server);
	threads[count++] = start_thread(journal, &server);
	threads[count++] = start_thread(cache, &server);
	threads[count++] = start_thread(checksum, &server);
	while (count)
		pthread_join(threads[--count], NULL);
	return 0;
}
