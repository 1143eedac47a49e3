/*
 * Usage: map_device NAME [TARGET PARAMETERS]
 * Makes a device of 512 MiB with the device mapper, or without a target removes it.
 */
#include <fcntl.h>
#include <linux/dm-ioctl.h>
#include <sys/ioctl.h>

#include "workload.h"

#define SECTORS (1 << 20)

struct message {
	struct dm_ioctl head;
	struct dm_target_spec target;
	char parameters[512];
};

static void ask(unsigned long request, struct message message)
{
	const int control = open("/dev/mapper/control", O_RDWR);

	CHECK(control >= 0 && !ioctl(control, request, &message) && !close(control));
}

int main(int argc, char **argv)
{
	struct message plain = { .head = { .version = { DM_VERSION_MAJOR },
					   .data_size = sizeof(plain),
					   .data_start = sizeof(plain.head) } };
	struct message table;

	CHECK(argc == 2 || argc == 4);
	snprintf(plain.head.name, sizeof(plain.head.name), "%s", argv[1]);
	ask(argc == 2 ? DM_DEV_REMOVE : DM_DEV_CREATE, plain);
	if (argc == 2)
		return 0;
	table = plain;
	table.head.target_count = 1;
	table.target.length = SECTORS;
	snprintf(table.target.target_type, sizeof(table.target.target_type), "%s", argv[2]);
	snprintf(table.parameters, sizeof(table.parameters), "%s", argv[3]);
	ask(DM_TABLE_LOAD, table);
	ask(DM_DEV_SUSPEND, plain);
	return 0;
}
