#include "text/change_words.h"

#include <stdio.h>

#define STACK_FRAMES 4

struct short_text format_mean(double ns)
{
	return format_duration(nearest_whole(ns));
}

struct short_text change__format(const struct change *change)
{
	return format_change(nearest_whole(change->sides[BEFORE].ns),
			     nearest_whole(change->sides[AFTER].ns));
}

struct short_text format_per(const struct comparison *comparison, enum change_kind kind)
{
	struct short_text per = { "" };

	if (comparison->opts.per != PER_CAPTURE && change_kind__is_total(kind))
		snprintf(per.text, sizeof(per.text), " per %s", per_names[comparison->opts.per]);
	return per;
}

/* The innermost of the program's own frames, and where the stack ends. */
static void add_stack(const struct change *change, const struct flame *flame, struct strbuf *text)
{
	const struct flame_node *nodes = flame->nodes.items;
	const uint32_t caller = nodes[change->place].parent;
	const char *shown[STACK_FRAMES];
	uint32_t place = caller;
	size_t count = 0;

	while (place && nodes[place].flags)
		place = nodes[place].parent;
	for (; place && count < STACK_FRAMES; place = nodes[place].parent)
		shown[count++] = nodes[place].name;
	while (count)
		strbuf__printf(text, "%s > ", shown[--count]);
	strbuf__printf(text, "%s%s", caller && nodes[caller].flags ? "... > " : "", change->name);
}

void change__add_name(const struct change *change, const struct comparison *comparison,
		      struct strbuf *text)
{
	if (change->kind == CHANGE_LATENCY)
		strbuf__printf(text, "%s of ", statistic_names[change->statistic]);
	if (change->kind == CHANGE_STACK)
		add_stack(change, &comparison->flame, text);
	else if (change->kind == CHANGE_ENDPOINT || change->kind == CHANGE_LATENCY)
		strbuf__printf(text, "%s, as %s", change->name, socket_role_names[change->role]);
	else if (change->comm)
		strbuf__printf(text, "%s: %s", change->comm, change->name);
	else
		strbuf__puts(text, change->name);
}

void change__add_growth(const struct change *change, struct strbuf *text)
{
	strbuf__puts(text, change__format(change).text);
	if (change->sides[BEFORE].ns > 0)
		strbuf__printf(text, " (%+.1f%%)",
			       100 * change__ns(change) / change->sides[BEFORE].ns);
}

void change__add_noise(const struct change *change, struct strbuf *text)
{
	if (change->noise_ns > 0)
		strbuf__printf(text, ", %s the noise of %s",
			       change__is_noise(change) ? "within" : "beyond",
			       format_mean(change->noise_ns).text);
}

void check__describe(const struct check *check, const struct gate *gate,
		     const struct comparison *comparison, struct strbuf *text)
{
	const struct change *change = &check->change;

	strbuf__printf(text, "%s ", change->name);
	change__add_growth(change, text);
	strbuf__printf(text, ", from %s to %s%s: %s the limit of %g%%",
		       format_mean(change->sides[BEFORE].ns).text,
		       format_mean(change->sides[AFTER].ns).text,
		       format_per(comparison, check->measure.kind).text,
		       check->outcome == OUTCOME_PASS ? "not over" : "over", gate->limit_percent);
	change__add_noise(change, text);
	if (change->noise_ns > 0)
		strbuf__puts(text, " for this measure alone");
	if (check->outcome == OUTCOME_UNDECIDED)
		strbuf__puts(text, ". Record more runs");
	else if (check->outcome == OUTCOME_PASS &&
		 gate__is_over(gate, change->sides[BEFORE].ns,
			       change->sides[AFTER].ns + change->noise_ns))
		strbuf__puts(text, ". Such noise can hide a growth over the limit");
}
