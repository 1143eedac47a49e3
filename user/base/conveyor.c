#include "base/conveyor.h"

#include <errno.h>
#include <unistd.h>

#include "base/cpu_list.h"

static void *run(void *arg)
{
	struct conveyor *conveyor = arg;

	for (unsigned int turn = 0;; turn++) {
		TEMP_FAILURE_RETRY(sem_wait(&conveyor->sent));
		if (conveyor->stopping)
			return NULL;
		conveyor->work(conveyor->ctx, turn % CONVEYOR_TRAYS);
		sem_post(&conveyor->done);
	}
}

bool conveyor__start(struct conveyor *conveyor, void (*work)(void *ctx, unsigned int tray),
		     void *ctx)
{
	*conveyor = (struct conveyor){ .work = work, .ctx = ctx };
	sem_init(&conveyor->sent, 0, 0);
	sem_init(&conveyor->done, 0, 0);
	return has_second_cpu() && !pthread_create(&conveyor->thread, NULL, run, conveyor);
}

void conveyor__stop(struct conveyor *conveyor)
{
	conveyor->stopping = true;
	sem_post(&conveyor->sent);
	pthread_join(conveyor->thread, NULL);
}

void conveyor__send(struct conveyor *conveyor)
{
	conveyor->sends++;
	sem_post(&conveyor->sent);
}

unsigned int conveyor__take_back(struct conveyor *conveyor)
{
	TEMP_FAILURE_RETRY(sem_wait(&conveyor->done));
	return conveyor->returns++ % CONVEYOR_TRAYS;
}
