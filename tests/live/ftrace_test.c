/* ftrace and weft record the same run, so each is an oracle for the other. */
#include <stdlib.h>

#include "harness/agreement.h"
#include "live/live.h"

#define SCRIPT                                                                                \
	"mount -t tracefs none /sys/kernel/tracing; T=/sys/kernel/tracing; "                  \
	"echo 16384 >$T/buffer_size_kb; echo mono >$T/trace_clock; "                          \
	"echo sched:* task:* irq:* raw_syscalls:* timer:hrtimer_expire_entry "                \
	"timer:hrtimer_expire_exit block:* >$T/set_event; "                                   \
	"$0 record -- $1 " VM_DISK " 20 >/dev/null; echo >$T/set_event; cat $T/trace >text; " \
	"echo 1 >$T/buffer_size_kb; $0 import text --arch $(uname -m) -o imported"

/*
 * The rows of a thread's time after its exec, or after the exit from that call. The tracers stamp one
 * event up to milliseconds apart, so only a capture's own times put all others on the same side.
 */
static json_t *rows_after(const char *type, const char *capture, const char *table, const char *tid)
{
	json_t *events = rows__with_int(WEFT_ROWS("dump", capture), "tid", strtoll(tid, NULL, 10));
	const int64_t exec_ns = row__int(rows__only(rows__with_str(events, "type", "exec")),
					 "time_ns");
	json_t *candidates = rows__with_str(events, "type", type);
	size_t place = 0;

	while (row__int(rows__at(candidates, place), "time_ns") < exec_ns)
		place++;
	return WEFT_ROWS("report", "--by", table, "--tid", tid, "--from",
			 test__format("@%lld",
				      (long long)row__int(rows__at(candidates, place), "time_ns") +
					      1),
			 capture);
}

TEST_VM(an_import_agrees_with_a_recording_of_the_same_run)
{
	const json_t *exec, *own, *imported;
	json_t *own_calls, *imported_calls;
	const char *tid;

	live__unshare_mounts();
	RUN_OK("sh", "-fc", SCRIPT, test__built("weft"), live__workload("disk_io"));
	exec = rows__only(rows__with_str(WEFT_ROWS("dump"), "type", "exec"));
	tid = test__format("%lld", (long long)row__int(exec, "tid"));

	own_calls = rows_after("syscall_exit", CAPTURE, "syscall", tid);
	imported_calls = rows_after("syscall_exit", "imported", "syscall", tid);
	EXPECT_GT(rows__sum(own_calls, "count"), 40);
	EXPECT_EQ(rows__count(own_calls), rows__count(imported_calls));
	rows__for_each(row, own_calls) {
		const json_t *other = rows__find_str(imported_calls, "name", row__str(row, "name"));

		EXPECT_EQ(row__int(row, "count"), row__int(other, "count"));
		EXPECT_EQ(row__int(row, "errors"), row__int(other, "errors"));
	}

	own = rows__only(rows_after("exec", CAPTURE, "thread", tid));
	imported = rows__only(rows_after("exec", "imported", "thread", tid));
	EXPECT_EQ(row__int(own, "voluntary"), row__int(imported, "voluntary"));
	EXPECT_EQ(row__int(own, "involuntary"), row__int(imported, "involuntary"));
	EXPECT_EQ(0, row__int(imported, "unknown_ns"));
	EXPECT_EQ(rows__sum(WEFT_ROWS("report", "--by", "io", "--tid", tid), "bytes"),
		  rows__sum(rows_after("syscall_exit", "imported", "io", tid), "bytes"));
}

/* The host may stop the guest between the two tracers' readings of its clock. */
TEST_VM(an_import_agrees_with_a_recording_on_each_threads_states)
{
	live__unshare_mounts();
	RUN_OK("sh", "-fc", SCRIPT, test__built("weft"), live__workload("every_state"));
	EXPECT_EQ(6, agreement__expect(CAPTURE, "imported", OF_THREADS_TIME));
}
