/*
 * Something to attach to. The threads "reader" and "locker" sleep for good, on a pipe and a futex.
 * Once the file "gate" exists, the thread "worker" and the grandchild "early" call getppid 100
 * times, and so do the thread "late-thread" and the process "late-child", which "worker" starts
 * only then. It says "worked" on a second line, and all of it ends with the main thread.
 */
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>

#include "workload.h"

static pthread_barrier_t named;
static pid_t reader, locker, worker;
static int silent[2], early_done[2];
static int lock;

static void introduce(const char *name, pid_t *tid)
{
	set_name(name);
	*tid = gettid();
	pthread_barrier_wait(&named);
}

static void *work(void *name)
{
	set_name(name);
	for (int i = 0; i < 100; i++)
		getppid();
	return NULL;
}

static void *run_reader(void *unused)
{
	introduce("reader", &reader);
	CHECK(read(silent[0], &(char){ 0 }, 1) == 1);
	return unused;
}

static void *run_locker(void *unused)
{
	introduce("locker", &locker);
	syscall(SYS_futex, &lock, FUTEX_WAIT_PRIVATE, 0, NULL);
	return unused;
}

static void *run_worker(void *unused)
{
	pid_t child;

	introduce("worker", &worker);
	await_file("gate");
	work("worker");
	pthread_join(start_thread(work, "late-thread"), NULL);
	child = start_child();
	if (!child) {
		work("late-child");
		_exit(0);
	}
	reap(child);
	CHECK(read(early_done[0], &(char){ 0 }, 1) == 1);
	dprintf(STDOUT_FILENO, "{\"worked\":true}\n");
	pause();
	return unused;
}

static bool become_child(const char *name)
{
	if (start_child())
		return false;
	CHECK(!prctl(PR_SET_PDEATHSIG, SIGKILL));
	set_name(name);
	return true;
}

static void start_descendants(void)
{
	if (!become_child("middle"))
		return;
	if (become_child("early")) {
		CHECK(write(early_done[1], "", 1) == 1);
		await_file("gate");
		work("early");
		CHECK(write(early_done[1], "", 1) == 1);
	}
	for (;;)
		pause();
}

int main(void)
{
	CHECK(!pipe(silent) && !pipe(early_done));
	start_descendants();
	CHECK(read(early_done[0], &(char){ 0 }, 1) == 1);

	CHECK(!pthread_barrier_init(&named, NULL, 4));
	start_thread(run_reader, NULL);
	start_thread(run_locker, NULL);
	start_thread(run_worker, NULL);
	pthread_barrier_wait(&named);
	sleep_ns(50 * MS);
	dprintf(STDOUT_FILENO, "{\"reader\":%d,\"locker\":%d,\"worker\":%d,\"lock\":\"%p\"}\n",
		reader, locker, worker, (void *)&lock);
	pause();
	return 0;
}
