#include "record/target/target.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/strbuf.h"

/* As much as the kernel side keeps of each command line. */
#define COMMAND_LINE_MAX 4096
#define CUT_MARK	 "..."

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

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static void describe_command(const struct record_opts *opts, FILE *out)
{
	struct strbuf line = { 0 };

	strbuf__puts(&line, opts->command[0]);
	for (char *const *arg = opts->command + 1; *arg && !opts->drop_args; arg++)
		strbuf__printf(&line, " %s", *arg);
	if (line.size > COMMAND_LINE_MAX) {
		line.size = COMMAND_LINE_MAX - strlen(CUT_MARK);
		while (line.size && continues_character(line.data[line.size]))
			line.size--;
		strbuf__puts(&line, CUT_MARK);
	}
	fprintf(out, "%s%s", separator(out), strbuf__text(&line));
	strbuf__free(&line);
}

char *target__describe(const struct record_opts *opts)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	if (opts->named.name)
		fprintf(out, "%s %s", opts->named.is_unit ? "unit" : "container", opts->named.name);
	vec__for_each(&opts->pids, pid)
		fprintf(out, "%sprocess %d", separator(out), *pid);
	vec__for_each(&opts->tids, tid)
		fprintf(out, "%sthread %d", separator(out), *tid);
	if (opts->cgroup && !opts->named.name)
		fprintf(out, "%scgroup %s", separator(out), opts->cgroup);
	if (opts->command)
		describe_command(opts, out);
	if (!record_opts__has_target(opts))
		fputs("the whole machine", out);
	fclose(out);
	return text;
}
