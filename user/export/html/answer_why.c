/* What weft why says, and its path as a strip. */
#include <errno.h>

#include "analysis/requests/route.h"
#include "export/html/timeline_json.h"
#include "text/cause_words.h"
#include "text/explanation_words.h"
#include "text/goroutine_trail.h"

#define CAUSES_MAX	    30
#define PATH_BUDGET	    (512 * KIB)
#define PATH_FIRST_GRAIN_NS 1000

struct tracing {
	const struct path_query *query;
	struct strips path;
	struct hashmap *tasks; /* or NULL */
};

/* The steps come latest first, so the strip is drawn as in a mirror, and then turned round. */
static int on_step(void *ctx, const struct path_step *at)
{
	struct tracing *tracing = ctx;
	const task_id_t task = at->who->label.id;
	const bool is_in_transit = at->leg && at->leg->cause != CAUSE_TASK;
	const struct piece piece = {
		.ns = step__ns(&at->step),
		.spans = 1,
		.state = is_in_transit ? STATE_SLEEP : at->step.state,
		.details = { [DETAIL_TASK] = TASK_IS_IDLE(task) ? TASK_NONE : task,
			     [DETAIL_CAUSE] = at->step.cause + 1U },
	};
	const int err = tracing->tasks ? hashmap__set_number(tracing->tasks, task, 1) : 0;

	if (err)
		return err;
	return strips__add(&tracing->path, tracing->path.rows.items,
			   tracing->query->to_ns - at->step.end_ns, &piece);
}

static void add_hot_functions(struct json *json, const struct cause *cause)
{
	json__begin_array(json__key(json, "hot"));
	for (size_t i = 0; i < HOT_FUNCTIONS && cause->hot[i].name; i++)
		page__add_name(json, cause->hot[i].name);
	json__end_array(json);
}

static void add_causes(struct answers *answers, const struct explanation *explanation)
{
	struct json *json = &answers->json;

	json__unsigned(json__key(json, "causeCount"), explanation->causes.count);
	json__begin_array(json__key(json, "causes"));
	for (size_t i = 0; i < MIN(explanation->causes.count, CAUSES_MAX); i++) {
		const struct cause *cause = explanation->causes.items[i];

		json__begin_object(json);
		json__unsigned(json__key(json, "ns"), cause->total_ns);
		json__unsigned(json__key(json, "task"), (task_id_t)cause->tasks.top);
		cause__describe(cause, explanation, &answers->scratch);
		cause__describe_waiter(cause, explanation, &answers->scratch);
		answers__add_scratch(answers, "text");
		json__unsigned(json__key(json, "stack"),
			       page_tables__path(&answers->tables, cause->own.path));
		json__unsigned(json__key(json, "waiterStack"),
			       page_tables__path(&answers->tables, cause->waiter.path));
		add_hot_functions(json, cause);
		json__end_object(json);
	}
	json__end_array(json);
}

static void add_explanation(struct answers *answers, const struct explanation *explanation,
			    struct strip *path)
{
	static const struct roster nobody;
	const struct timeline_writer writer = { answers, explanation->path.replay, &nobody };
	const struct path_query *query = &explanation->path.query;
	struct json *json = &answers->json;

	json__unsigned(json__key(json, "task"), query->subject);
	json__bool(json__key(json, "critical"), query->rule == PATH_CRITICAL);
	json__unsigned(json__key(json, "total"), explanation->total_ns);
	explanation__name_cause(explanation, &answers->scratch);
	answers__add_scratch(answers, "sentence");
	explanation__weigh_cause(explanation, &answers->scratch);
	answers__add_scratch(answers, "weight");
	explanation__advise(explanation, &answers->scratch);
	answers__add_scratch(answers, "advice");
	add_causes(answers, explanation);

	path->start_ns = query->to_ns - path->end_ns;
	json__begin_object(json__key(json, "path"));
	timeline_writer__add_strip(&writer, path);
	json__end_object(json);
}

static int explain(struct answers *answers, struct replay *replay, struct tracing *tracing)
{
	struct explanation explanation;
	int err = explanation__make_beside(&explanation, replay, tracing->query, on_step, tracing);

	if (!err && !explanation.causes.count)
		err = log_error(-ENODATA, "it has no time in this range");
	if (!err)
		err = strips__finish(&tracing->path);
	if (!err)
		err = strip__reverse(tracing->path.rows.items);
	if (!err)
		add_explanation(answers, &explanation, tracing->path.rows.items);
	explanation__clear(&explanation);
	return err;
}

static int print_goroutine(FILE *file, const void *trail)
{
	return print_trail(file, trail);
}

static int explain_goroutine(struct answers *answers, struct replay *replay, uint64_t goroutine)
{
	struct trail trail;
	int err = trail__follow(&trail, replay, goroutine);

	if (!err)
		err = answers__add_printed(answers, "text", print_goroutine, &trail);
	trail__clear(&trail);
	return err;
}

int answer_why(struct answers *answers, struct replay *replay, const struct question *question)
{
	struct path_query query;
	struct tracing tracing = { &query,
				   { PATH_BUDGET, .first_grain_ns = PATH_FIRST_GRAIN_NS },
				   question->ctx };
	leg_list_t legs = { 0 };
	int err;

	replay__want_commands(replay);
	if (question->goroutine)
		return explain_goroutine(answers, replay, question->goroutine);
	err = route__choose(replay, question->request, &query, &legs);
	if (!err)
		err = strips__add_row(&tracing.path, 0);
	if (!err)
		err = explain(answers, replay, &tracing);
	strips__clear(&tracing.path);
	vec__free(&legs);
	return err;
}
