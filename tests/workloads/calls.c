/* Functions named t_*, which are entered and left in every way that C and assembly have. */
#include <setjmp.h>

#include "calls.h"
#include "workload.h"

#define TRACED __attribute__((noinline, used)) static

typedef int target_fn(void);
typedef int compare_fn(long a, long b);

target_fn t_only_ret, t_target, t_tail, t_has_data, t_overlaps, t_no_size;
#define DECLARE(condition, ...) compare_fn t_j##condition;
CONDITIONS(DECLARE)
int t_by_register(target_fn *target);
int t_by_table(target_fn *const *table, long index);
void t_loop(long rounds);
void t_locked(long *counter);

static volatile int sink;
static jmp_buf escape;

TRACED void t_leaf(void)
{
	sink++;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
TRACED void t_recurse(int depth)
{
	if (depth > 1)
		t_recurse(depth - 1);
	sink++;
}

TRACED void t_jumper(void)
{
	if (sink >= 0)
		longjmp(escape, 1);
}

TRACED void t_skipped(void)
{
	t_jumper();
	sink++;
}

TRACED void t_lander(void)
{
	if (!setjmp(escape))
		t_skipped();
}

TRACED void t_forks(void)
{
	const pid_t child = fork();

	CHECK(child >= 0);
	sink = child;
}

__attribute__((cold, noinline)) static void rarely(void)
{
	sink++;
}

TRACED int t_has_cold_part(int rare)
{
	if (rare) {
		rarely();
		return sink;
	}
	return 0;
}

TRACED void t_sleeps(void)
{
	sleep_ns(20 * MS);
	sink++;
}

TRACED void t_calls_sleeper(void)
{
	t_sleeps();
	sink++;
}

static void *call_leaves(void *count)
{
	for (long i = 0; i < (long)count; i++)
		t_leaf();
	return NULL;
}

/* The compiler's own code, which other tracers can follow too. */
static void run_plain(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, call_leaves, (void *)50));
	call_leaves((void *)50);
	CHECK(!pthread_join(thread, NULL));
	t_recurse(200);
	t_has_cold_part(0);
	t_has_cold_part(1);
	t_calls_sleeper();
}

static void run_jumps(void)
{
	static const struct {
		const char *name;
		compare_fn *run;
	} jumps[] = {
#define LIST(condition, ...) { "t_j" #condition, t_j##condition },
		CONDITIONS(LIST)
	};
	static const long pairs[][2] = {
		{ 1, 1 }, { 1, 2 }, { 2, 1 }, { -1, 1 }, { -__LONG_MAX__, 2 }, { 5, 1 }, { 9, 1 },
	};
	static target_fn *const table[] = { NULL, NULL, t_target };

	for (size_t i = 0; i < sizeof(jumps) / sizeof(*jumps); i++) {
		int taken = 0;

		for (size_t j = 0; j < sizeof(pairs) / sizeof(*pairs); j++)
			taken += jumps[i].run(pairs[j][0], pairs[j][1]);
		printf("{\"function\": \"%s\", \"jumps\": %d}\n", jumps[i].name, taken);
	}
	printf("{\"function\": \"t_tail\", \"jumps\": %d}\n", t_tail());
	printf("{\"function\": \"t_by_register\", \"jumps\": %d}\n", t_by_register(t_target));
	printf("{\"function\": \"t_by_table\", \"jumps\": %d}\n", t_by_table(table, 1));
	CHECK(!fflush(stdout));
}

static void run_odd(void)
{
	long counter = 0;

	t_only_ret();
	t_loop(10);
	t_locked(&counter);
	t_no_size();
	CHECK(counter == 1 && t_has_data() == 0xc3 && t_overlaps() == 0);
	t_lander();
	t_forks();
	if (!sink)
		_exit(0);
	CHECK(wait(NULL) > 0);
}

/* Usage: calls [plain | gate] */
int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "gate")) {
		puts("ready");
		CHECK(!fflush(stdout));
		await_file("gate");
	}
	run_plain();
	if (argc == 1) {
		run_jumps();
		run_odd();
	}
	return 0;
}
