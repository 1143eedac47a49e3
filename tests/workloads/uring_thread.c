/* Has io_uring start its polling thread, which no fork or clone of the program made. */
#include <linux/io_uring.h>
#include <sys/syscall.h>

#include "workload.h"

int main(void)
{
	struct io_uring_params params = { .flags = IORING_SETUP_SQPOLL };

	CHECK(syscall(SYS_io_uring_setup, 4, &params) >= 0);
	sleep_ns(100 * MS);
	return 0;
}
