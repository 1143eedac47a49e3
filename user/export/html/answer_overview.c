/* What is said of a capture or a range as a whole. */
#include "base/escape.h"
#include "export/html/answers.h"
#include "text/overview.h"

#define ERRNO_LAST 133

static void add_vocabulary(struct json *json, const struct replay *replay)
{
	json__begin_array(json__key(json, "states"));
	for (enum state state = 0; state < STATES; state++)
		json__string(json, state__name(state));
	json__end_array(json);

	json__begin_array(json__key(json, "kinds"));
	for (enum profile_kind kind = 0; profile_kind_names[kind]; kind++) {
		if (replay__offers_profile(replay, kind))
			json__string(json, profile_kind_names[kind]);
	}
	json__end_array(json);

	json__begin_array(json__key(json, "errors"));
	for (int number = 0; number <= ERRNO_LAST; number++)
		json__string(json, strerrorname_np(number) ?: "");
	json__end_array(json);
}

void answers__describe_capture(struct answers *answers, const struct replay *replay,
			       const struct open_capture *before)
{
	const struct capture_info *info = replay->info;
	struct json *json = &answers->json;

	json__begin_object(json__key(json, "capture"));
	page__add_name(json__key(json, "title"), info->target ?: replay->capture->path);
	escape__shell_path(&answers->scratch, replay->capture->path);
	answers__add_scratch(answers, "file");
	if (before)
		escape__shell_path(&answers->scratch, before->path);
	answers__add_scratch(answers, "before");
	task_filter__describe(&replay->opts->filter, &answers->scratch);
	answers__add_scratch(answers, "filter");
	answers__add_time(answers, "from", replay->from_ns);
	answers__add_time(answers, "to", replay->to_ns);
	answers__add_time(answers, "duration", info->end_ns);
	json__bool(json__key(json, "native"), !replay->opts->readable);
	json__bool(json__key(json, "hasStacks"), info->stacks);
	json__bool(json__key(json, "hasSockets"), info->families & FAMILY_NET);
	json__bool(json__key(json, "truncated"), replay->totals->truncated);
	add_vocabulary(json, replay);
	json__end_object(json);
}

static uint64_t time_awake(const struct thread_row *row)
{
	return state_times__total(&row->times) - row->times.ns[STATE_SLEEP] -
	       row->times.ns[STATE_UNKNOWN];
}

int answer_times(struct answers *answers, struct replay *replay,
		 const struct question *question UNUSED)
{
	const struct thread_row *busiest = NULL;
	struct thread_list list = { 0 };
	struct json *json = &answers->json;
	const int err = thread_list__collect(&list, replay);

	json__begin_array(json__key(json, "times"));
	for (enum state state = 0; state < STATES; state++) {
		uint64_t ns = 0;

		vec__for_each(&list.rows, row)
			ns += row->times.ns[state];
		json__unsigned(json, ns);
	}
	json__end_array(json);
	vec__for_each(&list.rows, row) {
		if (state_times__total(&row->times) &&
		    (!busiest || time_awake(row) > time_awake(busiest)))
			busiest = row;
	}
	json__unsigned(json__key(json, "busiest"), busiest ? busiest->label.id : TASK_NONE);
	thread_list__clear(&list);
	return err;
}

struct overview {
	const struct replay *replay;
	const struct summary *summary;
};

static int print_summary(FILE *file, const void *ctx)
{
	const struct overview *overview = ctx;

	return print_overview(file, overview->replay, overview->summary);
}

int answer_summary(struct answers *answers, struct replay *replay, const struct question *question)
{
	struct summary own, *summary = question->ctx ?: &own;
	const int err = summary__collect(summary, replay);

	if (err)
		return err;
	return answers__add_printed(answers, "text", print_summary,
				    &(struct overview){ replay, summary });
}
