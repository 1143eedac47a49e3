/*
 * Usage: disk_io DEVICE ROUNDS
 * Four threads named "io" each read 4 KiB and write 8 KiB, ROUNDS times, past the page cache and in
 * places too far apart to merge. The first 256 MiB of the device are left alone.
 */
#include <fcntl.h>

#include "workload.h"

#define THREADS 4
#define MIB	(1L << 20)

static long rounds;
static int disk;

static void *run(void *region)
{
	char *buffer = fault_pages(2);

	set_name("io");
	for (long i = 0; i < rounds; i++) {
		const off_t offset = *(off_t *)region + i % 64 * MIB;

		CHECK(pread(disk, buffer, 4096, offset) == 4096);
		CHECK(pwrite(disk, buffer, 8192, offset) == 8192);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];
	off_t regions[THREADS];

	CHECK(argc == 3);
	rounds = strtol(argv[2], NULL, 10);
	disk = open(argv[1], O_RDWR | O_DIRECT);
	CHECK(disk >= 0);
	for (int i = 0; i < THREADS; i++) {
		regions[i] = (256 + 64 * i) * MIB;
		threads[i] = start_thread(run, &regions[i]);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
