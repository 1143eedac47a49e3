#include "model/task.h"

const char *state__name(enum state state)
{
	static const char *const names[STATES] = {
		[STATE_USER] = "user",	       [STATE_KERNEL] = "kernel",
		[STATE_TRAP] = "trap",	       [STATE_IRQ] = "irq",
		[STATE_SOFTIRQ] = "softirq",   [STATE_RUNNING] = "running",
		[STATE_RUNNABLE] = "runnable", [STATE_SLEEP] = "sleep",
		[STATE_BLOCKED] = "blocked",   [STATE_STOPPED] = "stopped",
		[STATE_UNKNOWN] = "unknown",   [STATE_IDLE] = "idle",
	};

	return names[state];
}

const char *mode_kind__name(enum mode_kind kind)
{
	static const char *const names[MODE_KINDS] = {
		[MODE_SYSCALL] = "syscall", [MODE_TRAP] = "trap",     [MODE_SOFTIRQ] = "softirq",
		[MODE_IRQ] = "irq",	    [MODE_VECTOR] = "vector",
	};

	return names[kind];
}
