/* One span of a thread, and the syscall that it lies in, however far they reach beyond a view. */
#include <errno.h>

#include "export/html/timeline_json.h"
#include "helpers/view/inquiry.h"

struct search {
	struct replay *replay;
	task_id_t task;
	uint64_t at_ns;
	uint64_t part_end_ns; /* what is open there is only cut, unless the capture ends */
	struct left_modes left;

	struct piece piece; /* of no length until it is found */
	uint64_t start_ns;
	bool has_ended;
	struct roster roster; /* has its waker */

	/* The syscall that is under way at that time. */
	struct mode call;
	struct left_modes call_left; /* its call_ns is 0 if there is none */
	bool call_has_ended;
};

static bool is_final(const struct search *search, uint64_t end_ns)
{
	return end_ns < search->part_end_ns || end_ns == search->replay->info->end_ns;
}

static bool is_over(const struct search *search)
{
	return search->has_ended && (search->call_has_ended || !search->piece.details[DETAIL_CALL]);
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	struct search *search = ctx;
	const struct task *waker;
	int err;

	if (task->id != search->task || search->has_ended || span->end_ns <= search->at_ns)
		return 0;
	search->has_ended = task->since_ns > search->at_ns || is_final(search, span->end_ns);
	if (task->since_ns <= search->at_ns) {
		err = piece__of_span(&search->piece, task, span, &search->left);
		search->start_ns = task->since_ns;
		search->piece.ns = span->end_ns - task->since_ns;
		search->piece.details[DETAIL_FLAGS] = 0;
		waker = span->waker ? model__task(search->replay->model, span->waker->task) : NULL;
		if (!err && waker)
			err = roster__add_task(&search->roster, waker, span->end_ns, 0);
		if (err)
			return err;
	}
	return is_over(search) ? -ECANCELED : 0;
}

static int on_mode_span(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct search *search = ctx;

	if (task->id != search->task)
		return 0;
	left_modes__note(&search->left, span);
	if (span->kind != MODE_SYSCALL || search->call_has_ended || span->end_ns <= search->at_ns)
		return 0;
	/* The span is cut to the range. The mode that the task has just left has its true start. */
	search->call_has_ended = task->modes[0].start_ns > search->at_ns ||
				 is_final(search, span->end_ns);
	if (task->modes[0].start_ns <= search->at_ns) {
		search->call = task->modes[0];
		search->call_left = search->left;
	}
	return is_over(search) ? -ECANCELED : 0;
}

static bool is_in_one_span(const struct index_part *part, task_id_t task)
{
	const struct index_lane *lane = index_part__find(part, task);
	struct piece_reader reader;
	struct piece piece;

	if (!lane)
		return false;
	reader = index_part__reader(part, lane);
	return piece_reader__read(&reader, &piece) && piece.spans == 1 &&
	       piece.details[DETAIL_FLAGS] & PIECE_CONTINUED &&
	       piece.ns == part->to_ns - part->from_ns;
}

/* The index spares a long sleep the parts that it sleeps through. */
static int follow(struct search *search, const struct index *index)
{
	static const struct model_observer observer = { .task_span = on_task_span,
							.mode_span = on_mode_span };
	const struct index_part *first = index__part_at(index, search->at_ns);
	const struct index_part *last = index->parts.items + index->parts.count - 1;
	int err = 0;

	for (const struct index_part *part = first; !err && part <= last; part++) {
		if (part > first && part < last && is_in_one_span(part, search->task))
			continue;
		search->part_end_ns = part->to_ns;
		err = replay__run_part(search->replay, MAX(part->from_ns, search->at_ns),
				       part < last ? part->to_ns : 0, &observer, search);
		if (!search->piece.ns)
			break;
	}
	return err == -ECANCELED ? 0 : err;
}

static void add_call(struct answers *answers, struct search *search)
{
	const struct left_modes *left = &search->call_left;

	if (!search->piece.details[DETAIL_CALL] || !left->call_ns)
		return;
	/* A syscall's file is known only once it has blocked. */
	piece__set_call(&search->piece, left->syscall, &left->subject);
	if (left->has_result)
		piece__set_result(&search->piece, left->result);
	if (search->call.entered)
		answers__add_time(answers, "callStart", search->call.start_ns);
	if (left->has_result)
		answers__add_time(answers, "callEnd", left->call_ns);
}

int answer_span(struct answers *answers, struct replay *replay, const struct question *question)
{
	const struct inquiry *inquiry = question->ctx;
	const struct id_list *tasks = &question->opts.filter.tasks;
	struct search search = { replay, .at_ns = replay->info->start_ns + inquiry->at };
	struct strip strip = { 0 };
	int err;

	if (tasks->ids.count != 1 || search.at_ns >= replay->info->end_ns)
		return log_error(-ERANGE, "a span needs one task, and a time within the capture");
	search.task = tasks->ids.items[0];
	err = replay__load_stacks(replay);
	if (!err)
		err = follow(&search, &inquiry->subject->index);
	if (!err && !search.piece.ns)
		err = log_error(-ESRCH, "the thread was not recorded at that time");
	if (!err) {
		add_call(answers, &search);
		strip.start_ns = search.start_ns;
		piece__write(&search.piece, &strip.context, &strip.text);
		timeline_writer__add_strip(
			&(struct timeline_writer){ answers, replay, &search.roster }, &strip);
	}
	roster__clear(&search.roster);
	strbuf__free(&strip.text);
	return err;
}
