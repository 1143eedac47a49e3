#include "harness/agreement.h"

#include <stdio.h>

#include "harness/rows.h"

#define TOLERANCE_PERCENT 2

/* Halfway from that exec to the next syscall, where neither tracer has an event of the thread's. */
static const char start_sql[] =
	"with exec as (select task, max(end_ns) as end_ns from syscalls "
	"where name = 'execve' and task = (select min(task) from tasks)) "
	"select (exec.end_ns + min(start_ns)) / 2 as ns from exec join syscalls "
	"using (task) where start_ns > exec.end_ns";

#define SYSCALLS_SQL                                                                  \
	"select name, result from syscalls join tasks using (task) where tid = %lld " \
	"and began order by syscalls.start_ns"

/* An import has no traps, and only a thread's first syscall tells it whose code that runs. */
static int64_t time_in(const json_t *thread, const char *const keys[])
{
	int64_t ns = 0;

	for (; *keys; keys++)
		ns += row__int(thread, *keys);
	return ns;
}

static void expect_states(const json_t *own, const json_t *imported, enum agreement_base base)
{
	const char *const *const states[] = {
		ARGV("running_ns", "user_ns", "kernel_ns", "trap_ns", "irq_ns", "softirq_ns"),
		ARGV("runnable_ns"),
		ARGV("sleep_ns"),
		ARGV("blocked_ns"),
		ARGV("stopped_ns"),
		NULL,
	};

	for (size_t i = 0; states[i]; i++) {
		const int64_t own_ns = time_in(own, states[i]), ns = time_in(imported, states[i]);
		const int64_t base_ns = base == OF_THAT_STATE ? own_ns : row__int(own, "total_ns");

		printf("%s %s %lld %lld\n", row__str(own, "comm"), states[i][0], (long long)own_ns,
		       (long long)ns);
		EXPECT_NEAR(own_ns, ns, base_ns * TOLERANCE_PERCENT / 100);
	}
	EXPECT_EQ(0, row__int(imported, "unknown_ns"));
}

static void expect_syscalls(const char *own, const char *imported, int64_t tid, const char *from)
{
	const char *sql = test__format(SYSCALLS_SQL, (long long)tid);
	const json_t *calls = WEFT_ROWS("sql", sql, "--from", from, own);

	EXPECT_GT(rows__count(calls), 0);
	EXPECT_STREQ(json__text(calls),
		     json__text(WEFT_ROWS("sql", sql, "--from", from, imported)));
}

size_t agreement__expect(const char *own, const char *imported, enum agreement_base base)
{
	const int64_t from_ns = row__int(rows__only(WEFT_ROWS("sql", start_sql, own)), "ns");
	const char *from = test__format("@%lld", (long long)from_ns);
	json_t *threads = WEFT_ROWS("report", "--by", "thread", "--from", from, own);
	const json_t *others = WEFT_ROWS("report", "--by", "thread", "--from", from, imported);

	rows__for_each(thread, threads) {
		const json_t *other = rows__find_int(others, "tid", row__int(thread, "tid"));

		EXPECT_STREQ(row__str(thread, "comm"), row__str(other, "comm"));
		EXPECT_EQ(row__int(thread, "pid"), row__int(other, "pid"));
		EXPECT_EQ(row__int(thread, "voluntary"), row__int(other, "voluntary"));
		EXPECT_EQ(row__int(thread, "involuntary"), row__int(other, "involuntary"));
		expect_states(thread, other, base);
		expect_syscalls(own, imported, row__int(thread, "tid"), from);
	}
	return rows__count(threads);
}
