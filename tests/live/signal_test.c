/* No signal but a crash or SIGKILL costs a recording, and a stray one never reaches the command. */
#include <signal.h>

#include "live/attach.h"

/* The shell dies of any of these signals, and then does not exit with 7. */
#define GATED_SYSCALLS "sh", "-c", (AWAIT_GATE "$0 100; exit 7"), live__workload("syscalls")

static void send_stray_signals(const struct command *weft)
{
	const int strays[] = { SIGPIPE,	  SIGXFSZ,  SIGIO,    SIGVTALRM, SIGPROF,
			       SIGSTKFLT, SIGRTMIN, SIGRTMAX, SIGUSR1,	 SIGUSR2 };

	for (size_t i = 0; i < sizeof(strays) / sizeof(strays[0]); i++)
		ASSERT_EQ(0, kill(weft->pid, strays[i]));
	command__await_message(weft, "SIGUSR1 is ignored: only 'record --flight'");
	command__await_message(weft, "SIGUSR2 is ignored");
}

TEST_HOST(stray_signals_end_neither_a_recording_nor_its_command)
{
	struct command *weft = ATTACH("--", GATED_SYSCALLS);

	send_stray_signals(weft);
	live__open_gate();
	EXPECT_EQ(7, command__wait(weft)->status);
	EXPECT_EQ(50, live__syscall_count("dup"));
	live__expect_whole_capture();
}

TEST_HOST(stray_signals_end_neither_top_nor_its_command)
{
	struct command *top;

	live__require_root();
	top = command__start(ARGV(test__built("weft"), "top", "--json", "--", GATED_SYSCALLS));
	command__await_message(top, "ready");
	send_stray_signals(top);
	live__open_gate();
	EXPECT_EQ(7, command__wait(top)->status);
	EXPECT_CONTAINS("\"syscalls\"", top->out);
}

TEST_HOST(a_signal_that_time_is_up_ends_the_recording_and_not_the_command)
{
	const int signals[] = { SIGALRM, SIGXCPU, SIGPWR };

	for (size_t i = 0; i < sizeof(signals) / sizeof(signals[0]); i++) {
		struct command *weft = ATTACH("--", GATED_SYSCALLS);

		ASSERT_EQ(0, kill(weft->pid, signals[i]));
		command__await_message(weft, "waiting for sh");
		live__open_gate();
		EXPECT_EQ(7, command__wait(weft)->status);
		EXPECT_EQ(0, live__syscall_count("dup"));
		live__expect_whole_capture();
		RUN_OK("rm", "gate", CAPTURE);
	}
}
