/* Usage: herd THREADS. They pass one barrier three times, so that all are runnable at once. */
#include "workload.h"

#define STACK_SIZE (32 << 10)

static pthread_barrier_t barrier;

static void *pass(void *unused)
{
	for (int round = 0; round < 3; round++)
		pthread_barrier_wait(&barrier);
	return unused;
}

int main(int argc, char **argv)
{
	const long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	pthread_t *threads = calloc((size_t)count + 1, sizeof(*threads));
	pthread_attr_t small;

	CHECK(count > 0 && threads && !pthread_barrier_init(&barrier, NULL, (unsigned int)count));
	CHECK(!pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, STACK_SIZE));
	for (long i = 0; i < count; i++)
		CHECK(!pthread_create(&threads[i], &small, pass, NULL));
	for (long i = 0; i < count; i++)
		CHECK(!pthread_join(threads[i], NULL));
	free(threads);
	return 0;
}
