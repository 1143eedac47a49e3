/*
 * Only a mutex counts. A goroutine is idle in the very calls in which it waits for another's
 * answer on a channel, and a full channel is how a sound pipeline sets its pace.
 */
#include "analysis/findings/goroutine_locks.h"

#include <errno.h>
#include <stdio.h>

#include "analysis/findings/stalls.h"

/*
 * Goroutines are many, so their brief waits soon add up to any small share of the range. Those
 * count once there is one waiting at all times, on average.
 */
static bool matters(const struct wait_site *site, uint64_t range_ns)
{
	return site->parking.reason == PARK_MUTEX &&
	       (site->worst.to_ns - site->worst.from_ns >= 2 * STALL_MIN_NS ||
		site->total_ns >= MAX(range_ns, 2 * STALL_MIN_NS));
}

static int name_site(const struct stack_table *table, uint32_t path, char *name, size_t size)
{
	struct strbuf text = { 0 };
	const char *slash;
	int err;

	if (path)
		site__describe(table, path, &text);
	/* A package's path is long, and its last word says most. */
	slash = text.size < size ? NULL : strrchr(strbuf__text(&text), '/');
	snprintf(name, size, "%s", slash ? slash + 1 : strbuf__text(&text));
	err = text.err;
	strbuf__free(&text);
	return err;
}

static int add_finding(const struct stack_table *table, const struct wait_site *site,
		       struct finding_list *list)
{
	const struct goroutine_range *worst = &site->worst;
	struct finding finding = {
		.kind = FINDING_LOCK,
		.lost_ns = site->total_ns,
		/* Any goroutine may be answering a request. */
		.cost = site->total_ns * duty__weight(DUTY_ANSWERS),
		.count = site->count,
		.victim = site->process,
		.worst = { worst->from_ns, worst->to_ns, worst->to_ns - worst->from_ns,
			   site->worst_began_earlier },
		.place.operation.syscall = SYSCALL_NONE,
		.culprit_ns = site->total_ns,
		.goroutine = worst->goroutine,
	};

	if (name_site(table, site->parking.site, finding.site, sizeof(finding.site)))
		return -ENOMEM;
	return vec__push(&list->findings, finding);
}

int find_goroutine_locks(const struct wait_sites *sites, const struct hashmap *processes,
			 struct finding_list *list)
{
	const struct replay *replay = sites->replay;
	int err = 0;

	vec__for_each(&sites->all, site) {
		if (!err && matters(site, replay->to_ns - replay->from_ns) &&
		    hashmap__find(processes, site->process.id))
			err = add_finding(replay->stacks, site, list);
	}
	return err;
}
