#include "analysis/findings/delay.h"

#include <errno.h>
#include <stdio.h>

/* Those of a storm's losses that are closer are one incident. */
#define STORM_GAP_NS NSEC_PER_MSEC

struct culprit {
	const char *name;
	uint64_t ns;
};

void delay__delete(void *value)
{
	struct delay *delay = value;

	if (!delay)
		return;
	hashmap__clear(&delay->culprits, free);
	hashmap__clear(&delay->merged, NULL);
	free(delay);
}

int delay__blame(struct delay *delay, const char *name, uint64_t ns)
{
	struct culprit *culprit;

	culprit = name ? hashmap__obtain(&delay->culprits, (uintptr_t)name, sizeof(*culprit)) :
			 NULL;
	if (!culprit)
		return -ENOMEM;
	culprit->name = name;
	culprit->ns += ns;
	return 0;
}

struct incident *delay__add(struct delay *delay, enum finding_kind kind, uint64_t from_ns,
			    uint64_t to_ns, bool began)
{
	const bool is_storm = kind == FINDING_FAULTS || kind == FINDING_SOFTIRQS ||
			      kind == FINDING_IRQS;
	struct incident *latest = &delay->latest;

	if (!latest->lost_ns || !(is_storm || delay->in_bursts) ||
	    from_ns - latest->to_ns >= STORM_GAP_NS)
		*latest = (struct incident){ .from_ns = from_ns,
					     .began_earlier = !began && !is_storm };
	latest->to_ns = to_ns;
	latest->lost_ns += to_ns - from_ns;
	delay->finding.kind = kind;
	delay->finding.lost_ns += to_ns - from_ns;
	/* A storm's spans are pieces of what it counts. */
	if (!is_storm)
		delay->finding.count++;
	if (latest->lost_ns <= delay->finding.worst.lost_ns)
		return NULL;
	delay->finding.worst = *latest;
	return &delay->finding.worst;
}

void finding__set_victim(struct finding *finding, const struct task *task)
{
	finding->victim = task_label__of(task);
	snprintf(finding->title, sizeof(finding->title), "%s", task__title(task) ?: "");
}

int delay__merge(struct delay *sum, const struct delay *delay, const struct task *task,
		 enum duty duty)
{
	struct finding *all = &sum->finding;
	const struct finding *one = &delay->finding;
	const uint64_t worst_cost = one->worst.lost_ns * duty__weight(duty);
	int err = hashmap__set(&sum->merged, task->id, sum);

	all->one_name = !all->threads || (all->one_name && !strcmp(all->victim.comm, task->comm) &&
					  names_are_alike(all->title, task__title(task) ?: ""));
	if (worst_cost > sum->worst_cost) {
		sum->worst_cost = worst_cost;
		all->worst = one->worst;
		all->restraint = one->restraint;
		finding__set_victim(all, task);
	}
	all->kind = one->kind;
	all->threads = sum->merged.count;
	all->lost_ns += one->lost_ns;
	all->cost += one->lost_ns * duty__weight(duty);
	all->count += one->count;
	wait_votes__add(&sum->places, &delay->places);
	lock_evidence__add(&sum->evidence, &delay->evidence);
	hashmap__for_each(&delay->culprits, entry) {
		const struct culprit *culprit = entry->value;

		if (!err)
			err = delay__blame(sum, culprit->name, culprit->ns);
	}
	return err;
}

struct finding delay__finding(const struct delay *delay)
{
	struct finding finding = delay->finding;
	struct culprit top = { "" };

	hashmap__for_each(&delay->culprits, entry) {
		const struct culprit *culprit = entry->value;

		if ((COMPARE(culprit->ns, top.ns) ?: strcmp(top.name, culprit->name)) > 0)
			top = *culprit;
	}
	snprintf(finding.culprit.text, sizeof(finding.culprit.text), "%s", top.name);
	/* An interrupt's time includes those that were nested in it. */
	finding.culprit_ns = MIN(top.ns, finding.lost_ns);
	finding.place = wait_votes__majority(&delay->places, finding.lost_ns);
	return finding;
}
