/* Has vhost start its worker, and gives that something to do. */
#include <fcntl.h>
#include <linux/vhost.h>
#include <sys/ioctl.h>

#include "workload.h"

int main(void)
{
	const int device = open("/dev/vhost-net", O_RDWR);

	/* Taking a device has its worker join the owner's cgroups, or flushes its work. */
	CHECK(device >= 0 && !ioctl(device, VHOST_SET_OWNER));
	CHECK(!close(device));
	printf("{\"pid\":%d}\n", getpid());
	return 0;
}
