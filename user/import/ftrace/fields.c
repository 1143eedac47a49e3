#include "import/ftrace/fields.h"

#include <ctype.h>
#include <limits.h>

#include "base/util.h"

/* Twice the kernel's, for those who have patched that. */
#define NAME_SIZE_MAX (2 * (size_t)COMM_SIZE)
#define SKIPPED_MAX   128

enum syntax {
	SYNTAX_NUMBER, /* decimal, or hex after 0x */
	SYNTAX_HEX,
	SYNTAX_DEVICE, /* MAJOR,MINOR or a number */
	SYNTAX_WORD,
	SYNTAX_STATE,	     /* a word or a number */
	SYNTAX_PLUGIN_STATE, /* see take_plugin_state() */

	/* These may hold anything, so only what follows tells where they end. */
	SYNTAX_NAME,
	SYNTAX_PATH,
	SYNTAX_SKIPPED,
};

#define NO_ROLE ROLES

/* What a letter after % stands for in a form. */
static const struct conversion {
	enum syntax syntax;
	enum field_role role;
} conversions[SCHAR_MAX] = {
	['n'] = { SYNTAX_NAME, ROLE_NAME },
	['p'] = { SYNTAX_PATH, ROLE_NAME },
	['t'] = { SYNTAX_NUMBER, ROLE_TID },
	['N'] = { SYNTAX_NAME, ROLE_NEXT_NAME },
	['T'] = { SYNTAX_NUMBER, ROLE_NEXT_TID },
	['s'] = { SYNTAX_STATE, ROLE_STATE },
	['S'] = { SYNTAX_PLUGIN_STATE, ROLE_STATE },
	['c'] = { SYNTAX_NUMBER, ROLE_CPU },
	['f'] = { SYNTAX_NUMBER, ROLE_FROM_CPU },
	['d'] = { SYNTAX_NUMBER, ROLE_NUMBER },
	['x'] = { SYNTAX_HEX, ROLE_NUMBER },
	['D'] = { SYNTAX_DEVICE, ROLE_DEVICE },
	['a'] = { SYNTAX_NUMBER, ROLE_SECTOR },
	['l'] = { SYNTAX_NUMBER, ROLE_SECTORS },
	['o'] = { SYNTAX_WORD, ROLE_OPERATION },
	['u'] = { SYNTAX_NUMBER, ROLE_SUCCESS },
	['e'] = { SYNTAX_NUMBER, ROLE_ERROR },
	['_'] = { SYNTAX_NUMBER, NO_ROLE },
	['-'] = { SYNTAX_NAME, NO_ROLE },
	['*'] = { SYNTAX_SKIPPED, NO_ROLE },
};

/*
 * A form is for the tracepoints whose names begin so, and the first that fits is taken. More may
 * follow it in the line, since vendors add fields. The kernel's own comes first, then that of
 * trace-cmd's plugin, then that of trace-cmd report -R.
 */
static const struct {
	const char *tracepoints, *form;
} forms[] = {
	{ "sched_switch",
	  "prev_comm=%n prev_pid=%t prev_prio=%_ prev_state=%s %*next_comm=%N next_pid=%T next_prio=" },
	{ "sched_switch", "%n:%t [%_] %S ==> %N:%T [" },
	{ "sched_wak", "comm=%n pid=%t prio=%_ success=%u target_cpu=%c" },
	{ "sched_wak", "comm=%n pid=%t prio=%_ %*target_cpu=%c" },
	{ "sched_wak", "%n:%t [%_] success=%u CPU:%c" },
	{ "sched_wak", "%n:%t [%_]%* CPU:%c" },
	{ "sched_migrate_task", "comm=%n pid=%t prio=%_ %*orig_cpu=%f dest_cpu=%c" },
	{ "task_newtask", "pid=%t comm=%n clone_flags=%x oom_score_adj=" },
	{ "sched_process_fork", "comm=%- pid=%_ child_comm=%n child_pid=%t" },
	{ "sched_process_fork", "parent_comm=%- parent_pid=%_ child_comm=%n child_pid=%t" },
	{ "sched_process_exec", "filename=%p pid=%T old_pid=%t" },
	{ "task_rename", "pid=%t oldcomm=%- newcomm=%n oom_score_adj=" },
	{ "sched_process_exit", "comm=%n pid=%t prio=" },
	{ "irq_handler_entry", "irq=%d name=%p" },
	{ "irq_handler_exit", "irq=%d ret=" },
	{ "softirq_", "vec=%d" },
	{ "vector_", "vector=%d" },
	{ "ipi_", "" },
	{ "hrtimer_", "" },
	{ "sys_enter", "NR %d (" },
	{ "sys_enter", "id=%d args=" },
	{ "sys_exit", "NR %_ = %d" },
	{ "sys_exit", "id=%_ ret=%d" },
	{ "block_rq_complete", "%D %o (%*) %a + %l %*[%e]" },
	{ "block_rq_complete", "dev=%D sector=%a nr_sector=%l error%*=%e %*rwbs=%o" },
	{ "block_getrq", "%D %o %a + %l " },
	{ "block_rq_i", "%D %o %_ (%*) %a + %l " },
	{ "block_", "dev=%D sector=%a nr_sector=%l %*rwbs=%o" },
};

static bool take_number(struct slice *text, int64_t *number)
{
	const bool is_negative = slice__take(text, "-");
	uint64_t size;

	if (!(slice__take(text, "0x") ? slice__take_hex : slice__take_decimal)(text, &size))
		return false;
	*number = (int64_t)(is_negative ? -size : size);
	return true;
}

static bool take_hex(struct slice *text, int64_t *number)
{
	uint64_t bits;

	slice__take(text, "0x");
	if (!slice__take_hex(text, &bits))
		return false;
	*number = (int64_t)bits;
	return true;
}

static bool take_device(struct slice *text, int64_t *device)
{
	uint64_t minor;

	if (!take_number(text, device))
		return false;
	if (!slice__take(text, ","))
		return true;
	if (!slice__take_decimal(text, &minor))
		return false;
	*device = (int64_t)DEVICE_ID((uint64_t)*device, minor);
	return true;
}

static bool take_word(struct slice *text, struct slice *word)
{
	*word = slice__take_word(text);
	return !slice__is_empty(*word);
}

/*
 * The plugin has its own letters, whatever the kernel. The bit that it prints as one of these is for
 * a dead task before Linux 4.14, and for a parked one since.
 */
static bool take_plugin_state(struct slice *text, struct slice *word)
{
	if (!take_word(text, word))
		return false;
	if (slice__equals(*word, "x") || slice__equals(*word, "P"))
		*word = slice__of("?");
	return true;
}

static bool take_value(struct slice *text, enum syntax syntax, struct field_value *value)
{
	switch (syntax) {
	case SYNTAX_HEX:
		return take_hex(text, &value->number);
	case SYNTAX_DEVICE:
		return take_device(text, &value->number);
	case SYNTAX_WORD:
		return take_word(text, &value->text);
	case SYNTAX_STATE:
		return take_number(text, &value->number) || take_word(text, &value->text);
	case SYNTAX_PLUGIN_STATE:
		return take_plugin_state(text, &value->text);
	default:
		return take_number(text, &value->number);
	}
}

static enum fields_match match(const char *form, struct slice text, struct field_value *fields);

/*
 * The longest name that fits is the true one, since a name may hold what looks like the fields after
 * it. What is skipped is as short as can be.
 */
/* NOLINTNEXTLINE(misc-no-recursion): once for each such field of a form */
static enum fields_match match_text(const char *form, struct slice text, struct conversion how,
				    struct field_value *fields)
{
	const size_t limit = how.syntax == SYNTAX_NAME ? NAME_SIZE_MAX :
			     how.syntax == SYNTAX_PATH ? PATH_MAX :
							 SKIPPED_MAX;
	const size_t longest = MIN(slice__size(text), limit);

	for (size_t i = 0; i <= longest; i++) {
		const char *end = text.start + (how.syntax == SYNTAX_SKIPPED ? i : longest - i);
		const enum fields_match found = match(form, (struct slice){ end, text.end },
						      fields);

		if (!found)
			continue;
		if (how.role != NO_ROLE)
			fields[how.role] = (struct field_value){ true, 0, { text.start, end } };
		return end == text.end ? FIELDS_READ_TO_THE_END : found;
	}
	return FIELDS_UNREADABLE;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static enum fields_match match(const char *form, struct slice text, struct field_value *fields)
{
	for (; *form; form++) {
		struct field_value value = { true };
		struct conversion how;

		if (*form != '%') {
			if (slice__is_empty(text) || *text.start++ != *form)
				return FIELDS_UNREADABLE;
			continue;
		}
		how = conversions[(unsigned char)*++form];
		if (how.syntax >= SYNTAX_NAME)
			return match_text(form + 1, text, how, fields);
		if (!take_value(&text, how.syntax, &value))
			return FIELDS_UNREADABLE;
		if (how.role != NO_ROLE)
			fields[how.role] = value;
		if (!form[1] && slice__is_empty(text))
			return FIELDS_READ_TO_THE_END;
		if (!form[1] && !isspace((unsigned char)*text.start))
			return FIELDS_UNREADABLE;
	}
	return FIELDS_READ;
}

enum fields_match ftrace_fields__parse(const struct tracepoint *tracepoint, struct slice text,
				       struct field_value fields[static ROLES])
{
	const struct slice name = slice__of(tracepoint->name);
	enum fields_match found = FIELDS_UNREADABLE;

	for (size_t i = 0; !found && i < ARRAY_SIZE(forms); i++) {
		if (!slice__starts_with(name, forms[i].tracepoints))
			continue;
		memset(fields, 0, ROLES * sizeof(*fields));
		found = match(forms[i].form, text, fields);
	}
	return found;
}
