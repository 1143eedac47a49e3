#include "live/held.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define SYSCALL_STOP (SIGTRAP | 0x80)

static long trace(long request, pid_t pid, long address, long data)
{
	return syscall(SYS_ptrace, request, pid, address, data);
}

static int await_stop(pid_t pid)
{
	int status;

	ASSERT_EQ(pid, waitpid(pid, &status, WUNTRACED));
	if (!WIFSTOPPED(status))
		FAIL("weft ended too early, with wait status %#x", status);
	return status;
}

struct command *held__start(const char *const argv[])
{
	struct command *weft;

	live__require_root();
	weft = command__start(argv);
	await_stop(weft->pid);
	ASSERT_EQ(0, trace(PTRACE_SEIZE, weft->pid, 0, PTRACE_O_TRACESYSGOOD));
	await_stop(weft->pid);
	ASSERT_EQ(0, kill(weft->pid, SIGCONT));
	return weft;
}

void held__run_to(const struct command *weft, long syscall)
{
	struct __ptrace_syscall_info info = { 0 };
	int signal = 0;

	while (info.op != PTRACE_SYSCALL_INFO_ENTRY || (long)info.entry.nr != syscall) {
		int status;

		ASSERT_EQ(0, trace(PTRACE_SYSCALL, weft->pid, 0, signal));
		status = await_stop(weft->pid);
		/* The high bits mark a stop that is ptrace's own. */
		signal = WSTOPSIG(status) == SYSCALL_STOP || status >> 16 ? 0 : WSTOPSIG(status);
		ASSERT_GT(trace(PTRACE_GET_SYSCALL_INFO, weft->pid, sizeof(info), (long)&info), 0);
	}
}

struct command *held__release(struct command *weft)
{
	ASSERT_EQ(0, trace(PTRACE_DETACH, weft->pid, 0, 0));
	return command__wait(weft);
}

struct command *held__kill(struct command *weft)
{
	ASSERT_EQ(0, kill(weft->pid, SIGKILL));
	return command__wait(weft);
}
