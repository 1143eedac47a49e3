/* A CPU that comes and goes while it is recorded. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "live/attach.h"

/* Fault ends of both kinds, and samples. */
#define EVENTS_PER_CPU 3

static void set_online(const char *state)
{
	test__write_file("/sys/devices/system/cpu/cpu1/online", state, 1);
}

/* The kernel numbers its links in order, so those above an earlier one's id are newer. */
static long count_links_after(const struct command *weft, long *newest)
{
	static const char key[] = "link_id:";
	const char *at = RUN("sh", "-c", "cat /proc/$0/fdinfo/*", attach__id(weft->pid))->out;
	const long before = *newest;
	long count = 0;

	for (; (at = strstr(at, key)); at++) {
		const long id = strtol(at + strlen(key), NULL, 10);

		count += id > before;
		*newest = id > *newest ? id : *newest;
	}
	return count;
}

static void await_perf_events(const struct command *weft, long *newest)
{
	const long before = *newest;

	do {
		usleep(300 * 1000);
		*newest = before;
	} while (count_links_after(weft, newest) < EVENTS_PER_CPU);
}

static void stop(const struct command *weft)
{
	ASSERT_EQ(0, kill(weft->pid, SIGSTOP));
	ASSERT_EQ(weft->pid, waitpid(weft->pid, NULL, WUNTRACED));
}

static void work(const struct command *weft, const char *round)
{
	test__write_file(round, "", 0);
	command__await_output(weft, round);
}

static size_t count_events(const json_t *events, const char *type, const char *key,
			   const char *value)
{
	return rows__count(rows__with_str(rows__with_str(events, "type", type), key, value));
}

TEST_VM(a_cpu_that_comes_and_goes_is_recorded_whenever_it_is_online)
{
	const char *script = "for round in first second; do"
			     "  until [ -e $round ]; do sleep 0.2; done;"
			     "  taskset 2 sh -c \"$0\" $round;"
			     "done; until [ -e gate ]; do sleep 0.2; done";
	const char *worker = "i=0; while [ $i -lt 2000 ]; do i=$((i+1)); done;"
			     "echo \"{\\\"round\\\":\\\"$0\\\",\\\"pid\\\":$$}\"";
	struct command *weft;
	json_t *events;
	long newest = 0;

	test__set_timeout(300);
	set_online("0");
	weft = ATTACH("-F", "999", "--", "sh", "-c", script, worker);
	count_links_after(weft, &newest);
	set_online("1");
	await_perf_events(weft, &newest);
	work(weft, "first");

	/* Away and back between two of the recorder's looks. */
	stop(weft);
	set_online("0");
	set_online("1");
	ASSERT_EQ(0, kill(weft->pid, SIGCONT));
	await_perf_events(weft, &newest);

	/* Away with events that the recorder has not fetched. */
	stop(weft);
	work(weft, "second");
	set_online("0");
	ASSERT_EQ(0, kill(weft->pid, SIGCONT));
	live__open_gate();
	command__wait(weft);
	set_online("1");

	ASSERT_EQ(0, weft->status);
	events = rows__with_int(WEFT_ROWS("dump"), "cpu", 1);
	EXPECT_GE(count_events(events, "loss", "class", "mode"), 2);
	EXPECT_EQ(2, rows__count(rows__parse(weft->out)));
	rows__for_each(round, rows__parse(weft->out)) {
		const json_t *own = rows__with_int(events, "tid", row__int(round, "pid"));

		EXPECT_GT(count_events(own, "fault_exit", "kind", "minor"), 0);
		EXPECT_GT(count_events(own, "stack", "reason", "sample"), 0);
	}
	EXPECT_EQ(row__int(live__info(), "attempted"),
		  row__int(live__info(), "events") + row__int(live__info(), "lost"));
	live__expect_states_add_up();
}

static long count_rings(const struct command *weft)
{
	const char *script = "grep -l '^max_entries:.8388608$' /proc/$0/fdinfo/* | wc -l";

	return strtol(RUN_OK("sh", "-c", script, attach__id(weft->pid))->out, NULL, 10);
}

TEST_VM(a_cpu_gets_its_ring_only_when_it_is_online)
{
	struct command *weft;

	set_online("0");
	weft = ATTACH("--", "sh", "-c", (AWAIT_GATE "taskset 2 $0 1000"),
		      live__workload("syscalls"));
	EXPECT_EQ(1, count_rings(weft));
	set_online("1");
	while (count_rings(weft) < 2)
		usleep(100 * 1000);
	/* The ring is in the kernel's map once its drain runs. */
	RUN_OK("sh", "-c",
	       "until [ $(cat /proc/$0/task/*/comm | grep -c drain) = 2 ]; do sleep 0.1; done",
	       attach__id(weft->pid));
	live__open_gate();
	command__require_success(command__wait(weft));
	EXPECT_EQ(500, row__int(rows__find_str(REPORT("syscall"), "name", "dup"), "errors"));
	live__expect_states_add_up();
}
