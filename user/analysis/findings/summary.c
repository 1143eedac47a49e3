#include "analysis/findings/summary.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "query/command_names.h"

#define IDLE_ONE_IN 100
#define GROUP_MIN   3
#define STEPS_MIN   5

struct group_list {
	VEC(struct thread_group) groups;
};

/* Sleep is the one state that a thread chooses. All others are work, or keep it from work. */
static uint64_t awake_ns(const struct state_times *times)
{
	return state_times__total(times) - times->ns[STATE_SLEEP];
}

/* An import may know of hundreds of threads that it never saw do anything. */
static uint64_t seen_awake_ns(const struct state_times *times)
{
	return awake_ns(times) - times->ns[STATE_UNKNOWN];
}

static struct thread_group group_of(const struct thread_row *row)
{
	struct thread_group group = { row->label, 1, row->times, row->sleeps, row->blocks };

	memcpy(group.title, row->title, TITLE_SIZE);
	return group;
}

static void group__add(struct thread_group *group, struct thread_group other)
{
	if (!group->count)
		group->label = other.label;
	group->count += other.count;
	for (enum state state = 0; state < STATES; state++)
		group->times.ns[state] += other.times.ns[state];
	wait_votes__add(&group->sleeps, &other.sleeps);
	wait_votes__add(&group->blocks, &other.blocks);
}

static void fold(struct folded_threads *folded, const struct thread_group *group)
{
	group__add(&folded->sum, *group);
	for (size_t i = 0; i < folded->name_count; i++) {
		if (!strcmp(folded->names[i], group->label.comm))
			return;
	}
	if (folded->name_count < SUMMARY_NAMES)
		memcpy(folded->names[folded->name_count++], group->label.comm, COMM_SIZE);
	else
		folded->more_names = true;
}

static int by_name(const void *left, const void *right)
{
	const struct thread_row *a = left, *b = right;

	return strcmp(a->label.comm, b->label.comm) ?: COMPARE(a->label.id, b->label.id);
}

static int by_time_awake(const void *left, const void *right)
{
	const struct thread_group *a = left, *b = right;
	int order = COMPARE(seen_awake_ns(&b->times), seen_awake_ns(&a->times));

	order = order ?: COMPARE(awake_ns(&b->times), awake_ns(&a->times));
	return order ?: COMPARE(a->label.id, b->label.id);
}

/* The compilers of a build matter as a kind. The threads of a server each have their own story. */
static bool is_short_lived(const struct thread_row *row, const struct replay *replay)
{
	return state_times__total(&row->times) < (replay->to_ns - replay->from_ns) / 2;
}

static int group_namesakes(struct group_list *list, const struct thread_row *rows, size_t count,
			   const struct replay *replay)
{
	struct thread_group together = { 0 };
	size_t short_lived = 0;

	for (size_t i = 0; i < count; i++)
		short_lived += is_short_lived(&rows[i], replay);
	for (size_t i = 0; i < count; i++) {
		if (short_lived >= GROUP_MIN && is_short_lived(&rows[i], replay))
			group__add(&together, group_of(&rows[i]));
		else if (vec__push(&list->groups, group_of(&rows[i])))
			return -ENOMEM;
	}
	return together.count ? vec__push(&list->groups, together) : 0;
}

static int group_threads(struct group_list *list, struct thread_list *threads,
			 const struct replay *replay)
{
	const struct thread_row *rows = threads->rows.items;
	int err = 0;

	vec__sort(&threads->rows, by_name);
	for (size_t first = 0, end = 0; !err && first < threads->rows.count; first = end) {
		while (end < threads->rows.count &&
		       !strcmp(rows[end].label.comm, rows[first].label.comm))
			end++;
		err = group_namesakes(list, rows + first, end - first, replay);
	}
	vec__sort(&list->groups, by_time_awake);
	return err;
}

/*
 * Idle is what hardly woke, both for its own life and beside the others: when all threads sleep,
 * their sleep is the story. Threads that the user chose are never idle.
 */
static bool is_idle(const struct thread_group *group, const struct summary *summary)
{
	const uint64_t awake = awake_ns(&group->times);

	return awake <= state_times__total(&group->times) / IDLE_ONE_IN &&
	       awake < awake_ns(&summary->all.times) / IDLE_ONE_IN;
}

/* Every child runs its parent's program for a moment, which is worth no line. */
static void drop_brief_formers(struct thread_list *threads, const struct summary *summary)
{
	const uint64_t least_ns = awake_ns(&summary->all.times) / IDLE_ONE_IN;
	size_t kept = 0;

	vec__for_each(&threads->rows, row) {
		if (!row->former || state_times__total(&row->times) >= least_ns)
			threads->rows.items[kept++] = *row;
	}
	threads->rows.count = kept;
}

/* A title that a process gave itself says more than its command line. */
static void name_by_command(char title[static TITLE_SIZE], const struct replay *replay,
			    const struct task_label *label, uint64_t time_ns)
{
	const char *name = command_names__of_thread(replay->commands, label, time_ns);

	if (name && (!*title || !strcmp(title, label->comm)))
		snprintf(title, TITLE_SIZE, "%s", name);
}

static struct finding with_names(struct finding finding, const struct replay *replay)
{
	struct task_label ender = { finding.worst.ender_id };

	/* "cc1 x57" stands for all of them. */
	if (finding.threads == 1 || !finding.one_name)
		name_by_command(finding.title, replay, &finding.victim, finding.worst.to_ns);
	memcpy(ender.comm, finding.worst.ender, COMM_SIZE - 1);
	name_by_command(finding.worst.ender, replay, &ender, finding.worst.to_ns);
	return finding;
}

static int run_pass(struct summary *summary, struct thread_list *threads, struct replay *replay)
{
	struct finding_list list = { 0 };
	struct finder *finder;
	int err = finder__new(replay, &finder);

	if (!err) {
		const struct watcher watcher = finder__watcher(finder);

		err = thread_list__collect_beside(threads, replay, &watcher);
		if (!err)
			err = finder__conclude(finder, &list);
	}
	*summary = (struct summary){ .finding_count = list.findings.count,
				     .sleepers = list.sleepers,
				     .has_requests = list.has_requests };
	for (size_t i = 0; i < MIN(list.findings.count, SUMMARY_FINDINGS); i++)
		summary->findings[i] = with_names(list.findings.items[i], replay);
	vec__free(&list.findings);
	finder__delete(finder);
	return err;
}

static bool lists_container(const struct summary *summary, const struct names *names,
			    const char *name)
{
	struct short_text spare;

	for (size_t i = 0; i < summary->container_count; i++) {
		if (!strcmp(name, container_label(names, summary->containers[i], &spare)))
			return true;
	}
	return false;
}

static void list_containers(struct summary *summary, struct thread_list *threads,
			    const struct names *names)
{
	thread_list__sort_by_cpu_time(threads);
	vec__for_each(&threads->rows, row) {
		struct short_text spare;
		const char *name = container_label(names, row->cgroup, &spare);

		if (!name || lists_container(summary, names, name))
			continue;
		if (summary->container_count++ == SUMMARY_NAMES)
			return;
		summary->containers[summary->container_count - 1] = row->cgroup;
	}
}

int summary__collect(struct summary *summary, struct replay *replay)
{
	struct thread_list threads = { .by_program = true };
	struct group_list list = { 0 };
	size_t formers = 0;
	int err;

	replay__want_commands(replay);
	err = run_pass(summary, &threads, replay);
	vec__for_each(&threads.rows, row) {
		summary->waited_for_disk |= row->waited_for_disk;
		group__add(&summary->all, group_of(row));
		formers += row->former;
	}
	list_containers(summary, &threads, replay->names);
	summary->fired = threads.fired;
	summary->crashes = threads.crashes;
	summary->has_steps = formers >= STEPS_MIN;
	summary->all.count -= MIN(formers, summary->all.count - 1);
	if (!replay->filtered)
		drop_brief_formers(&threads, summary);
	if (!err)
		err = group_threads(&list, &threads, replay);
	vec__for_each(&list.groups, group) {
		if (group->count == 1)
			name_by_command(group->title, replay, &group->label, LAST_PROGRAM);
		if (!replay->filtered && is_idle(group, summary))
			fold(&summary->idle, group);
		else if (summary->line_count < SUMMARY_LINES)
			summary->lines[summary->line_count++] = *group;
		else
			fold(&summary->lesser, group);
	}
	vec__free(&list.groups);
	thread_list__clear(&threads);
	return err;
}
