/*
 * Usage: merged_io DEVICE ORDER
 * Reads three neighbouring pages at once, 100 times. ORDER, such as 120, says which is asked for first.
 */
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sys/syscall.h>

#include "workload.h"

#define PAGES 3

int main(int argc, char **argv)
{
	struct iocb reads[PAGES], *list[PAGES];
	char *buffer = fault_pages(PAGES);
	struct io_event ends[PAGES];
	aio_context_t context = 0;
	int disk;

	CHECK(argc == 3 && strlen(argv[2]) == PAGES);
	disk = open(argv[1], O_RDONLY | O_DIRECT);
	CHECK(disk >= 0 && !syscall(SYS_io_setup, PAGES, &context));
	for (long round = 0; round < 100; round++) {
		for (long i = 0; i < PAGES; i++) {
			reads[i] = (struct iocb){
				.aio_fildes = disk,
				.aio_buf = (unsigned long)(buffer + i * PAGE),
				.aio_nbytes = PAGE,
				.aio_offset = (8 * round + argv[2][i] - '0') * PAGE,
			};
			list[i] = &reads[i];
		}
		CHECK(syscall(SYS_io_submit, context, PAGES, list) == PAGES);
		CHECK(syscall(SYS_io_getevents, context, PAGES, PAGES, ends, NULL) == PAGES);
	}
	return 0;
}
