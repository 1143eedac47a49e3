#include "live/attach.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"

struct service service__start(const char *const argv[])
{
	struct command *command = command__start(argv ?: ARGV(live__workload("service")));

	command__await_output(command, "}\n");
	return (struct service){
		command,
		rows__only(rows__parse(
			test__read_file(test__format("/proc/self/fd/%d", command->out_fd), NULL))),
	};
}

void service__work(const struct service *service)
{
	live__open_gate();
	command__await_output(service->command, "worked");
}

/* The file gets its name once the tasks that were there have been dumped. */
struct command *attach__await(struct command *weft)
{
	while (access(CAPTURE, F_OK)) {
		siginfo_t ended = { 0 };

		ASSERT_EQ(0, waitid(P_PID, weft->pid, &ended, WEXITED | WNOHANG | WNOWAIT));
		if (ended.si_pid)
			FAIL("weft ended with status %d", command__wait(weft)->status);
		usleep(5000);
	}
	return weft;
}

struct command *attach__finish(struct command *weft)
{
	ASSERT_EQ(0, kill(weft->pid, SIGINT));
	return command__require_success(command__wait(weft));
}

const char *attach__id(int64_t id)
{
	return test__format("%lld", (long long)id);
}

const char *attach__now(void)
{
	return test__format("@%llu", (unsigned long long)clock_ns(CLOCK_MONOTONIC));
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *attach__names(const json_t *rows)
{
	const size_t count = rows__count(rows);
	const char **names = test__keep(calloc(count + 1, sizeof(*names)));
	const char *text = "";

	for (size_t i = 0; i < count; i++)
		names[i] = row__str(rows__at(rows, i), "comm");
	qsort(names, count, sizeof(*names), compare_names);
	for (size_t i = 0; i < count; i++)
		text = test__format("%s%s%s", text, i ? " " : "", names[i]);
	return text;
}
