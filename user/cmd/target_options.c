#include "cmd/target_options.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/strbuf.h"
#include "base/units.h"
#include "capture/event.h"
#include "cmd/cmd.h"
#include "query/labels.h"

#define STACK_BYTES_DEFAULT (128 * KIB)
#define HERTZ_DEFAULT	    99

#define LIGHT_DEFAULTS (FAMILY_SCHED | FAMILY_BLOCK)
#define LIGHT_EXCLUDES (FAMILY_TRAP | FAMILY_SYSCALL | FAMILY_NET)

const struct option_desc target_options[] = {
	{ 'p', "pid", "PID,...", "trace running processes" },
	{ 't', "tid", "TID,...", "trace single threads" },
	{ OPT_CGROUP, "cgroup", "PATH", "trace a cgroup (v2) and those below it" },
	{ OPT_CONTAINER, "container", "NAME", "trace a container, by its name or id, or a pod" },
	{ OPT_UNIT, "unit", "NAME", "trace a unit of systemd's" },
	{ OPT_INNER_PID, "ns-pid", "PID,...",
	  "only these of its processes, by the pids that they have there" },
	{ 'a', "all", NULL,
	  "trace the whole machine; beside a target, only its scheduling,\n"
	  "interrupts and lifecycle" },
	{ OPT_LIGHT, "light", NULL,
	  "a cheaper recording: waits with their syscalls, disks, samples\n"
	  "and the stacks of long waits, but no other syscall, fault or request" },
	{ 0 },
};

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
			return log_error(-EINVAL,
					 "-e: '%s' is not a family. Choose from " FAMILY_NAMES,
					 name);
		*families |= family;
	}
	return 0;
}

/* Spaces and newlines part them too, as pidof and pgrep print them. */
static int parse_ids(const char *option, char *list, id_list_t *ids)
{
	const size_t before = ids->count;

	for (const char *text; (text = strsep(&list, ", \n"));) {
		uint64_t id;

		if (!*text)
			continue;
		if (parse_number(text, INT32_MAX, &id) || !id)
			return log_error(-EINVAL, "%s: '%s' is not an id", option, text);
		if (vec__push(ids, (pid_t)id))
			return -ENOMEM;
	}
	return ids->count > before ? 0 : log_error(-EINVAL, "%s: no id was given", option);
}

static int parse_name(const char *name, bool is_unit, struct named_target *named)
{
	if (named->name)
		return log_error(
			-EINVAL,
			"give one --container or --unit. For several, use -a, or --cgroup with one that is above them all");
	if (!*name)
		return log_error(-EINVAL, "--%s: no name was given",
				 is_unit ? "unit" : "container");
	named->name = name;
	named->is_unit = is_unit;
	return 0;
}

int target_options__parse(int option, char *value, struct record_opts *opts)
{
	switch (option) {
	case 'p':
		return parse_ids("-p", value, &opts->pids);
	case 't':
		return parse_ids("-t", value, &opts->tids);
	case OPT_CGROUP:
		opts->cgroup = value;
		return 0;
	case OPT_CONTAINER:
	case OPT_UNIT:
		return parse_name(value, option == OPT_UNIT, &opts->named);
	case OPT_INNER_PID:
		return parse_ids("--ns-pid", value, &opts->named.inner_pids);
	case 'a':
		opts->whole_machine = true;
		return 0;
	case 'e':
		return parse_families(value, &opts->families);
	case OPT_LIGHT:
		opts->families |= FAMILY_LIGHT;
		opts->stacks.wanted = true;
		return 0;
	case 'g':
		opts->stacks.wanted = opts->stacks.at_every_wait = true;
		return 0;
	default:
		return -EINVAL;
	}
}

static bool is_number(const char *word)
{
	return word && *word && !word[strspn(word, "0123456789")];
}

/* As from -p $(pidof NAME). A command with such a name needs the -- before it. */
static int refuse_loose_ids(char *const *rest, const struct record_opts *opts)
{
	const id_list_t *ids = opts->pids.count ? &opts->pids : &opts->tids;
	const char option = opts->pids.count ? 'p' : 't';
	struct strbuf list = { 0 };

	if (!ids->count || !is_number(*rest) || !strcmp(rest[-1], "--"))
		return 0;
	vec__for_each(ids, id)
		strbuf__printf(&list, "%s%d", list.size ? "," : "", *id);
	for (; is_number(*rest); rest++)
		strbuf__printf(&list, ",%s", *rest);
	log_error(-EINVAL, "-%c takes its ids as one word. Type -%c %s, or -%c \"$(pidof NAME)\"",
		  option, option, strbuf__text(&list), option);
	strbuf__free(&list);
	return -EINVAL;
}

int target_options__finish(char *const *rest, struct record_opts *opts)
{
	if (*rest)
		opts->command = rest;
	if (!(opts->families & FAMILIES_ALL))
		opts->families |= record_opts__is_light(opts) ? LIGHT_DEFAULTS : FAMILIES_ALL;
	if (record_opts__is_light(opts) &&
	    (opts->families & LIGHT_EXCLUDES || !(opts->families & FAMILY_SCHED)))
		return log_error(-EINVAL,
				 "with --light, -e needs sched, and may add only irq and block");
	if (opts->named.name && opts->cgroup)
		return log_error(-EINVAL, "--cgroup, --container and --unit exclude each other");
	if (opts->named.inner_pids.count && !opts->named.name)
		return log_error(-EINVAL, "--ns-pid needs --container or --unit");
	/* It is their programs that see sockets. */
	if (opts->families & FAMILY_NET)
		opts->families |= FAMILY_SYSCALL;
	return refuse_loose_ids(rest, opts);
}

void target_options__clear(struct record_opts *opts)
{
	vec__free(&opts->pids);
	vec__free(&opts->tids);
	vec__free(&opts->named.inner_pids);
	free(opts->named.cgroup);
	vec__free(&opts->flight.triggers);
	vec__free(&opts->calls.patterns);
	vec__free(&opts->stacks.on_syscalls);
}
