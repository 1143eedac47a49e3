/* Usage: major_faults DEVICE. Reads pages of a disk through a mapping, each with a major fault. */
#include <fcntl.h>
#include <sys/resource.h>

#include "workload.h"

#define PAGES  100
#define STRIDE (64 * PAGE)

int main(int argc, char **argv)
{
	struct rusage usage;
	char *disk;
	int fd;

	CHECK(argc == 2);
	fd = open(argv[1], O_RDONLY);
	CHECK(fd >= 0);
	CHECK(!posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
	disk = mmap(NULL, PAGES * STRIDE, PROT_READ, MAP_SHARED, fd, 0);
	CHECK(disk != MAP_FAILED);
	CHECK(!madvise(disk, PAGES * STRIDE, MADV_RANDOM));
	for (int i = 0; i < PAGES; i++)
		(void)((volatile char *)disk)[i * STRIDE];
	CHECK(!getrusage(RUSAGE_SELF, &usage));
	printf("{\"pid\":%d,\"major\":%ld}\n", getpid(), usage.ru_majflt);
	return 0;
}
