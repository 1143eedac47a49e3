/* The options that say what to trace, for the commands that load the BPF programs. */
#ifndef WEFT_CMD_TARGET_OPTIONS_H
#define WEFT_CMD_TARGET_OPTIONS_H

#include <getopt.h>

#include "cmd/options.h"
#include "record/options.h"

#define OPT_CGROUP    768
#define OPT_LIGHT     769
#define OPT_CONTAINER 770
#define OPT_UNIT      771
#define OPT_INNER_PID 772

/* Each command has words of its own for -e and -g, which are parsed here too. */
extern const struct option_desc target_options[];

struct record_opts target_options__defaults(void);

/* Reports a bad value. */
int target_options__parse(int option, char *value, struct record_opts *opts);

/* Once all options are in. What is left of the arguments ends in NULL, and is the command. */
int target_options__finish(char *const *rest, struct record_opts *opts);

void target_options__clear(struct record_opts *opts);

#endif
