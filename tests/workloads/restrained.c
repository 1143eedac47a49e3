/* Runs into a limit that the test has set, or into a kernel lock. Prints its tid. */
#include <stdatomic.h>

#include "workload.h"

#define MIB (1LL << 20)

static atomic_bool done;

static long long end_ns;

static void *spin_on(void *cpu)
{
	pin((int)(long)cpu);
	while (now_ns() < end_ns)
		;
	return NULL;
}

static void spin(void)
{
	end_ns = now_ns() + 1500 * MS;
	spin_on(NULL);
}

static void spin_in_crowd(void)
{
	pthread_t threads[4];

	end_ns = now_ns() + 1500 * MS;
	for (long i = 0; i < 4; i++)
		threads[i] = start_thread(spin_on, (void *)(i % 2));
	for (int i = 0; i < 4; i++)
		CHECK(!pthread_join(threads[i], NULL));
}

static void grow(void)
{
	const long long end = now_ns() + 1500 * MS;

	while (now_ns() < end)
		fault_pages(16);
}

static void grow_for_good(void)
{
	for (;;)
		fault_pages(256);
}

/* For long enough that a pause of the whole guest is a small part of its stalls. */
static void cycle(const volatile char *memory, long long size)
{
	const long long end = now_ns() + 5 * SECOND;

	for (long long at = 0; now_ns() < end; at += PAGE)
		(void)memory[at % size];
}

static void swap(void)
{
	cycle(fault_pages(12 * MIB / PAGE), 12 * MIB);
}

static void *map_much(void *unused)
{
	set_name("mapper");
	pin(0);
	while (!done) {
		void *memory = mmap(NULL, 16 * MIB, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

		CHECK(memory != MAP_FAILED && !munmap(memory, 16 * MIB));
	}
	return unused;
}

/* On one CPU, so that the holder is never running and the waiter does not spin. */
static void map_beside_mapper(void)
{
	const pthread_t mapper = start_thread(map_much, NULL);
	const long long end = now_ns() + SECOND;

	pin(0);
	while (now_ns() < end) {
		sleep_ns(MS);
		CHECK(!munmap(fault_pages(1), PAGE));
	}
	done = true;
	CHECK(!pthread_join(mapper, NULL));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} plots[] = { { "spin", spin }, { "crowd", spin_in_crowd },
		      { "grow", grow }, { "grow-for-good", grow_for_good },
		      { "swap", swap }, { "map", map_beside_mapper } };

	CHECK(argc == 2);
	/* A huge page is had in a moment, and takes much of a small limit. */
	CHECK(!prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	printf("{\"tid\":%d}\n", getpid());
	fflush(stdout);
	for (size_t i = 0; i < sizeof(plots) / sizeof(*plots); i++) {
		if (strcmp(plots[i].name, argv[1]) != 0)
			continue;
		plots[i].run();
		return 0;
	}
	return 2;
}
