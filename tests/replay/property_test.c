/* What holds for every schedule, range and loss, and even for nonsense. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "harness/models.h"
#include "replay/schedule.h"

#define SEEDS 200

/* The holds of one wait for a CPU, so far. */
struct held_wait {
	uint64_t start_ns, until_ns, held_ns;
	bool wrong;
};

/* Checks that spans tile, and that each is true or unknown if there is a truth to compare with. */
struct audit {
	const struct capture_info *info;
	const struct schedule *truth;
	uint64_t from_ns, to_ns;
	uint64_t task_at[SCHEDULE_TASKS]; /* where its next span must start; 0 before its first */
	uint64_t cpu_at[SCHEDULE_CPUS];
	uint64_t task_ns, unknown_ns, cpu_unknown_ns;
	size_t wakers, entries, counted_modes, tasks_left;
	size_t issues, counted_requests, requests_left;
	struct held_wait waits[SCHEDULE_TASKS];
	uint64_t unheld_ns, subjectless_waits; /* what the model did not know */
};

static void compare(const uint8_t *truth, const struct span *span)
{
	for (uint64_t at = span->start_ns - AT(0); at < span->end_ns - AT(0); at++) {
		if (truth[at] == NOT_ALIVE)
			FAIL("a span outside its task's life at %" PRIu64, at);
		if (span->state != truth[at] && span->state != STATE_UNKNOWN)
			FAIL("%s at %" PRIu64 " is really %s", state__name(span->state), at,
			     state__name(truth[at]));
	}
}

static bool is_true_waker(const struct schedule *truth, task_id_t task, const struct span *span)
{
	vec__for_each(&truth->waits, wait) {
		if (wait->task == task && wait->end_ns == span->end_ns &&
		    !memcmp(&wait->waker, span->waker, sizeof(wait->waker)))
			return true;
	}
	return false;
}

static uint64_t unknown_part(const struct span *span)
{
	return span->state == STATE_UNKNOWN ? span->end_ns - span->start_ns : 0;
}

static uint64_t next_start(const struct audit *audit, const struct task *task)
{
	return audit->task_at[task->id] ?: MAX(task->first_ns, audit->from_ns);
}

static struct held_wait *wait_from(struct audit *audit, const struct task *task, uint64_t start_ns)
{
	struct held_wait *wait = &audit->waits[task->id];

	ASSERT_LT(task->id, SCHEDULE_TASKS);
	if (wait->start_ns != start_ns)
		*wait = (struct held_wait){ .start_ns = start_ns, .until_ns = start_ns };
	return wait;
}

/* All that the holder has had of the CPU in this wait. */
static uint64_t true_share(const struct schedule *truth, task_id_t waiter, const struct hold *hold,
			   uint64_t wait_ns)
{
	uint64_t ns = 0;

	for (uint64_t at = wait_ns - AT(0);
	     at < SCHEDULE_NS && truth->task_states[waiter][at] == STATE_RUNNABLE; at++)
		ns += truth->task_cpus[waiter][at] == hold->cpu &&
		      (truth->cpu_tasks[hold->cpu][at] == hold->holder.id || !hold->holder.id);
	return ns;
}

static void check_holds(struct audit *audit, const struct task *task, const struct span *span)
{
	const struct held_wait *wait = wait_from(audit, task, span->start_ns);

	if (span->state == STATE_RUNNABLE) {
		ASSERT_FALSE(wait->wrong);
		ASSERT_LE(wait->until_ns, span->end_ns);
		/* With a target alone, only a later switch tells who is on a CPU. */
		if (audit->info->whole_machine || span->end_ns < audit->to_ns)
			audit->unheld_ns += span->end_ns - span->start_ns - wait->held_ns;
	} else if (span->state != STATE_UNKNOWN) {
		ASSERT_EQ(0, wait->held_ns);
	}
}

static void check_subject(struct audit *audit, task_id_t task, const struct span *span)
{
	if ((span->state != STATE_SLEEP && span->state != STATE_BLOCKED) ||
	    span->start_ns == span->end_ns ||
	    span->subject.name == audit->truth->task_files[task][span->start_ns - AT(0)])
		return;
	ASSERT_EQ(0, span->subject.name);
	audit->subjectless_waits++;
}

static int on_disk_span(void *ctx, const struct disk_request *request, const struct disk_span *span)
{
	struct audit *audit = ctx;
	const struct true_request *truth;

	ASSERT_LE(audit->from_ns, span->start_ns);
	ASSERT_LE(span->start_ns, span->end_ns);
	ASSERT_LE(span->end_ns, audit->to_ns);
	audit->counted_requests += span->began;
	if (!audit->truth)
		return 0;
	truth = &audit->truth->requests.items[request->id];
	ASSERT_EQ(truth->issue.owner, request->owner);
	ASSERT_EQ(MAX(truth->issue_ns, audit->from_ns), span->start_ns);
	ASSERT_LE(span->end_ns, truth->done_ns);
	if (!span->cut_by_loss)
		ASSERT_EQ(span->done ? truth->done_ns : audit->to_ns, span->end_ns);
	return 0;
}

static void take_hold(void *ctx, const struct task *waiter, const struct hold *hold,
		      uint64_t wait_ns)
{
	const struct schedule *truth = ((struct audit *)ctx)->truth;
	struct held_wait *wait = wait_from(ctx, waiter, wait_ns);

	ASSERT_LE(wait->until_ns, hold->start_ns);
	ASSERT_LT(hold->start_ns, hold->end_ns);
	wait->until_ns = hold->end_ns;
	wait->held_ns += hold->end_ns - hold->start_ns;
	if (hold->summed) {
		wait->wrong |= truth && hold->end_ns - hold->start_ns >
						true_share(truth, waiter->id, hold, wait_ns);
		return;
	}
	for (uint64_t at = hold->start_ns - AT(0); truth && at < hold->end_ns - AT(0); at++)
		wait->wrong |= truth->task_cpus[waiter->id][at] != hold->cpu ||
			       truth->cpu_tasks[hold->cpu][at] != hold->holder.id;
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	struct audit *audit = ctx;

	span__for_each_hold(span, hold)
		take_hold(ctx, task, hold, span->start_ns);
	ASSERT_LT(task->id, SCHEDULE_TASKS);
	ASSERT_NE(SCOPE_NON_TARGET, task->scope);
	ASSERT_LT(span->state, STATE_IDLE);
	ASSERT_EQ(next_start(audit, task), span->start_ns);
	ASSERT_LE(span->start_ns + !span->waker, span->end_ns);
	audit->task_at[task->id] = span->end_ns;
	audit->task_ns += span->end_ns - span->start_ns;
	audit->unknown_ns += unknown_part(span);
	audit->wakers += !!span->waker;
	check_holds(audit, task, span);
	if (audit->truth) {
		check_subject(audit, task->id, span);
		compare(audit->truth->task_states[task->id], span);
		ASSERT_TRUE(!span->waker || is_true_waker(audit->truth, task->id, span));
	}
	return 0;
}

static int on_cpu_span(void *ctx, unsigned int cpu, const struct span *span)
{
	struct audit *audit = ctx;

	ASSERT_LT(cpu, SCHEDULE_CPUS);
	ASSERT_TRUE(span->state < STATE_RUNNABLE || span->state > STATE_STOPPED);
	ASSERT_EQ(audit->cpu_at[cpu] ?: audit->from_ns, span->start_ns);
	ASSERT_LT(span->start_ns, span->end_ns);
	audit->cpu_at[cpu] = span->end_ns;
	audit->cpu_unknown_ns += unknown_part(span);
	if (audit->truth)
		compare(audit->truth->cpu_states[cpu], span);
	return 0;
}

static int on_mode_span(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct audit *audit = ctx;

	(void)task;
	ASSERT_LE(audit->from_ns, span->start_ns);
	ASSERT_LE(span->start_ns, span->end_ns);
	ASSERT_LE(span->end_ns, audit->to_ns);
	audit->counted_modes += span->began;
	return 0;
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	struct audit *audit = ctx;

	ASSERT_LE(audit->from_ns, event->time);
	ASSERT_TRUE(!task || task->id == event->task);
	audit->issues += event->type == EV_BLOCK_ISSUE;
	for (enum mode_kind kind = 0; kind < MODE_KINDS; kind++)
		audit->entries += event->type == story__mode_entry(kind, 0).type;
	return 0;
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct audit *audit = ctx;
	const uint64_t last_ns = task->sched == SCHED_DEAD ? task->last_ns : audit->to_ns;

	if (task->scope == SCOPE_NON_TARGET)
		return 0;
	ASSERT_EQ(MAX(last_ns, audit->from_ns), next_start(audit, task));
	audit->task_at[task->id] = 0;
	return 0;
}

static void replay(struct audit *audit, const struct event *events, size_t count)
{
	static const struct model_observer observer = {
		.event = on_event,
		.task_span = on_task_span,
		.cpu_span = on_cpu_span,
		.mode_span = on_mode_span,
		.disk_span = on_disk_span,
		.wants_holds = true,
		.task_done = on_task_done,
	};
	const struct model_opts opts = { audit->info, audit->from_ns, audit->to_ns };
	struct model *model;

	audit->from_ns = audit->from_ns ?: audit->info->start_ns;
	audit->to_ns = audit->to_ns ?: audit->info->end_ns;
	ASSERT_EQ(0, model__new(&opts, &model));
	ASSERT_EQ(0, model__observe(model, &observer, audit));
	ASSERT_GE(model__apply(model, events, count), 0);
	audit->tasks_left = model__task_count(model);
	audit->requests_left = model__disk_request_count(model);
	ASSERT_EQ(0, model__finish(model));
	model__delete(model);
	for (unsigned int cpu = 0; cpu < SCHEDULE_CPUS; cpu++)
		ASSERT_EQ(audit->to_ns, audit->cpu_at[cpu]);
	for (task_id_t task = 0; task < SCHEDULE_TASKS; task++)
		ASSERT_EQ(0, audit->task_at[task]);
}

static uint64_t true_life_ns(const struct audit *audit)
{
	uint64_t sum = 0;

	for (task_id_t task = 0; task < SCHEDULE_TASKS; task++) {
		for (uint64_t at = audit->from_ns; at < audit->to_ns; at++)
			sum += audit->truth->task_states[task][at - AT(0)] != NOT_ALIVE;
	}
	return sum;
}

static void audit_schedule(struct audit *audit, const struct schedule_opts *opts)
{
	replay(audit, audit->truth->events.items, audit->truth->events.count);
	ASSERT_EQ(true_life_ns(audit), audit->task_ns);
	ASSERT_EQ(audit->entries, audit->counted_modes);
	ASSERT_EQ(audit->issues, audit->counted_requests);
	if (opts->lossy_classes)
		return;
	ASSERT_EQ(0, audit->unheld_ns);
	ASSERT_EQ(0, audit->subjectless_waits);
	ASSERT_EQ(0, audit->unknown_ns);
	ASSERT_TRUE(opts->target_only || !audit->cpu_unknown_ns);
}

static void pick_range(struct audit *audit, uint64_t *seed)
{
	audit->from_ns = AT(random_below(seed, SCHEDULE_NS - 1));
	audit->to_ns = audit->from_ns + 1 +
		       random_below(seed, AT(SCHEDULE_NS - 1) - audit->from_ns);
}

static void audit_schedules(struct schedule_opts opts)
{
	uint64_t task_ns = 0, unknown_ns = 0;

	for (opts.seed = 1; opts.seed <= SEEDS; opts.seed++) {
		struct schedule *schedule = schedule__new(&opts);
		struct audit whole = { &schedule->info, schedule }, part = whole;
		uint64_t seed = opts.seed;

		printf("seed %" PRIu64 "\n", seed);
		audit_schedule(&whole, &opts);
		ASSERT_EQ(0, whole.tasks_left);
		ASSERT_EQ(0, whole.requests_left);
		ASSERT_TRUE(opts.lossy_classes || whole.wakers == schedule->waits.count);
		task_ns += whole.task_ns;
		unknown_ns += whole.unknown_ns;

		pick_range(&part, &seed);
		audit_schedule(&part, &opts);
		schedule__delete(schedule);
	}
	/* To call everything unknown would be true as well. */
	EXPECT_LT(unknown_ns, task_ns / 2);
	EXPECT_EQ(!!opts.lossy_classes, !!unknown_ns);
}

TEST(machine_schedules_replay_exactly)
{
	audit_schedules((struct schedule_opts){ 0 });
}

TEST(target_schedules_replay_exactly)
{
	audit_schedules((struct schedule_opts){ .target_only = true });
}

TEST(sched_loss_leaves_only_truth_and_unknown)
{
	audit_schedules((struct schedule_opts){ .lossy_classes = 1 << LOSS_SCHED });
}

TEST(mode_loss_leaves_only_truth_and_unknown)
{
	audit_schedules((struct schedule_opts){ .lossy_classes = 1 << LOSS_MODE });
}

TEST(overlapping_losses_leave_only_truth_and_unknown)
{
	struct schedule_opts opts = { .lossy_classes = 1 << LOSS_SCHED | 1 << LOSS_MODE |
						       1 << LOSS_BLOCK };

	audit_schedules(opts);
	opts.target_only = true;
	audit_schedules(opts);
}

TEST(lifecycle_loss_leaks_no_task)
{
	struct schedule_opts opts = { .lossy_classes = (1 << LOSS_CLASSES) - 1 };
	/* The dump that follows a loss, with a task that has lived through it. */
	struct event dump = { AT(SCHEDULE_NS), .task = SCHEDULE_TASKS, .type = EV_TASK };
	const struct event later = { AT(2 * NSEC_PER_SEC) };

	for (opts.seed = 1; opts.seed <= SEEDS; opts.seed++) {
		struct schedule *schedule;
		struct audit audit;

		printf("seed %" PRIu64 "\n", opts.seed);
		opts.target_only = opts.seed % 2;
		schedule = schedule__new(&opts);
		schedule->info.end_ns = later.time;
		ASSERT_EQ(0, vec__push(&schedule->events, dump));
		ASSERT_EQ(0, vec__push(&schedule->events, dump));
		ASSERT_EQ(0, vec__push(&schedule->events, later));
		audit = (struct audit){ &schedule->info };
		replay(&audit, schedule->events.items, schedule->events.count);
		ASSERT_EQ(1, audit.tasks_left);
		schedule__delete(schedule);
	}
}

static task_id_t any_task(uint64_t *seed)
{
	if (random_below(seed, 5))
		return random_below(seed, 8);
	return TASK_IDLE(random_below(seed, SCHEDULE_CPUS + 1));
}

/* Mostly small values, which mean something, and now and then any. */
static void scramble(struct event *event, const struct event_field *field, uint64_t *seed)
{
	uint64_t value = random_below(seed, random_below(seed, 30) ? 7 : UINT64_MAX);

	if (field->kind == FIELD_TASK)
		value = any_task(seed);
	else if (field->kind == FIELD_FLAGS)
		value = random_below(seed, 256);
	else if (field->kind == FIELD_DURATION && random_below(seed, 20))
		value %= 50;
	memcpy((char *)event + field->offset, &value, field->size);
}

static struct event nonsense(uint64_t time, uint64_t *seed)
{
	static const char text[24] = "sixteen letters!\0/bin/ls";
	struct event event = { .time = time };
	const struct event_desc *desc;

	event.type = random_below(seed, EV_TYPES + 1);
	event.task = any_task(seed);
	event.cpu = random_below(seed, 20) ? random_below(seed, SCHEDULE_CPUS + 1) : CPU_NONE;
	event.text_size = random_below(seed, sizeof(text) + 1);
	event.text = event.text_size ? text + sizeof(text) - event.text_size : NULL;
	desc = event_desc__find(event.type);
	for (size_t i = 0; desc && i < desc->field_count; i++)
		scramble(&event, &desc->fields[i], seed);
	return event;
}

TEST(nonsense_breaks_neither_the_tiling_nor_a_checkpoint)
{
	for (uint64_t round = 1; round <= 10 * SEEDS; round++) {
		struct capture_info info = { .start_ns = AT(0), .cpus = SCHEDULE_CPUS };
		struct audit audit = { &info };
		uint64_t seed = round, time = AT(0);
		struct event events[500];

		printf("seed %" PRIu64 "\n", seed);
		for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
			time += random_below(&seed, 200) ? random_below(&seed, 8) - 3 :
							   NSEC_PER_SEC;
			events[i] = nonsense(time, &seed);
		}
		info.end_ns = MAX(time, AT(SCHEDULE_NS));
		info.families = round % 4 ? FAMILIES_ALL : random_below(&seed, 32);
		info.whole_machine = random_below(&seed, 2);
		if (!random_below(&seed, 3)) {
			audit.from_ns = AT(random_below(&seed, 100));
			audit.to_ns = AT(100 + random_below(&seed, info.end_ns - AT(100)));
		}
		replay(&audit, events, ARRAY_SIZE(events));

		/* As a reader would give them. Every type comes up, so every field is tried. */
		time = AT(0);
		for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
			event__confine(&events[i], time, info.end_ns);
			time = events[i].time;
		}
		models__expect_restorable(&info, events, ARRAY_SIZE(events),
					  random_below(&seed, ARRAY_SIZE(events)));
	}
}
