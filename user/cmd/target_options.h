/* The options that say what to trace, for the commands that load the BPF programs. */
#ifndef WEFT_CMD_TARGET_OPTIONS_H
#define WEFT_CMD_TARGET_OPTIONS_H

#include <getopt.h>

#include "record/options.h"

#define OPT_CGROUP 768

#define TARGET_LETTERS "p:t:ae:g"

/* clang-format off */
#define TARGET_OPTIONS \
	{ "pid", required_argument, NULL, 'p' }, \
	{ "tid", required_argument, NULL, 't' }, \
	{ "cgroup", required_argument, NULL, OPT_CGROUP }, \
	{ "all", no_argument, NULL, 'a' }, \
	{ "events", required_argument, NULL, 'e' }, \
	{ "stacks", no_argument, NULL, 'g' }
/* clang-format on */

#define TARGET_HELP                                                                               \
	"  -p, --pid PID,...    trace running processes\n"                                        \
	"  -t, --tid TID,...    trace single threads\n"                                           \
	"      --cgroup PATH    trace a cgroup (v2) and those below it\n"                         \
	"  -a, --all            trace the whole machine; beside a target, only its scheduling,\n" \
	"                       interrupts and lifecycle\n"

struct record_opts target_options__defaults(void);

/* Reports a bad value. Any other option is -EINVAL, which getopt has reported. */
int target_options__parse(int option, char *value, struct record_opts *opts);

/* Once all options are in. What is left of the arguments ends in NULL, and is the command. */
void target_options__finish(char *const *rest, struct record_opts *opts);

void target_options__clear(struct record_opts *opts);

#endif
