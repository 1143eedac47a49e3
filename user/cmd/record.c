#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "cmd/cmd.h"
#include "cmd/flight_options.h"
#include "cmd/target_options.h"
#include "record/record.h"
#include "record/x86.h"

#define RING_BYTES_MIN (16 * KIB)
#define RING_BYTES_MAX GIB

#define STACK_BYTES_MIN KIB
#define STACK_BYTES_MAX (500 * KIB)
#define HERTZ_MAX	10000

static const char help[] =
	"usage: weft record [OPTION...] [-- COMMAND...]\n"
	"\n"
	"Records a command, running processes or a cgroup, each with its threads and descendants.\n"
	"\n"
	"  -o, --output FILE    the capture (weft.data); an earlier one is kept as FILE.old\n" TARGET_HELP
	"  -d, --duration TIME  end the recording, but never the command, after this long\n"
	"      --max-size SIZE  end it before the file grows past this size (64K or more)\n"
	"      --user[=NAME]    run the command as the user who ran sudo, or as this one\n"
	"  -e, --events LIST    families to record: sched,irq,trap,syscall,block (all)\n"
	"  -g, --stacks         take stacks when a thread blocks or wakes another, and samples\n"
	"  -F, --frequency HZ   samples for each second on a CPU (99); 0 for none\n"
	"      --stack-size SIZE  the most that is copied of a user stack (64K; up to 500K)\n"
	"      --min-wait TIME  keep only the stacks of waits this long\n"
	"      --stack-on EVENT take stacks at syscall:NAME or at fault too; may be repeated\n"
	"      --lines          add source lines and inlined functions to the stacks\n"
	"      --calls BINARY:GLOB  trace the functions that match, in a program or a library;\n"
	"                       may be repeated\n"
	"      --fast-returns   see their returns through uretprobes; not for C++ or Go\n"
	"      --no-follow      trace no calls in children, and so spare other processes the traps\n"
	"  -b, --branches       sample the processor's branch records (LBR), and stacks\n"
	"      --flight TIME    keep only the latest window, in memory (10s), and save it on\n"
	"                       SIGUSR1, on a trigger, or at the end\n"
	"      --flight-memory SIZE  the most memory for that (256M)\n"
	"      --trigger SPEC   'runq>5ms', 'blocked>100ms', 'syscall:fsync>50ms', 'io>20ms',\n"
	"                       'call:FUNCTION>10ms' or 'signal:SEGV'; may be repeated\n"
	"      --after TIME     how long to go on after a trigger (100ms)\n"
	"      --snapshots N    save N windows, as FILE.1 and so on\n"
	"      --buffer SIZE    ring buffer for each CPU (8M; less on big machines)\n"
	"      --no-args        keep no command lines\n"
	"      --raw            leave the capture for 'weft seal' to finish\n"
	"\n"
	"Examples:\n"
	"  sudo weft record -- make -j2\n"
	"  sudo weft record --user --max-size 500M -- ./server\n"
	"  sudo weft record -g -- python3 app.py\n"
	"  sudo weft record --calls './server:handle_*' -- ./server\n"
	"  sudo weft record -p $(pidof redis-server) -d 10s\n"
	"  sudo weft record --cgroup system.slice/nginx.service\n"
	"  sudo weft record -g -p 1234 --flight 10s --trigger 'syscall:fsync>50ms'\n"
	"  sudo weft record -a -d 5s -e sched,irq\n";

enum {
	OPT_BUFFER = 256,
	OPT_STACK_SIZE,
	OPT_MIN_WAIT,
	OPT_STACK_ON,
	OPT_LINES,
	OPT_CALLS,
	OPT_FAST_RETURNS,
	OPT_NO_FOLLOW,
	OPT_NO_ARGS,
	OPT_RAW,
	OPT_MAX_SIZE,
	OPT_USER,
};

static const struct option options[] = {
	{ "output", required_argument, NULL, 'o' },
	TARGET_OPTIONS,
	{ "duration", required_argument, NULL, 'd' },
	{ "max-size", required_argument, NULL, OPT_MAX_SIZE },
	{ "user", optional_argument, NULL, OPT_USER },
	{ "frequency", required_argument, NULL, 'F' },
	{ "stack-size", required_argument, NULL, OPT_STACK_SIZE },
	{ "min-wait", required_argument, NULL, OPT_MIN_WAIT },
	{ "stack-on", required_argument, NULL, OPT_STACK_ON },
	{ "lines", no_argument, NULL, OPT_LINES },
	{ "calls", required_argument, NULL, OPT_CALLS },
	{ "fast-returns", no_argument, NULL, OPT_FAST_RETURNS },
	{ "no-follow", no_argument, NULL, OPT_NO_FOLLOW },
	{ "branches", no_argument, NULL, 'b' },
	{ "flight", required_argument, NULL, OPT_FLIGHT },
	{ "flight-memory", required_argument, NULL, OPT_FLIGHT_MEMORY },
	{ "trigger", required_argument, NULL, OPT_TRIGGER },
	{ "after", required_argument, NULL, OPT_AFTER },
	{ "snapshots", required_argument, NULL, OPT_SNAPSHOTS },
	{ "buffer", required_argument, NULL, OPT_BUFFER },
	{ "no-args", no_argument, NULL, OPT_NO_ARGS },
	{ "raw", no_argument, NULL, OPT_RAW },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

/* The kernel wants a power of two. */
static int parse_ring_size(const char *text, uint64_t *bytes)
{
	uint64_t wanted;

	if (parse_size(text, &wanted) || wanted < RING_BYTES_MIN || wanted > RING_BYTES_MAX)
		return log_error(-EINVAL, "--buffer: '%s' is not a size from 16K to 1G", text);
	for (*bytes = RING_BYTES_MIN; *bytes < wanted;)
		*bytes *= 2;
	return 0;
}

static int parse_stack_event(const char *text, struct stack_opts *opts)
{
	static const char prefix[] = "syscall:";

	if (!strcmp(text, "fault")) {
		opts->on_faults = true;
		return 0;
	}
	if (strncmp(text, prefix, strlen(prefix)) != 0)
		return log_error(
			-EINVAL,
			"--stack-on: '%s' is not fault or syscall:NAME, as in syscall:fsync", text);
	text += strlen(prefix);
	if (!x86__has_syscall(text))
		return log_error(
			-EINVAL,
			"--stack-on: '%s' is no syscall. 'weft report --by syscall' shows their names",
			text);
	return vec__push(&opts->on_syscalls, text);
}

/* Each of these asks for stacks. */
static int parse_stack_option(int option, const char *value, struct stack_opts *opts)
{
	opts->wanted = true;
	switch (option) {
	case 'F':
		if (parse_number(value, HERTZ_MAX, &opts->hertz))
			return log_error(-EINVAL, "-F: '%s' is not a number from 0 to %d", value,
					 HERTZ_MAX);
		return 0;
	case OPT_STACK_SIZE:
		if (parse_size(value, &opts->bytes) || opts->bytes < STACK_BYTES_MIN ||
		    opts->bytes > STACK_BYTES_MAX)
			return log_error(-EINVAL,
					 "--stack-size: '%s' is not a size from 1K to 500K", value);
		return 0;
	case OPT_MIN_WAIT:
		if (parse_duration(value, &opts->min_wait_ns))
			return log_error(-EINVAL, "--min-wait: '%s' is not a duration such as 1ms",
					 value);
		return 0;
	case OPT_STACK_ON:
		return parse_stack_event(value, opts);
	case OPT_LINES:
		opts->lines = true;
		return 0;
	default:
		return -EINVAL;
	}
}

static int check_families(const struct record_opts *opts)
{
	if (opts->stacks.on_syscalls.count && !(opts->families & FAMILY_SYSCALL))
		return log_error(-EINVAL,
				 "--stack-on syscall:NAME needs syscall among the families of -e");
	if (opts->stacks.on_faults && !(opts->families & FAMILY_TRAP))
		return log_error(-EINVAL, "--stack-on fault needs trap among the families of -e");
	return 0;
}

static int parse_call_pattern(char *text, struct call_opts *opts)
{
	char *colon = strchr(text, ':');

	if (!colon || colon == text || !colon[1])
		return log_error(
			-EINVAL,
			"--calls: '%s' is not BINARY:GLOB, as in libc:malloc or './server:handle_*'",
			text);
	*colon = '\0';
	return vec__push(&opts->patterns, (struct call_pattern){ text, colon + 1 });
}

static int check_calls(const struct record_opts *opts)
{
	const struct call_opts *calls = &opts->calls;

	if (!calls->patterns.count && (calls->fast_returns || calls->no_follow))
		return log_error(-EINVAL,
				 "--fast-returns and --no-follow need --calls BINARY:GLOB");
	if (calls->patterns.count && opts->branches)
		return log_error(-EINVAL,
				 "-b and --calls would each tell of the same calls. Choose one");
	if (calls->no_follow && (opts->cgroup || !record_opts__has_target(opts)))
		return log_error(-EINVAL, "--no-follow needs a command, -p or -t, and no --cgroup");
	return 0;
}

static int check_user_and_size(const struct record_opts *opts)
{
	if (opts->user && !opts->command)
		return log_error(-EINVAL, "--user needs a command to run");
	if (opts->max_bytes && opts->flight.window_ns)
		return log_error(
			-EINVAL,
			"--max-size does not apply to a flight recorder. Use --flight-memory");
	return 0;
}

static int parse_option(int option, char *value, struct record_opts *opts)
{
	switch (option) {
	case 'o':
		opts->path = value;
		return 0;
	case 'd':
		if (parse_duration(value, &opts->duration_ns) || !opts->duration_ns)
			return log_error(-EINVAL, "-d: '%s' is not a duration such as 5s or 250ms",
					 value);
		return 0;
	case 'p':
	case 't':
	case OPT_CGROUP:
	case 'a':
	case 'e':
	case 'g':
		return target_options__parse(option, value, opts);
	case OPT_MAX_SIZE:
		if (parse_size(value, &opts->max_bytes) || opts->max_bytes < 64 * KIB)
			return log_error(-EINVAL, "--max-size: '%s' is not a size of 64K or more",
					 value);
		return 0;
	case OPT_USER:
		/* An empty variable in a script must not come to mean root. */
		if (value && !*value)
			return log_error(-EINVAL, "--user= needs a name, as in --user=alice");
		opts->user = value ?: "";
		return 0;
	case OPT_BUFFER:
		return parse_ring_size(value, &opts->ring_bytes);
	case OPT_CALLS:
		return parse_call_pattern(value, &opts->calls);
	case OPT_FAST_RETURNS:
		opts->calls.fast_returns = true;
		return 0;
	case OPT_NO_FOLLOW:
		opts->calls.no_follow = true;
		return 0;
	case 'b':
		/* Stacks bring the mappings that name the branches, and repair each gap. */
		opts->branches = opts->stacks.wanted = true;
		return 0;
	case OPT_NO_ARGS:
		opts->drop_args = true;
		return 0;
	case OPT_RAW:
		opts->raw = true;
		return 0;
	default:
		if (option >= OPT_FLIGHT)
			return flight_options__parse(option, value, &opts->flight);
		return parse_stack_option(option, value, &opts->stacks);
	}
}

static int parse_and_record(int argc, char **argv, struct record_opts *opts)
{
	int option, status, err;

	argv[0] = "weft";
	while ((option = getopt_long(argc, argv, "+o:d:F:bh" TARGET_LETTERS, options, NULL)) !=
	       -1) {
		if (option == 'h') {
			fputs(help, stdout);
			return EXIT_SUCCESS;
		}
		if (parse_option(option, optarg, opts))
			return EXIT_USAGE;
	}
	target_options__finish(argv + optind, opts);
	if (check_families(opts) || check_calls(opts) || check_user_and_size(opts) ||
	    flight_options__check(opts))
		return EXIT_USAGE;
	if (!record_opts__has_target(opts) && !opts->whole_machine) {
		log_info("nothing to record. Give a command after --, or -p, -t, --cgroup or -a");
		return EXIT_USAGE;
	}

	err = cmd__status(record(opts, &status));
	return opts->command ? status : err;
}

int cmd_record(int argc, char **argv)
{
	struct record_opts opts = target_options__defaults();
	const int status = parse_and_record(argc, argv, &opts);

	target_options__clear(&opts);
	return status;
}
