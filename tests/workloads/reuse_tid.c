/* Starts 20 children in turn, all with one pid. Child N is named "childN" and exits with N. */
#include <linux/sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "workload.h"

int main(void)
{
	pid_t pid = 0;

	for (int i = 0; i < 20; i++) {
		struct clone_args args = { .exit_signal = SIGCHLD };
		char name[32];

		if (pid) {
			args.set_tid = (uintptr_t)&pid;
			args.set_tid_size = 1;
		}
		pid = syscall(SYS_clone3, &args, sizeof(args));
		CHECK(pid >= 0);
		if (!pid) {
			snprintf(name, sizeof(name), "child%d", i);
			set_name(name);
			_exit(i);
		}
		reap(pid);
	}
	/* The kernel frees a task only after an RCU grace period. */
	sleep_ns(300 * MS);
	printf("{\"tid\":%d}\n", pid);
	return 0;
}
