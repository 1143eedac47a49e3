#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/arch.h"
#include "base/descriptor.h"
#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "capture/event.h"
#include "capture/files/spool.h"
#include "cmd/cmd.h"
#include "cmd/flight_options.h"
#include "cmd/helpers/debuginfod.h"
#include "cmd/target_options.h"
#include "record/record.h"
#include "record/target/by_name.h"
#include "record/target/command.h"

#define RING_BYTES_MIN (16 * KIB)
#define RING_BYTES_MAX GIB

#define STACK_BYTES_MIN KIB
#define STACK_BYTES_MAX (500 * KIB)
#define HERTZ_MAX	10000

enum {
	OPT_BUFFER = OPT_LONG,
	OPT_STACK_SIZE,
	OPT_MIN_WAIT,
	OPT_STACK_ON,
	OPT_LINES,
	OPT_NATIVE,
	OPT_UNWINDER,
	OPT_CALLS,
	OPT_USDT,
	OPT_GOROUTINES,
	OPT_FAST_RETURNS,
	OPT_NO_FOLLOW,
	OPT_NO_ARGS,
	OPT_RAW,
	OPT_MAX_SIZE,
	OPT_USER,
	OPT_LABEL,
};

static const struct option_desc options[] = {
	{ 'o', "output", "FILE",
	  "the capture (weft.data); an earlier one is kept as FILE.old;\n"
	  "- is the standard output" },
	{ 'd', "duration", "TIME", "end the recording, but never the command, after this long" },
	{ OPT_MAX_SIZE, "max-size", "SIZE",
	  "end it before the file grows past this size (64K or more)" },
	{ OPT_USER, "user", "[=NAME]",
	  "run the command and --on-save as the user who ran sudo, or as this one" },
	{ OPT_LABEL, "label", "KEY=VALUE",
	  "keep this in the capture, such as release=1.4; may be repeated" },
	{ 'e', "events", "LIST", "families to record: " FAMILY_NAMES " (all)" },
	{ 'g', "stacks", NULL, "take stacks when a thread blocks or wakes another, and samples" },
	{ 'F', "frequency", "HZ", "samples for each second on a CPU (99); 0 for none" },
	{ OPT_STACK_SIZE, "stack-size", "SIZE",
	  "the most that is copied of a user stack (128K; up to 500K)" },
	{ OPT_MIN_WAIT, "min-wait", "TIME", "keep only the stacks of waits this long" },
	{ OPT_STACK_ON, "stack-on", "EVENT",
	  "take stacks at syscall:NAME or at fault too; may be repeated" },
	{ OPT_LINES, "lines", NULL, "add source lines and inlined functions to the stacks" },
	{ OPT_NATIVE, "native", NULL,
	  "take only native frames, and none of Python, Java or JavaScript" },
	{ OPT_UNWINDER, "unwinder", "weft|libunwind",
	  "who unwinds them; libunwind is a slow second opinion" },
	{ OPT_CALLS, "calls", "BINARY:GLOB",
	  "trace the functions that match, in a program or a library;\n"
	  "may be repeated" },
	{ OPT_FAST_RETURNS, "fast-returns", NULL,
	  "see their returns through uretprobes; not for C++ or Go" },
	{ OPT_USDT, "usdt", "PROBES",
	  "record the static probes BINARY:PROVIDER:NAME[:TYPE,...]; may be\n"
	  "repeated. X__start and X__done make a span X, which counts as a call.\n"
	  "Each TYPE records an argument: str, str1000, int, hex; _ skips one" },
	{ OPT_GOROUTINES, "goroutines", "[=BINARY]",
	  "follow the waits of goroutines, in the target's program or this one" },
	{ OPT_NO_FOLLOW, "no-follow", NULL,
	  "trace no calls in children, and so spare other processes the traps" },
	{ 'b', "branches", NULL, "sample the processor's branch records (LBR), and stacks" },
	{ OPT_FLIGHT, "flight", "TIME",
	  "keep only the latest window, in memory (10s), and save it on\n"
	  "SIGUSR1, on a trigger, or at the end" },
	{ OPT_FLIGHT_MEMORY, "flight-memory", "SIZE", "the most memory for that (256M)" },
	{ OPT_TRIGGER, "trigger", "SPEC",
	  "'runq>5ms', 'blocked>100ms', 'syscall:fsync>50ms', 'io>20ms', 'request>50ms',\n"
	  "'call:FUNCTION>10ms', 'signal:SEGV', or 'throttled>20ms' and likewise\n"
	  "reclaim, kernel-lock, io-limit, dirty-pages and frozen; may be repeated" },
	{ OPT_AFTER, "after", "TIME", "how long to go on after a trigger (100ms)" },
	{ OPT_SNAPSHOTS, "snapshots", "N", "save N windows, as FILE.1 and so on" },
	{ OPT_EVERY, "every", "TIME", "save a window at these intervals, as FILE.TIME, and go on" },
	{ OPT_KEEP, "keep", "N|SIZE",
	  "go on, and remove the oldest FILE.TIME beyond so many, or beyond\n"
	  "a size such as 1G; may be given both ways" },
	{ OPT_ON_SAVE, "on-save", "COMMAND",
	  "run this without root, with each saved file, until it succeeds" },
	{ OPT_BUFFER, "buffer", "SIZE", "ring buffer for each CPU (8M; less on big machines)" },
	{ OPT_NO_ARGS, "no-args", NULL, "keep no command lines" },
	{ OPT_RAW, "raw", NULL, "leave the capture for 'weft seal' to finish" },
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
	if (!arch__has_syscall(arch__native(), text))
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
	case OPT_UNWINDER:
		return parse_unwinder(value, &opts->libunwind);
	case OPT_LINES:
		opts->lines = true;
		return 0;
	case OPT_NATIVE:
		opts->native = true;
		return 0;
	default:
		return -EINVAL;
	}
}

static int check_families(const struct record_opts *opts)
{
	if (record_opts__is_light(opts) &&
	    (opts->stacks.on_syscalls.count || opts->stacks.on_faults))
		return log_error(-EINVAL,
				 "--stack-on needs the syscalls or faults that --light leaves out");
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

static int parse_usdt_pattern(char *text, struct call_opts *opts)
{
	struct usdt_pattern pattern;
	const int err = usdt_pattern__parse(&pattern, text);

	if (err)
		return err;
	return vec__push(&opts->usdt, pattern);
}

static int check_calls(const struct record_opts *opts)
{
	const struct call_opts *calls = &opts->calls;

	if ((calls->fast_returns && !calls->patterns.count) ||
	    (calls->no_follow && !call_opts__sets_probes(calls)))
		return log_error(
			-EINVAL,
			"--fast-returns and --no-follow need --calls BINARY:GLOB; for the second, --usdt will do");
	if (calls->patterns.count && opts->branches)
		return log_error(-EINVAL,
				 "-b and --calls would each tell of the same calls. Choose one");
	if (calls->usdt.count && opts->branches)
		return log_error(-EINVAL,
				 "each sample of -b would cut the spans of --usdt. Choose one");
	if (calls->goroutines && opts->tids.count)
		return log_error(
			-EINVAL,
			"goroutines move between threads, so --goroutines needs -p and not -t");
	if (calls->goroutines && opts->branches)
		return log_error(-EINVAL, "-b and --goroutines do not go together. Choose one");
	if (calls->no_follow && (opts->cgroup || !record_opts__has_target(opts)))
		return log_error(-EINVAL, "--no-follow needs a command, -p or -t, and no --cgroup");
	return 0;
}

static int check_user_and_size(const struct record_opts *opts)
{
	if (opts->user && !opts->command && !opts->flight.on_save)
		return log_error(-EINVAL, "--user needs a command to run, or --on-save");
	if (opts->max_bytes && opts->flight.window_ns)
		return log_error(
			-EINVAL,
			"--max-size does not apply to a flight recorder. Use --flight-memory");
	return 0;
}

static int check_output(const struct record_opts *opts)
{
	if (!is_standard_stream(opts->path))
		return 0;
	if (opts->flight.window_ns)
		return log_error(
			-EINVAL,
			"a flight recorder may save more than one capture, and so not to the standard output. Give -o a file");
	return spool__check_output();
}

static int parse_option(void *ctx, int option, char *value)
{
	struct record_opts *opts = ctx;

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
	case OPT_CONTAINER:
	case OPT_UNIT:
	case OPT_INNER_PID:
	case OPT_LIGHT:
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
	case OPT_LABEL:
		return label_list__add_option(&opts->labels, value);
	case OPT_BUFFER:
		return parse_ring_size(value, &opts->ring_bytes);
	case OPT_CALLS:
		return parse_call_pattern(value, &opts->calls);
	case OPT_USDT:
		return parse_usdt_pattern(value, &opts->calls);
	case OPT_GOROUTINES:
		opts->calls.goroutines = opts->stacks.wanted = true;
		opts->calls.go_program = value;
		return 0;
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

static const struct command_line command_line = {
	.usage =
		"weft record [OPTION...] [-- COMMAND...]\n"
		"\n"
		"Records a command, running processes or a cgroup, each with its threads and descendants.",
	.lists = { target_options, options },
	.examples = "  sudo weft record -- make -j2\n"
		    "  sudo weft record --user --max-size 500M -- ./server\n"
		    "  sudo weft record -g -- python3 app.py\n"
		    "  sudo weft record --calls './server:handle_*' -- ./server\n"
		    "  sudo weft record --usdt 'postgres:postgresql:query__*:str' -p 1234\n"
		    "  sudo weft record -p \"$(pidof redis-server)\" -d 10s\n"
		    "  sudo weft record --cgroup system.slice/nginx.service\n"
		    "  sudo weft record -g -p 1234 --flight 10s --trigger 'syscall:fsync>50ms'\n"
		    "  sudo weft record --light -p 1234 --flight 30s --trigger 'blocked>100ms'\n"
		    "  sudo weft record -a -d 5s -e sched,irq\n",
	.help_column = 23,
	.takes_command = true,
	.take = parse_option,
};

static int parse_and_record(int argc, char **argv, struct record_opts *opts)
{
	struct debuginfod debuginfod;
	int status, err = command_line__parse(&command_line, opts, argc, argv);

	if (err)
		return command_line__status(err);
	if (target_options__finish(argv + optind, opts) || check_families(opts) ||
	    check_calls(opts) || check_user_and_size(opts) || flight_options__check(opts) ||
	    check_output(opts))
		return EXIT_USAGE;
	if (!record_opts__has_target(opts) && !opts->whole_machine) {
		log_info("nothing to record. Give a command after --, or -p, -t, --cgroup or -a");
		return EXIT_USAGE;
	}

	if (target__resolve_name(opts))
		return opts->command ? EXIT_RECORDER_FAILED : EXIT_FAILURE;

	opts->stacks.fetcher = debuginfod__init(&debuginfod, opts->stacks.lines);
	err = cmd__status(record(opts, &status));
	opts->stacks.fetcher = NULL;
	return opts->command ? status : err;
}

int cmd_record(int argc, char **argv)
{
	struct record_opts opts = target_options__defaults();
	const int status = parse_and_record(argc, argv, &opts);

	vec__free(&opts.labels);
	vec__free(&opts.calls.usdt);
	target_options__clear(&opts);
	return status;
}
