/*
 * Usage: planted lock|pipeline|hog|build|server|timer
 * The main thread is slow for a reason that is planted in a task named "culprit", while a decoy
 * uses more CPU and switches more often. Prints the range, and how much of it the culprit caused.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "workload.h"

#define PLANTED_NS (400 * MS)
#define ROUNDS	   4
#define QUEUED	   3

struct truth {
	atomic_llong from_ns, to_ns, planted_ns;
	atomic_int culprit; /* its tid, once it is ready */
};

static struct truth *truth; /* shared with the children */
static pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;

/* Keeps the machine's other work from outweighing what is planted. */
static void set_nice(int nice)
{
	CHECK(!setpriority(PRIO_PROCESS, gettid(), nice) || errno == EACCES);
}

static void *decoy(void *unused)
{
	set_name("decoy");
	for (;;) {
		spin_ns(2 * MS);
		sleep_ns(MS / 100);
	}
	return unused;
}

static void await_culprit(void)
{
	while (!truth->culprit)
		sleep_ns(MS);
}

/*
 * Advances unless the thread waits for a CPU. Its CPU clock would leave out what a hypervisor
 * steals, which is part of the wait all the same.
 */
static long long own_ns(pid_t tid)
{
	char path[64], line[128], *waited;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/schedstat", tid);
	file = fopen(path, "r");
	CHECK(file && fgets(line, sizeof(line), file) && !fclose(file));
	waited = strchr(line, ' ');
	CHECK(waited);
	return now_ns() - strtoll(waited, NULL, 10);
}

static void work(long long ns)
{
	const long long start = own_ns(gettid());

	spin_ns(ns);
	truth->planted_ns += own_ns(gettid()) - start;
}

/* A timer can fire late, as when a hypervisor has the CPU. */
static void nap(long long ns)
{
	const long long start = own_ns(gettid());

	sleep_ns(ns);
	truth->planted_ns += own_ns(gettid()) - start;
}

static void *flush(void *unused)
{
	const int fd = open("journal", O_WRONLY | O_CREAT, 0600);

	set_name("culprit");
	pthread_mutex_lock(&journal_lock);
	truth->culprit = gettid();
	while (!truth->from_ns || now_ns() < truth->from_ns + PLANTED_NS)
		CHECK(pwrite(fd, "entry", 5, 0) == 5 && !fsync(fd));
	truth->planted_ns = now_ns() - truth->from_ns;
	pthread_mutex_unlock(&journal_lock);
	return unused;
}

static void *queue_up(void *unused)
{
	set_name("worker");
	pthread_mutex_lock(&journal_lock);
	spin_ns(2 * MS);
	pthread_mutex_unlock(&journal_lock);
	return unused;
}

static void lock(void)
{
	start_thread(flush, NULL);
	await_culprit();
	for (int i = 0; i < QUEUED; i++)
		start_thread(queue_up, NULL);
	sleep_ns(20 * MS);
	truth->from_ns = now_ns();
	pthread_mutex_lock(&journal_lock);
}

/* A process that passes each byte on, after its delay if it has one. */
static pid_t start_stage(const char *name, int in, int out, void (*delay)(long long ns))
{
	const pid_t pid = start_child();
	char byte;

	if (pid)
		return pid;
	set_name(name);
	for (int i = 0; i < ROUNDS; i++) {
		CHECK(read(in, &byte, 1) == 1);
		if (delay)
			delay(PLANTED_NS / ROUNDS);
		CHECK(write(out, &byte, 1) == 1);
	}
	_exit(0);
}

static void ask(int out, int in)
{
	char byte = 0;

	truth->from_ns = now_ns();
	for (int i = 0; i < ROUNDS; i++)
		CHECK(write(out, &byte, 1) == 1 && read(in, &byte, 1) == 1);
}

static void ask_through_pipes(void (*delay)(long long ns))
{
	int first[2], second[2], third[2];

	CHECK(!pipe(first) && !pipe(second) && !pipe(third));
	start_stage("culprit", first[0], second[1], delay);
	start_stage("filter", second[0], third[1], NULL);
	ask(first[1], third[0]);
}

static void pipeline(void)
{
	ask_through_pipes(work);
}

static void timer(void)
{
	ask_through_pipes(nap);
}

static void server(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	const int listener = socket(AF_INET, SOCK_STREAM, 0);
	const int client = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);
	int served;

	CHECK(!bind(listener, (struct sockaddr *)&address, size) && !listen(listener, 1));
	CHECK(!getsockname(listener, (struct sockaddr *)&address, &size));
	CHECK(!connect(client, (struct sockaddr *)&address, size));
	served = accept(listener, NULL, NULL);
	start_stage("culprit", served, served, work);
	ask(client, client);
}

static void *hog_the_cpu(void *unused)
{
	set_name("culprit");
	truth->culprit = gettid();
	while (!truth->to_ns)
		;
	return unused;
}

static void hog(void)
{
	long long start;

	pin(1);
	start_thread(hog_the_cpu, NULL);
	await_culprit();
	set_nice(getpriority(PRIO_PROCESS, 0) + 8);
	truth->from_ns = now_ns();
	start = own_ns(truth->culprit);
	while (own_ns(truth->culprit) - start < PLANTED_NS)
		spin_ns(MS);
	truth->planted_ns = own_ns(truth->culprit) - start;
}

static pid_t start_job(const char *name, void (*job)(long long ns), long long ns)
{
	const pid_t pid = start_child();

	if (pid)
		return pid;
	set_name(name);
	job(ns);
	_exit(0);
}

static void build(void)
{
	pid_t jobs[QUEUED];

	truth->from_ns = now_ns();
	for (int i = 0; i < QUEUED; i++)
		jobs[i] = start_job("compile", spin_ns, PLANTED_NS / 10);
	for (int i = 0; i < QUEUED; i++)
		reap(jobs[i]);
	reap(start_job("culprit", work, PLANTED_NS));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} plots[] = { { "lock", lock },	  { "pipeline", pipeline }, { "hog", hog },
		      { "build", build }, { "server", server },	    { "timer", timer } };

	truth = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(argc == 2 && truth != MAP_FAILED);
	start_thread(decoy, NULL);
	set_nice(-20);
	sleep_ns(PLANTED_NS / 4);
	for (size_t i = 0; i < sizeof(plots) / sizeof(*plots); i++) {
		if (!strcmp(argv[1], plots[i].name))
			plots[i].run();
	}
	truth->to_ns = now_ns();
	CHECK(truth->from_ns);
	printf("{\"tid\":%d,\"from_ns\":%lld,\"to_ns\":%lld,\"planted_ns\":%lld}\n", gettid(),
	       (long long)truth->from_ns, (long long)truth->to_ns, (long long)truth->planted_ns);
	return 0;
}
