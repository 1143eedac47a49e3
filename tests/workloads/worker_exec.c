/* Usage: worker_exec PROGRAM [ARGUMENT...]. Runs the program from a thread that is not the leader. */
#include "workload.h"

static void *worker(void *argument)
{
	char **argv = argument;

	set_name("worker");
	execv(argv[0], argv);
	give_up("execv");
}

int main(int argc, char **argv)
{
	CHECK(argc > 1);
	pthread_join(start_thread(worker, argv + 1), NULL);
	return EXIT_FAILURE;
}
