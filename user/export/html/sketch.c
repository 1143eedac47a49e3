#include "export/html/sketch.h"

#include <errno.h>

#include "base/util.h"

#define LOSSES_MAX	 10000 /* in a whole capture */
#define SAMPLES_SIZE_MAX (512 * KIB)

int sketch__add_thread(struct sketch *sketch, task_id_t task)
{
	struct lane *lane;

	if (hashmap__find(&sketch->lanes, task))
		return 0;
	lane = hashmap__add_zeroed(&sketch->lanes, task, sizeof(*lane));
	if (!lane)
		return -ENOMEM;
	lane->row = sketch->threads.rows.count;
	return strips__add_row(&sketch->threads, task);
}

int sketch__add_cpu(struct sketch *sketch, unsigned int cpu)
{
	if (hashmap__find(&sketch->row_of_cpu, cpu))
		return 0;
	if (strips__add_row(&sketch->cpus, cpu))
		return -ENOMEM;
	return hashmap__set_number(&sketch->row_of_cpu, cpu, (uint32_t)sketch->cpus.rows.count);
}

/*
 * A CPU's span goes on over a switch that leaves it in the same state. So its row takes the spans of
 * the tasks that run there, which come first, and then what is left of its own.
 */
static int add_to_cpu(struct sketch *sketch, unsigned int cpu, const struct span *span,
		      task_id_t task)
{
	const uint32_t row = hashmap__find_number(&sketch->row_of_cpu, cpu);
	struct piece piece;
	struct strip *strip;
	uint64_t start_ns;

	if (!row)
		return 0;
	strip = &sketch->cpus.rows.items[row - 1];
	start_ns = MAX(strip->end_ns, sketch->replay->from_ns);
	if (span->end_ns <= start_ns)
		return 0;
	piece = (struct piece){ .spans = 1, .state = span->state };
	if (span->start_ns > start_ns) {
		piece.ns = span->start_ns - start_ns;
		if (strips__add(&sketch->cpus, strip, start_ns, &piece))
			return -ENOMEM;
		start_ns = span->start_ns;
	}
	piece.ns = span->end_ns - start_ns;
	piece.details[DETAIL_TASK] = task;
	return strips__add(&sketch->cpus, strip, start_ns, &piece);
}

static int on_cpu_span(void *ctx, unsigned int cpu, const struct span *span)
{
	return add_to_cpu(ctx, cpu, span, TASK_NONE);
}

static int find_lane(struct sketch *sketch, const struct task *task, struct lane **lane)
{
	int err = 0;

	*lane = hashmap__find(&sketch->lanes, task->id);
	if (!*lane && sketch->takes_all_threads && task->scope != SCOPE_NON_TARGET) {
		err = sketch__add_thread(sketch, task->id);
		*lane = err ? NULL : hashmap__find(&sketch->lanes, task->id);
	}
	return err;
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	const bool runs = span->state <= STATE_RUNNING;
	struct sketch *sketch = ctx;
	struct piece piece;
	struct lane *lane;
	int err = find_lane(sketch, task, &lane);

	if (!err && runs)
		err = add_to_cpu(sketch, task->cpu, span, task->id);
	if (err || !lane)
		return err;
	if (runs)
		lane->on_cpu_ns += span->end_ns - span->start_ns;
	err = piece__of_span(&piece, task, span, &lane->left);
	if (err)
		return err;
	return strips__add(&sketch->threads, &sketch->threads.rows.items[lane->row], span->start_ns,
			   &piece);
}

static int on_mode_span(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct lane *lane;
	const int err = find_lane(ctx, task, &lane);

	if (lane)
		left_modes__note(&lane->left, span);
	return err;
}

static int add_loss(struct sketch *sketch, const struct event *event)
{
	const struct capture_info *info = sketch->replay->info;
	const struct lost_span span = {
		event->time, event->time + MIN(event->loss.span_ns, info->end_ns - event->time)
	};
	struct lost_span *last;

	if (!sketch->losses.count)
		return vec__push(&sketch->losses, span);
	last = &sketch->losses.items[sketch->losses.count - 1];
	if (span.start_ns > last->end_ns + (info->end_ns - info->start_ns) / LOSSES_MAX)
		return vec__push(&sketch->losses, span);
	last->end_ns = MAX(last->end_ns, span.end_ns);
	return 0;
}

static int add_sample(struct sketch *sketch, const struct event *event)
{
	struct lane *lane = hashmap__find(&sketch->lanes, event->task);
	size_t before;

	sketch->dropped_samples |= sketch->samples_size > SAMPLES_SIZE_MAX;
	if (!lane || sketch->dropped_samples)
		return 0;
	before = lane->samples.size;
	piece__write_number(event->time - MAX(lane->sample_ns, sketch->replay->info->start_ns),
			    &lane->samples);
	piece__write_number(event__stack(event).stack, &lane->samples);
	lane->sample_ns = event->time;
	sketch->samples_size += lane->samples.size - before;
	return lane->samples.err;
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	struct sketch *sketch = ctx;

	if (event->type == EV_LOSS)
		return add_loss(sketch, event);
	if (sketch->is_for_page && task &&
	    (event->type == EV_STACK || event->type == EV_RAW_STACK) &&
	    event__stack(event).reason == STACK_SAMPLE)
		return add_sample(sketch, event);
	return 0;
}

static int on_program_done(void *ctx, const struct task *task)
{
	const struct sketch *sketch = ctx;
	struct lane *lane = hashmap__find(&sketch->lanes, task->id);

	if (!lane || !sketch->is_for_page)
		return 0;
	return vec__push(&lane->formers, (struct former){ model__now(sketch->replay->model),
							  task_label__of(task) });
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct sketch *sketch = ctx;
	const struct lane *lane = hashmap__find(&sketch->lanes, task->id);

	return roster__add_task(&sketch->roster, task, model__now(sketch->replay->model),
				lane ? lane->on_cpu_ns : 0);
}

int sketch__draw(struct sketch *sketch, struct replay *replay)
{
	const struct model_observer observer = {
		.event = on_event,
		.task_span = on_task_span,
		.cpu_span = on_cpu_span,
		.mode_span = on_mode_span,
		.program_done = on_program_done,
		.task_done = on_task_done,
		.wants_holds = sketch->is_for_page,
	};
	int err;

	sketch->replay = replay;
	err = replay__run(replay, &observer, sketch);
	if (!err)
		err = strips__finish(&sketch->cpus);
	if (err)
		return err;
	return strips__finish(&sketch->threads);
}

static void lane__delete(void *value)
{
	struct lane *lane = value;

	strbuf__free(&lane->samples);
	vec__free(&lane->formers);
	free(lane);
}

void sketch__clear(struct sketch *sketch)
{
	strips__clear(&sketch->cpus);
	strips__clear(&sketch->threads);
	roster__clear(&sketch->roster);
	vec__free(&sketch->losses);
	hashmap__clear(&sketch->lanes, lane__delete);
	hashmap__clear(&sketch->row_of_cpu, NULL);
}

bool strip__is_known(const struct strip *strip)
{
	struct piece_reader reader = strip__reader(strip);
	struct piece piece;

	while (piece_reader__read(&reader, &piece)) {
		if (piece.spans > 1 || piece.state != STATE_UNKNOWN)
			return true;
	}
	return false;
}
