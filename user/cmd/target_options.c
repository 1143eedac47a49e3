#include "cmd/target_options.h"

#include <errno.h>
#include <string.h>

#include "analysis/labels.h"
#include "base/log.h"
#include "base/units.h"
#include "cmd/cmd.h"

#define STACK_BYTES_DEFAULT (64 * KIB)
#define HERTZ_DEFAULT	    99

struct record_opts target_options__defaults(void)
{
	return (struct record_opts){
		.path = DEFAULT_CAPTURE,
		.stacks = { .hertz = HERTZ_DEFAULT, .bytes = STACK_BYTES_DEFAULT },
	};
}

static int parse_families(char *list, uint32_t *families)
{
	for (const char *name; (name = strsep(&list, ","));) {
		enum family family = 1;

		while (family & FAMILIES_ALL && strcmp(name, family__name(family)) != 0)
			family <<= 1;
		if (!(family & FAMILIES_ALL))
			return log_error(
				-EINVAL,
				"-e: '%s' is not a family. Choose from sched,irq,trap,syscall,block",
				name);
		*families |= family;
	}
	return 0;
}

/* Spaces and newlines part them too, as pidof and pgrep print them. */
static int parse_ids(char option, char *list, id_list_t *ids)
{
	const size_t before = ids->count;

	for (const char *text; (text = strsep(&list, ", \n"));) {
		uint64_t id;

		if (!*text)
			continue;
		if (parse_number(text, INT32_MAX, &id) || !id)
			return log_error(-EINVAL, "-%c: '%s' is not an id", option, text);
		if (vec__push(ids, (pid_t)id))
			return -ENOMEM;
	}
	return ids->count > before ? 0 : log_error(-EINVAL, "-%c: no id was given", option);
}

int target_options__parse(int option, char *value, struct record_opts *opts)
{
	switch (option) {
	case 'p':
		return parse_ids('p', value, &opts->pids);
	case 't':
		return parse_ids('t', value, &opts->tids);
	case OPT_CGROUP:
		opts->cgroup = value;
		return 0;
	case 'a':
		opts->whole_machine = true;
		return 0;
	case 'e':
		return parse_families(value, &opts->families);
	case 'g':
		opts->stacks.wanted = true;
		return 0;
	default:
		return -EINVAL;
	}
}

void target_options__finish(char *const *rest, struct record_opts *opts)
{
	if (*rest)
		opts->command = rest;
	if (!opts->families)
		opts->families = FAMILIES_ALL;
}

void target_options__clear(struct record_opts *opts)
{
	vec__free(&opts->pids);
	vec__free(&opts->tids);
	vec__free(&opts->flight.triggers);
	vec__free(&opts->calls.patterns);
	vec__free(&opts->stacks.on_syscalls);
}
