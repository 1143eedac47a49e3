#include "record/target.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"

/* These ask the kernel and not /proc, which may belong to another pid namespace. */
static bool thread_exists(pid_t tid)
{
	return !kill(tid, 0) || errno == EPERM;
}

static bool leads_process(pid_t pid)
{
	return !tgkill(pid, pid, 0) || errno == EPERM;
}

int target__check(const struct record_opts *opts)
{
	vec__for_each(&opts->pids, pid) {
		if (!thread_exists(*pid) || *pid == getpid())
			return log_error(
				-ESRCH,
				"there is no process %d. Ids are those of weft's own pid namespace",
				*pid);
		if (!leads_process(*pid))
			return log_error(
				-ESRCH,
				"%d is a thread, not a process. Use -t %d, or give -p its process",
				*pid, *pid);
	}
	vec__for_each(&opts->tids, tid) {
		if (!thread_exists(*tid) || *tid == getpid())
			return log_error(
				-ESRCH,
				"there is no thread %d. Ids are those of weft's own pid namespace",
				*tid);
	}
	return 0;
}

static const char *separator(FILE *out)
{
	return ftell(out) ? ", " : "";
}

char *target__describe(const struct record_opts *opts)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	vec__for_each(&opts->pids, pid)
		fprintf(out, "%sprocess %d", separator(out), *pid);
	vec__for_each(&opts->tids, tid)
		fprintf(out, "%sthread %d", separator(out), *tid);
	if (opts->cgroup)
		fprintf(out, "%scgroup %s", separator(out), opts->cgroup);
	if (opts->command) {
		fprintf(out, "%s%s", separator(out), opts->command[0]);
		for (char *const *arg = opts->command + 1; *arg && !opts->drop_args; arg++)
			fprintf(out, " %s", *arg);
	}
	if (!record_opts__has_target(opts))
		fputs("the whole machine", out);
	fclose(out);
	return text;
}
