/* Writes a title over its arguments and past their end, and takes another at the file "gate". */
#include "workload.h"

int main(int argc, char **argv, char **environment)
{
	static const char first[] = "shop: a worker with a title of some length idle";
	char *const title = argv[0];

	CHECK(argc == 1 && environment[0] && strlen(environment[0]) >= sizeof(first));
	memcpy(title, first, sizeof(first));
	puts("ready");
	fflush(stdout);
	await_file("gate");
	memcpy(strrchr(title, ' '), " busy", sizeof(" busy"));
	for (int i = 0; i < 10; i++)
		sleep_ns(10 * MS);
	return 0;
}
