#include "analysis/profiles/profile.h"

#include <errno.h>

#include "analysis/profiles/call_stacks.h"
#include "analysis/profiles/notes.h"
#include "base/strbuf.h"
#include "query/labels.h"

struct weight {
	uint64_t count;
	uint64_t total_ns;
	uint64_t off_cpu_ns;
};

/* Of one task, or of all that have one name. The keys are a note's frame and a stack. */
struct tally {
	struct hashmap timed;
	struct hashmap samples;
	uint64_t on_cpu_ns;
	uint64_t samples_taken;

	/* Only of a task. */
	bool waited;		 /* its last span was a wait */
	struct noted_stack call; /* of the syscall or fault that it is in */
	/* Only of a name. */
	const char *comm;
};

struct collector {
	struct profile *profile;
	struct replay *replay;
	uint32_t notes[NOTES];
	struct hashmap tasks; /* tallies by serial */
	struct hashmap names; /* tallies by the address of the name */
	struct strbuf text;
	struct frame_list frames;
	struct interner rows; /* from what a row is about to its place, plus 1 */
	bool has_stacks;      /* of the kind that was asked for */
};

static uint64_t key_of(uint32_t note, uint32_t stack)
{
	return (uint64_t)note << 32 | stack;
}

static int add_weight(struct hashmap *weights, uint64_t key, struct weight more)
{
	struct weight *weight = hashmap__obtain(weights, key, sizeof(*weight));

	if (!weight)
		return -ENOMEM;
	weight->count += more.count;
	weight->total_ns += more.total_ns;
	weight->off_cpu_ns += more.off_cpu_ns;
	return 0;
}

static void tally__delete(void *value)
{
	struct tally *tally = value;

	hashmap__clear(&tally->timed, free);
	hashmap__clear(&tally->samples, free);
	free(tally);
}

static struct tally *tally_of(struct collector *collector, const struct task *task)
{
	return hashmap__obtain(&collector->tasks, task->id, sizeof(struct tally));
}

static int add_note(struct collector *collector, const char *text, uint32_t *frame)
{
	return stack_table__add_frame(collector->replay->stacks,
				      &(struct frame){ text, .flags = FRAME_NOTE }, frame);
}

static int note_waker(struct collector *collector, const struct waker *waker, uint32_t *frame)
{
	const struct replay *replay = collector->replay;
	const struct task *task = model__task(replay->model, waker->task);
	const enum mode_kind kind = context__mode_kind(waker->context);
	struct strbuf *text = &collector->text;
	struct short_text spare;

	text->size = 0;
	strbuf__puts(text, "[woken by ");
	if (waker->context != CONTEXT_TASK)
		strbuf__printf(text, "%s %s", mode_kind__name(kind),
			       number_label(replay->names, mode_kind__names(kind), waker->number,
					    &spare));
	else if (TASK_IS_IDLE(waker->task))
		strbuf__puts(text, IDLE_LABEL);
	else
		strbuf__puts(text, task && task->comm[0] ? task->comm : "an unknown task");
	strbuf__putc(text, ']');
	if (text->err)
		return text->err;
	return add_note(collector, strbuf__text(text), frame);
}

static int add_wait(struct collector *collector, struct tally *tally, const struct span *span)
{
	/* A sleeper that the capture found counts too, since its stack was taken. */
	const struct weight weight = {
		span->began || (span->stack && span->start_ns == collector->replay->info->start_ns),
		span->end_ns - span->start_ns,
		span->end_ns - span->start_ns,
	};
	uint32_t note;
	int err;

	if (collector->profile->kind != PROFILE_WAKERS)
		return add_weight(&tally->timed, key_of(0, span->stack), weight);
	if (!span->waker)
		return add_weight(&tally->timed, key_of(collector->notes[NOTE_NOT_WOKEN], 0),
				  weight);
	err = note_waker(collector, span->waker, &note);
	if (err)
		return err;
	return add_weight(&tally->timed, key_of(note, span->waker->stack), weight);
}

static int on_span(void *ctx, const struct task *task, const struct span *span)
{
	struct collector *collector = ctx;
	const enum profile_kind kind = collector->profile->kind;
	const uint64_t ns = span->end_ns - span->start_ns;
	struct tally *tally = tally_of(collector, task);
	bool follows_wait;

	if (!tally)
		return -ENOMEM;
	follows_wait = tally->waited;
	tally->waited = state__is_wait(span->state);
	if (tally->waited)
		return kind == PROFILE_ON_CPU ? 0 : add_wait(collector, tally, span);
	if (span->state == STATE_UNKNOWN) {
		if (kind == PROFILE_WALL)
			return add_weight(&tally->timed, key_of(collector->notes[NOTE_UNKNOWN], 0),
					  (struct weight){ 0, ns });
	} else if (span->state == STATE_RUNNABLE) {
		/* After a wakeup it is the rest of a wait that has been counted. */
		if (kind == PROFILE_WALL || kind == PROFILE_OFF_CPU)
			return add_weight(&tally->timed,
					  key_of(collector->notes[NOTE_RUNNABLE], span->stack),
					  (struct weight){ span->began && !follows_wait, ns, ns });
	} else if (kind == PROFILE_WALL || kind == PROFILE_ON_CPU) {
		tally->on_cpu_ns += ns;
	}
	return 0;
}

static enum stack_reason counted_reason(enum profile_kind kind)
{
	if (kind == PROFILE_SYSCALLS)
		return STACK_SYSCALL;
	return kind == PROFILE_FAULTS ? STACK_FAULT : STACK_SAMPLE;
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	struct collector *collector = ctx;
	struct tally *tally;
	struct ev_stack taken;

	if (!task || (event->type != EV_STACK && event->type != EV_RAW_STACK))
		return 0;
	taken = event__stack(event);
	if (taken.reason != counted_reason(collector->profile->kind))
		return 0;
	collector->has_stacks = true;
	tally = tally_of(collector, task);
	if (!tally)
		return -ENOMEM;
	if (taken.reason == STACK_SAMPLE) {
		tally->samples_taken++;
		return add_weight(&tally->samples, key_of(0, taken.stack), (struct weight){ 1 });
	}
	tally->call = (struct noted_stack){ event->time, taken.stack, taken.reason };
	return add_weight(&tally->timed, key_of(0, taken.stack), (struct weight){ 1 });
}

static int on_mode(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct collector *collector = ctx;
	struct tally *tally = hashmap__find(&collector->tasks, task->id);

	if (!tally || !span->began || span->start_ns != tally->call.time_ns ||
	    span->kind != (tally->call.reason == STACK_SYSCALL ? MODE_SYSCALL : MODE_TRAP))
		return 0;
	return add_weight(&tally->timed, key_of(0, tally->call.stack),
			  (struct weight){ 0, span->end_ns - span->start_ns });
}

static int add_weights(struct hashmap *sum, const struct hashmap *weights)
{
	hashmap__for_each(weights, entry) {
		if (add_weight(sum, entry->key, *(struct weight *)entry->value))
			return -ENOMEM;
	}
	return 0;
}

static int add_to_name(struct collector *collector, const struct task *task,
		       const struct tally *tally)
{
	const struct capture_info *info = collector->replay->info;
	const char *comm = NULL;
	struct tally *sum;
	int err;

	if (task_label__of(task).named) {
		comm = interner__string(&collector->profile->comms, task->comm);
		if (!comm)
			return -ENOMEM;
	}
	sum = hashmap__obtain(&collector->names, (uintptr_t)comm, sizeof(*sum));
	if (!sum)
		return -ENOMEM;
	sum->comm = comm;
	sum->on_cpu_ns += capture_info__weighs_by_period(info) ?
				  tally->samples_taken * info->sample_ns :
				  tally->on_cpu_ns;
	sum->samples_taken += tally->samples_taken;
	err = add_weights(&sum->timed, &tally->timed);
	if (err)
		return err;
	return add_weights(&sum->samples, &tally->samples);
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct collector *collector = ctx;
	struct tally *tally = hashmap__remove(&collector->tasks, task->id);
	int err = 0;

	if (replay__gives_row(collector->replay, task) && tally)
		err = add_to_name(collector, task, tally);
	if (tally)
		tally__delete(tally);
	return err;
}

/* The execve that is under way goes on in the next program. */
static int on_program_done(void *ctx, const struct task *task)
{
	struct tally *tally = tally_of(ctx, task);
	struct noted_stack call;

	if (!tally)
		return -ENOMEM;
	call = tally->call;
	tally = on_task_done(ctx, task) ? NULL : tally_of(ctx, task);
	if (!tally)
		return -ENOMEM;
	tally->call = call;
	return 0;
}

/* A waker's note comes before its stack, and any other after. */
static int make_path(struct collector *collector, uint32_t note, const struct stack *stack,
		     uint32_t *path)
{
	struct stack_table *table = collector->replay->stacks;
	const bool leads = collector->profile->kind == PROFILE_WAKERS;
	int err = 0;

	*path = stack ? stack->path : 0;
	if (leads) {
		err = stack_table__unfold(table, *path, &collector->frames);
		if (!err)
			err = stack_table__add_path(table, 0, note, path);
		vec__for_each(&collector->frames.numbers, frame) {
			if (!err)
				err = stack_table__add_path(table, *path, *frame, path);
		}
	}
	if (!err && stack && stack->ended == END_UNSEALED)
		err = stack_table__add_path(table, *path, collector->notes[NOTE_UNSEALED], path);
	if (!err && note && !leads)
		err = stack_table__add_path(table, *path, note, path);
	if (!err && !*path)
		err = stack_table__add_path(table, 0, collector->notes[NOTE_NO_STACK], path);
	return err;
}

static int merge_row(struct collector *collector, const struct profile_row *row)
{
	const uint64_t key[] = { (uintptr_t)row->comm, row->path, row->has_stack, row->ended };
	struct interned *entry = interner__obtain(&collector->rows, key, sizeof(key));
	struct profile *profile = collector->profile;

	if (!entry)
		return -ENOMEM;
	profile->total_ns += row->total_ns;
	if (!entry->number) {
		entry->number = (uint32_t)profile->rows.count + 1;
		return vec__push(&profile->rows, *row);
	}
	profile->rows.items[entry->number - 1].count += row->count;
	profile->rows.items[entry->number - 1].total_ns += row->total_ns;
	profile->rows.items[entry->number - 1].off_cpu_ns += row->off_cpu_ns;
	return 0;
}

static int add_row(struct collector *collector, const char *comm, uint64_t key,
		   struct weight weight)
{
	const struct stack *stack = stack_table__stack(collector->replay->stacks, (uint32_t)key);
	struct profile_row row = {
		.comm = comm,
		.has_stack = stack,
		.ended = stack ? stack->ended : END_UNSEALED,
		.count = weight.count,
		.total_ns = weight.total_ns,
		.off_cpu_ns = weight.off_cpu_ns,
	};
	int err;

	err = make_path(collector, (uint32_t)(key >> 32), stack, &row.path);
	if (err)
		return err;
	return merge_row(collector, &row);
}

/*
 * A sample stands for an equal share of the time that was measured, and not for the sampling
 * period, which only estimates it. The threads of a name share theirs, since a short-lived one gets
 * a sample only by chance. Each share is rounded as a running sum, so none of the time is lost.
 */
static int add_rows(struct collector *collector, const struct tally *tally,
		    const struct hashmap *weights)
{
	uint64_t *keys = hashmap__sorted_keys(weights);
	uint64_t samples = 0, given_ns = 0;
	int err = keys ? 0 : -ENOMEM;

	for (size_t i = 0; !err && i < weights->count; i++) {
		struct weight weight = *(struct weight *)hashmap__find(weights, keys[i]);

		if (weights == &tally->samples) {
			samples += weight.count;
			weight.total_ns = (uint64_t)((unsigned __int128)tally->on_cpu_ns * samples /
						     tally->samples_taken) -
					  given_ns;
			given_ns += weight.total_ns;
		}
		err = add_row(collector, tally->comm, keys[i], weight);
	}
	free(keys);
	return err;
}

static int add_name(struct collector *collector, const struct tally *tally)
{
	int err = add_rows(collector, tally, &tally->timed);

	if (!err)
		err = add_rows(collector, tally, &tally->samples);
	if (err || tally->samples_taken || !tally->on_cpu_ns)
		return err;
	return add_row(collector, tally->comm, key_of(collector->notes[NOTE_NO_SAMPLES], 0),
		       (struct weight){ 0, tally->on_cpu_ns });
}

static int compare_rows(const void *first, const void *second)
{
	const struct profile_row *a = first, *b = second;
	int order = COMPARE(b->total_ns, a->total_ns);

	order = order ?: COMPARE(b->count, a->count);
	order = order ?: strcmp(a->comm ?: "", b->comm ?: "");
	order = order ?: COMPARE(a->path, b->path);
	return order ?: COMPARE(a->ended, b->ended);
}

void profile__sort(struct profile *profile)
{
	vec__sort(&profile->rows, compare_rows);
}

static int compare_names(const void *first, const void *second)
{
	const struct tally *const *a = first, *const *b = second;

	return strcmp((*a)->comm ?: "", (*b)->comm ?: "");
}

/* In order, so that the paths which this adds have the same numbers in every run. */
static int make_rows(struct collector *collector)
{
	VEC(const struct tally *) names = { 0 };
	int err = 0;

	hashmap__for_each(&collector->names, entry) {
		if (!err)
			err = vec__push(&names, entry->value);
	}
	vec__sort(&names, compare_names);
	vec__for_each(&names, tally) {
		if (!err)
			err = add_name(collector, *tally);
	}
	vec__free(&names);
	profile__sort(collector->profile);
	return err;
}

static struct model_observer observer_for(enum profile_kind kind)
{
	const bool calls = kind == PROFILE_SYSCALLS || kind == PROFILE_FAULTS;

	return (struct model_observer){
		.event = kind == PROFILE_OFF_CPU || kind == PROFILE_WAKERS ? NULL : on_event,
		.task_span = calls ? NULL : on_span,
		.mode_span = calls ? on_mode : NULL,
		.program_done = on_program_done,
		.task_done = on_task_done,
	};
}

static int collect_calls(struct profile *profile, struct replay *replay)
{
	const int err = call_stacks__collect(profile, replay);

	profile__sort(profile);
	return err;
}

static int collect_stacks(struct profile *profile, struct replay *replay, enum profile_kind kind)
{
	const struct model_observer observer = observer_for(kind);
	struct collector collector = { profile, replay };
	int err = replay__load_stacks(replay);

	*profile = (struct profile){ .kind = kind, .table = replay->stacks };
	if (!err)
		err = notes__add(replay->stacks, collector.notes);
	if (!err)
		err = replay__run(replay, &observer, &collector);
	if (!err)
		err = make_rows(&collector);
	if (!err)
		warn_of_missing_stacks(replay, kind, collector.has_stacks);

	hashmap__clear(&collector.tasks, tally__delete);
	hashmap__clear(&collector.names, tally__delete);
	interner__clear(&collector.rows);
	vec__free(&collector.frames.numbers);
	strbuf__free(&collector.text);
	return err;
}

int profile__collect(struct profile *profile, struct replay *replay, enum profile_kind kind)
{
	return kind == PROFILE_CALLS ?
		       collect_calls(profile, replay) :
		       collect_stacks(profile, replay, profile_kind__at_hand(kind, replay->info));
}

void profile__clear(struct profile *profile)
{
	vec__free(&profile->rows);
	interner__clear(&profile->comms);
}

const char *profile_kind__unsampled(enum profile_kind kind, const struct capture_info *one,
				    const struct capture_info *other)
{
	const char *code = capture_info__unsampled(one);
	const bool has_samples = kind == PROFILE_WALL || kind == PROFILE_ON_CPU;
	const bool has_waits = kind == PROFILE_WALL || kind == PROFILE_OFF_CPU;

	if (has_samples && code && strcmp(code, capture_info__unsampled(other) ?: "") != 0)
		return code;
	if (has_waits && capture_info__tells_less_of_waits(one, other))
		return "waits";
	return NULL;
}
