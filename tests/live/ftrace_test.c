/* ftrace and weft record the same run, so each is an oracle for the other. */
#include "harness/agreement.h"
#include "live/live.h"

#define SCRIPT                                                                                \
	"mount -t tracefs none /sys/kernel/tracing; T=/sys/kernel/tracing; "                  \
	"echo 16384 >$T/buffer_size_kb; echo mono >$T/trace_clock; "                          \
	"echo sched:* task:* irq:* raw_syscalls:* timer:hrtimer_expire_entry "                \
	"timer:hrtimer_expire_exit block:* >$T/set_event; "                                   \
	"$0 record -- $1 " VM_DISK " 20 >/dev/null; echo >$T/set_event; cat $T/trace >text; " \
	"echo 1 >$T/buffer_size_kb; $0 import text --arch $(uname -m) -o imported"

static int64_t time_of(const char *type, size_t place)
{
	return row__int(rows__at(rows__with_str(WEFT_ROWS("dump"), "type", type), place),
			"time_ns");
}

static json_t *rows_of(const char *capture, const char *table, const char *tid, const char *from)
{
	return WEFT_ROWS("report", "--by", table, "--tid", tid, "--from", from, capture);
}

TEST_VM(an_import_agrees_with_a_recording_of_the_same_run)
{
	const json_t *exec, *own, *imported;
	json_t *own_calls, *imported_calls;
	const char *tid, *from;

	live__unshare_mounts();
	RUN_OK("sh", "-fc", SCRIPT, test__built("weft"), live__workload("disk_io"));
	exec = rows__only(rows__with_str(WEFT_ROWS("dump"), "type", "exec"));
	tid = test__format("%lld", (long long)row__int(exec, "tid"));
	/* weft's target begins by entering execve. This is between its exit and the next syscall. */
	from = test__format(
		"@%lld", (long long)(time_of("syscall_exit", 0) + time_of("syscall_enter", 1)) / 2);

	own_calls = rows_of(CAPTURE, "syscall", tid, from);
	imported_calls = rows_of("imported", "syscall", tid, from);
	EXPECT_GT(rows__sum(own_calls, "count"), 40);
	EXPECT_EQ(rows__count(own_calls), rows__count(imported_calls));
	rows__for_each(row, own_calls) {
		const json_t *other = rows__find_str(imported_calls, "name", row__str(row, "name"));

		EXPECT_EQ(row__int(row, "count"), row__int(other, "count"));
		EXPECT_EQ(row__int(row, "errors"), row__int(other, "errors"));
	}

	own = rows__only(rows_of(CAPTURE, "thread", tid, from));
	imported = rows__only(rows_of("imported", "thread", tid, from));
	EXPECT_EQ(row__int(own, "voluntary"), row__int(imported, "voluntary"));
	EXPECT_EQ(row__int(own, "involuntary"), row__int(imported, "involuntary"));
	EXPECT_EQ(0, row__int(imported, "unknown_ns"));
	EXPECT_EQ(rows__sum(WEFT_ROWS("report", "--by", "io", "--tid", tid), "bytes"),
		  rows__sum(rows_of("imported", "io", tid, from), "bytes"));
}

/* The host may stop the guest between the two tracers' readings of its clock. */
TEST_VM(an_import_agrees_with_a_recording_on_each_threads_states)
{
	live__unshare_mounts();
	RUN_OK("sh", "-fc", SCRIPT, test__built("weft"), live__workload("every_state"));
	EXPECT_EQ(6, agreement__expect(CAPTURE, "imported", OF_THREADS_TIME));
}
