/* One thread spins, one sleeps and one faults. Prints the kernel's own account of each. */
#include <sys/resource.h>

#include "workload.h"

struct job {
	const char *name;
	void (*work)(void);
	pid_t tid;
	long long cpu_ns;
	struct rusage usage;
	/* Both were read between these two times. */
	long long before_ns;
	long long after_ns;
};

static void spin(void)
{
	spin_ns(400 * MS);
}

static void nap(void)
{
	for (int i = 0; i < 50; i++)
		sleep_ns(4 * MS);
}

static void fault(void)
{
	fault_pages(20000);
}

static void *run_job(void *argument)
{
	struct job *job = argument;

	set_name(job->name);
	job->tid = gettid();
	job->work();
	job->before_ns = now_ns();
	job->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	CHECK(!getrusage(RUSAGE_THREAD, &job->usage));
	job->after_ns = now_ns();
	return NULL;
}

int main(void)
{
	struct job jobs[] = { { "spinner", spin }, { "sleeper", nap }, { "faulter", fault } };

	for (struct job *job = jobs; job < jobs + sizeof(jobs) / sizeof(*jobs); job++) {
		pthread_join(start_thread(run_job, job), NULL);
		printf("{\"comm\":\"%s\",\"tid\":%d,\"cpu_ns\":%lld,\"voluntary\":%ld,"
		       "\"involuntary\":%ld,\"faults\":%ld,\"before_ns\":%lld,\"after_ns\":%lld}\n",
		       job->name, job->tid, job->cpu_ns, job->usage.ru_nvcsw, job->usage.ru_nivcsw,
		       job->usage.ru_minflt + job->usage.ru_majflt, job->before_ns, job->after_ns);
	}
	return 0;
}
