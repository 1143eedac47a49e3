#include "helpers/view/inquiry.h"

#include <errno.h>

#include "base/units.h"

#define ROWS_MAX      1000
#define WIDTH_DEFAULT 1000
#define WIDTH_MAX     16384

/* A question about more is not worth holding up a zoom for. */
#define QUICK_EVENTS_MAX 8000000

enum route_flag {
	ROUTE_OWN = 1 << 0,	 /* its answerer takes the inquiry */
	ROUTE_OF_INDEX = 1 << 1, /* so it is quick, and changes while that is read */
};

struct route {
	const char *name;
	answerer *answer;
	unsigned int flags;
};

static const struct route routes[] = {
	{ "roll", answer_roll, ROUTE_OWN | ROUTE_OF_INDEX },
	{ "timeline", answer_timeline, ROUTE_OWN | ROUTE_OF_INDEX },
	{ "span", answer_span, ROUTE_OWN | ROUTE_OF_INDEX },
	{ "names", answer_process_names },
	{ "why", answer_why },
	{ "times", answer_times },
	{ "summary", answer_summary },
	{ "table", answer_table },
	{ "profile", answer_profile },
	{ "comparison", answer_comparison },
	{ "compared-profile", answer_compared_profile },
};

bool inquiry__begin(struct inquiry *inquiry, const struct subject *subject, const char *route)
{
	*inquiry = (struct inquiry){
		subject,
		.question = { .opts.readable = !subject->native,
			      .table = "",
			      .order.limit = ROWS_MAX,
			      .before = subject->before.reader ? &subject->before : NULL },
		.width = WIDTH_DEFAULT,
	};
	for (size_t i = 0; i < ARRAY_SIZE(routes); i++) {
		if (!strcmp(routes[i].name, route))
			inquiry->route = &routes[i];
	}
	if (inquiry->route && inquiry->route->flags & ROUTE_OWN)
		inquiry->question.ctx = inquiry;
	strbuf__add(&inquiry->key, route, strlen(route) + 1);
	return inquiry->route;
}

static const char *take_number(const char *value, uint64_t most, uint64_t *number)
{
	return parse_number(value, most, number) ? "is not a whole number within its limit" : NULL;
}

static const char *take_time(const char *value, struct time_arg *time)
{
	time->text = "as given";
	return take_number(value, INT64_MAX, &time->ns);
}

static const char *take_ids(const char *value, struct id_list *list)
{
	return id_list__parse(list, &value) ? "is not a list of ids" : NULL;
}

/* Returns its place in a list that ends in NULL, or -1. */
static int find_word(const char *const *words, const char *value)
{
	for (int i = 0; *value && words[i]; i++) {
		if (!strcmp(words[i], value))
			return i;
	}
	return -1;
}

static const char *take_word(struct inquiry *inquiry, const char *name, const char *value)
{
	struct question *question = &inquiry->question;
	int place;

	if (!strcmp(name, "kind")) {
		place = find_word(profile_kind_names, value);
		question->kind = MAX(place, 0);
		return place < 0 ? "is no kind of time" : NULL;
	}
	if (!strcmp(name, "name")) {
		place = find_word(table_names, value);
		question->table = table_names[MAX(place, 0)];
		return place < 0 ? "is no table" : NULL;
	}
	if (strcmp(name, "sort") != 0)
		return "is no parameter";
	free(inquiry->sort);
	question->order.sort = inquiry->sort = strdup(value);
	return inquiry->sort ? NULL : "does not fit in memory";
}

const char *inquiry__take(struct inquiry *inquiry, const char *name, const char *value)
{
	struct question *question = &inquiry->question;

	strbuf__add(&inquiry->key, name, strlen(name) + 1);
	strbuf__add(&inquiry->key, value, strlen(value) + 1);
	if (!strcmp(name, "from"))
		return take_time(value, &question->opts.from);
	if (!strcmp(name, "to"))
		return take_time(value, &question->opts.to);
	if (!strcmp(name, "task"))
		return take_ids(value, &question->opts.filter.tasks);
	if (!strcmp(name, "cpu"))
		return take_ids(value, &inquiry->cpus);
	if (!strcmp(name, "request"))
		return take_number(value, INT64_MAX, &question->request);
	if (!strcmp(name, "goroutine"))
		return take_number(value, INT64_MAX, &question->goroutine);
	if (!strcmp(name, "width"))
		return take_number(value, WIDTH_MAX, &inquiry->width);
	if (!strcmp(name, "exact"))
		return take_number(value, 1, &inquiry->exact);
	if (!strcmp(name, "at"))
		return take_number(value, INT64_MAX, &inquiry->at);
	return take_word(inquiry, name, value);
}

bool inquiry__is_lasting(const struct inquiry *inquiry)
{
	return !(inquiry->route->flags & ROUTE_OF_INDEX);
}

bool inquiry__is_slow(const struct inquiry *inquiry)
{
	const struct open_capture *capture = &inquiry->subject->capture;
	const struct replay_opts *opts = &inquiry->question.opts;
	const uint64_t from_ns = capture->info->start_ns + opts->from.ns;
	const uint64_t to_ns = opts->to.text ? capture->info->start_ns + opts->to.ns :
					       capture->info->end_ns;

	if (inquiry->route->flags & ROUTE_OF_INDEX && !inquiry->exact)
		return false;
	return from_ns < to_ns && events_to_replay(capture, from_ns, to_ns) > QUICK_EVENTS_MAX;
}

bool inquiry__answer(struct inquiry *inquiry, struct strbuf *out)
{
	const struct open_capture *capture = &inquiry->subject->capture;
	struct answers answers;
	int err;

	answers__begin(&answers, capture->info);
	answers.tables.is_live = true;
	err = answers__ask(&answers, "answer", capture, inquiry->route->answer, &inquiry->question);
	out->err = answers__end(&answers);
	if (!out->err) {
		*out = answers.out;
		answers.out = (struct strbuf){ 0 };
	}
	answers__clear(&answers);
	return err != -ERANGE && err != -EDOM && err != -ENOKEY;
}

void inquiry__clear(struct inquiry *inquiry)
{
	task_filter__clear(&inquiry->question.opts.filter);
	vec__free(&inquiry->cpus.ids);
	strbuf__free(&inquiry->key);
	free(inquiry->sort);
}
