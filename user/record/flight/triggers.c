#include "record/flight/triggers.h"

#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "arch/arch.h"
#include "base/log.h"
#include "base/units.h"
#include "query/cause_kind.h"
#include "query/labels.h"

static const struct {
	const char *word;
	const char *example;
	bool named;
	enum family needs;
} kinds[TRIGGER_KINDS] = {
	[TRIGGER_RUNQ] = { "runq", "runq>5ms", false, FAMILY_SCHED },
	[TRIGGER_BLOCKED] = { "blocked", "blocked>100ms", false, FAMILY_SCHED },
	[TRIGGER_SYSCALL] = { "syscall", "syscall:fsync>50ms", true, FAMILY_SYSCALL },
	[TRIGGER_IO] = { "io", "io>20ms", false, FAMILY_BLOCK },
	[TRIGGER_CALL] = { "call", "call:FUNCTION>10ms", true, 0 },
	[TRIGGER_SIGNAL] = { "signal", "signal:SEGV", true, 0 },
	[TRIGGER_THROTTLED] = { "throttled", "throttled>20ms", false, FAMILY_SCHED },
	[TRIGGER_RECLAIM] = { "reclaim", "reclaim>10ms", false, FAMILY_SCHED },
	[TRIGGER_KERNEL_LOCK] = { "kernel-lock", "kernel-lock>10ms", false, FAMILY_SCHED },
	[TRIGGER_IO_LIMIT] = { "io-limit", "io-limit>50ms", false, FAMILY_SCHED },
	[TRIGGER_DIRTY_PAGES] = { "dirty-pages", "dirty-pages>50ms", false, FAMILY_SCHED },
	[TRIGGER_FROZEN] = { "frozen", "frozen>1s", false, FAMILY_SCHED },
	[TRIGGER_REQUEST] = { "request", "request>50ms", false, FAMILY_NET },
};

static int signal_number(const char *name)
{
	uint64_t number;

	if (!parse_number(name, SIGNALS - 1, &number))
		return (int)number;
	name += strncasecmp(name, "SIG", 3) ? 0 : 3;
	for (int signal = 1; signal < SIGNALS; signal++) {
		if (sigabbrev_np(signal) && !strcasecmp(name, sigabbrev_np(signal)))
			return signal;
	}
	return 0;
}

/* Returns what is wrong with the text after the trigger's first word, or NULL. */
static const char *parse_rest(struct trigger *trigger, const char *rest)
{
	const bool timed = trigger->kind != TRIGGER_SIGNAL;
	/* The last one, since C++ names hold some. */
	const char *limit = timed ? strrchr(rest, '>') : rest + strlen(rest);

	if (!limit)
		return "it has no limit. A shell takes > for itself, so put it in quotes";
	if (timed && (parse_duration(limit + 1, &trigger->limit_ns) || !trigger->limit_ns))
		return "its limit is no duration";
	if (!kinds[trigger->kind].named)
		return limit == rest ? NULL : "it takes no name";
	if (*rest != ':' || limit <= rest + 1 || limit - rest > (ptrdiff_t)sizeof(trigger->name))
		return "it needs a name";

	snprintf(trigger->name, sizeof(trigger->name), "%.*s", (int)(limit - rest - 1), rest + 1);
	if (trigger->kind == TRIGGER_SYSCALL && !arch__has_syscall(arch__native(), trigger->name))
		return "there is no such syscall";
	if (trigger->kind == TRIGGER_SIGNAL && !signal_number(trigger->name))
		return "there is no such signal";
	return NULL;
}

static int refuse_kind(const char *text)
{
	struct strbuf examples = { 0 };

	for (enum trigger_kind kind = 0; kind < TRIGGER_KINDS; kind++) {
		if (kind)
			strbuf__puts(&examples, kind + 1 < TRIGGER_KINDS ? ", " : " and ");
		strbuf__printf(&examples, "'%s'", kinds[kind].example);
	}
	log_error(-EINVAL, "--trigger: '%s' is none of %s", text, strbuf__text(&examples));
	strbuf__free(&examples);
	return -EINVAL;
}

int triggers__add(struct flight_opts *opts, const char *text)
{
	const size_t length = strcspn(text, ":><=");
	struct trigger trigger = { .text = text };
	const char *fault;

	while (trigger.kind < TRIGGER_KINDS &&
	       (strlen(kinds[trigger.kind].word) != length ||
		memcmp(kinds[trigger.kind].word, text, length) != 0))
		trigger.kind++;
	if (trigger.kind == TRIGGER_KINDS)
		return refuse_kind(text);
	fault = parse_rest(&trigger, text + length);
	if (fault)
		return log_error(-EINVAL, "--trigger '%s': %s. For example: --trigger '%s'", text,
				 fault, kinds[trigger.kind].example);
	if (opts->triggers.count == TRIGGERS_MAX)
		return log_error(-EINVAL, "--trigger: there can be %d at most", TRIGGERS_MAX);
	return vec__push(&opts->triggers, trigger);
}

int triggers__check(const struct record_opts *opts)
{
	vec__for_each(&opts->flight.triggers, trigger) {
		const enum family needs = kinds[trigger->kind].needs;

		if (record_opts__is_light(opts) && trigger->kind == TRIGGER_SYSCALL)
			continue;
		if (record_opts__is_light(opts) && trigger->kind == TRIGGER_REQUEST)
			return log_error(
				-EINVAL,
				"--trigger '%s' needs the requests that --light leaves out",
				trigger->text);
		if (needs & ~opts->families)
			return log_error(-EINVAL,
					 "--trigger '%s' needs %s among the families of -e",
					 trigger->text, family__name(needs));
		if (trigger->kind == TRIGGER_CALL && !call_opts__sets_probes(&opts->calls))
			return log_error(
				-EINVAL,
				"--trigger '%s' needs the function traced. Add: --calls 'BINARY:%s', or --usdt for a span",
				trigger->text, trigger->name);
	}
	return 0;
}

static void mark_syscall(const char *name, uint8_t bit, struct trigger_config *config)
{
	config->any_syscall = true;
	for (enum syscall_abi abi = ABI_64; abi <= ABI_32; abi++) {
		for (size_t number = 0; number < SYSCALLS_MAX; number++) {
			if (arch__syscall_is(arch__native(), abi, number, name))
				config->syscall[abi][number] |= bit;
		}
	}
}

/* A trigger is named after a cause, which may stand for several restraints. */
static void mark_restraints(const char *word, uint8_t bit, struct trigger_config *config)
{
	for (enum restraint_kind kind = 0; kind < RESTRAINT_KINDS; kind++) {
		if (strcmp(word, cause_kind__name(cause_kind__of_restraint(kind))) != 0)
			continue;
		config->restraint[kind] |= bit;
		config->any_restraint = true;
	}
}

void triggers__configure(const struct flight_opts *opts, struct trigger_config *config)
{
	config->least_ns = UINT64_MAX / 2;
	for (size_t i = 0; i < opts->triggers.count; i++) {
		const struct trigger *trigger = &opts->triggers.items[i];
		const uint8_t bit = (uint8_t)(1 << i);

		config->limit_ns[i] = trigger->limit_ns;
		config->least_ns = MIN(config->least_ns, trigger->limit_ns ?: UINT64_MAX);
		config->runq |= trigger->kind == TRIGGER_RUNQ ? bit : 0;
		config->blocked |= trigger->kind == TRIGGER_BLOCKED ? bit : 0;
		config->io |= trigger->kind == TRIGGER_IO ? bit : 0;
		config->call |= trigger->kind == TRIGGER_CALL ? bit : 0;
		config->request |= trigger->kind == TRIGGER_REQUEST ? bit : 0;
		mark_restraints(kinds[trigger->kind].word, bit, config);
		if (trigger->kind == TRIGGER_SYSCALL)
			mark_syscall(trigger->name, bit, config);
		if (trigger->kind == TRIGGER_SIGNAL) {
			config->any_signal = true;
			config->signal[signal_number(trigger->name)] |= bit;
		}
	}
}

int triggers__add_names(const struct flight_opts *opts, struct names *names)
{
	int err = 0;

	for (size_t i = 0; !err && i < opts->triggers.count; i++)
		err = names__set(names, NAME_TRIGGER, i + 1, opts->triggers.items[i].text);
	return err;
}

uint8_t triggers__of_function(const struct flight_opts *opts, const char *function)
{
	uint8_t bits = 0;

	for (size_t i = 0; function && i < opts->triggers.count; i++) {
		const struct trigger *trigger = &opts->triggers.items[i];

		if (trigger->kind == TRIGGER_CALL && !fnmatch(trigger->name, function, 0))
			bits |= (uint8_t)(1 << i);
	}
	return bits;
}
