/* The rules by which static probes make spans. */
#include <inttypes.h>
#include <string.h>

#include "base/util.h"
#include "harness/story.h"
#include "model/persistence/checkpoint.h"
#include "model/persistence/restate.h"
#include "replay/words.h"

struct tale {
	struct story *story;
	const char *spans; /* as they close: "span@depth start-end arguments" */
};

static int on_call(void *ctx, const struct task *task UNUSED, const struct call_span *span)
{
	struct tale *t = ctx;

	t->spans = test__format("%s%s%u@%u %" PRIu64 "-%" PRIu64 "%s%s%s%s", t->spans,
				*t->spans ? "; " : "", span->function, span->depth,
				span->start_ns - AT(0), span->end_ns - AT(0),
				span->no_call ? " no_call" : "",
				span->unfinished ? " unfinished" : "", span->arguments ? " " : "",
				span->arguments ?: "");
	return 0;
}

static const struct model_observer observer = { .call_span = on_call };

static struct tale *begin(void)
{
	struct tale *t = test__keep(calloc(1, sizeof(*t)));

	*t = (struct tale){ story__new(1), "" };
	ASSERT_EQ(0, model__observe(story__model(t->story), &observer, t));
	story__running(t->story, CPU(0), TASK(1));
	return t;
}

static void expect(struct tale *t, const char *spans)
{
	EXPECT_STREQ(spans, t->spans);
	story__delete(t->story);
}

static struct event hit(uint64_t ns, enum probe_kind kind, uint32_t span, uint64_t sp,
			const char *text)
{
	return (struct event){ AT(ns),
			       text,
			       text ? (uint32_t)strlen(text) + 1 : 0,
			       TASK(1),
			       .type = EV_PROBE,
			       .probe = { .sp = sp, .span = span, .kind = kind } };
}

static void tell(struct tale *t, struct event event)
{
	story__tell(t->story, &event);
}

TEST(a_span_that_begins_again_was_abandoned_and_gets_no_time)
{
	struct tale *t = begin();

	tell(t, hit(1, PROBE_BEGIN, 1, 900, "fails"));
	tell(t, hit(2, PROBE_BEGIN, 2, 800, NULL));
	tell(t, hit(3, PROBE_END, 2, 800, "result"));
	tell(t, hit(4, PROBE_BEGIN, 3, 800, NULL));
	tell(t, hit(50, PROBE_BEGIN, 1, 900, "works"));
	tell(t, hit(55, PROBE_END, 1, 900, "other"));
	expect(t, "2@1 2-3 result; 3@1 4-4 unfinished; 1@0 1-4 unfinished fails; 1@0 50-55 works");
}

TEST(the_end_of_a_span_passes_over_an_abandoned_one_within_it)
{
	struct tale *t = begin();

	tell(t, hit(1, PROBE_BEGIN, 1, 900, "outer"));
	tell(t, hit(2, PROBE_BEGIN, 1, 800, "inner"));
	tell(t, hit(9, PROBE_END, 1, 900, NULL));
	expect(t, "1@1 2-2 unfinished inner; 1@0 1-9 outer");
}

TEST(entries_nest_in_one_frame_and_a_span_may_end_in_another)
{
	struct tale *t = begin();

	tell(t, hit(1, PROBE_BEGIN, 2, 100, NULL));
	tell(t, hit(2, PROBE_ENTRY, 1, 900, "f"));
	tell(t, hit(3, PROBE_ENTRY, 1, 900, "g"));
	tell(t, hit(4, PROBE_END, 1, 900, NULL));
	tell(t, hit(5, PROBE_END, 1, 900, NULL));
	tell(t, hit(6, PROBE_END, 2, 500, NULL));
	expect(t, "1@2 3-4 g; 1@1 2-5 f; 2@0 1-6");
}

TEST(a_span_with_one_probe_unseen_gets_no_time)
{
	struct tale *t = begin();

	tell(t, hit(5, PROBE_END, 1, 900, NULL));
	tell(t, hit(6, PROBE_BEGIN, 1, 900, NULL));
	story__loss(t->story, AT(10), CPU(0), LOSS_MODE, AT(11));
	tell(t, hit(20, PROBE_END, 1, 900, NULL));
	tell(t, hit(21, PROBE_BEGIN, 1, 900, NULL));
	story__end(t->story, AT(90));
	expect(t, "1@0 5-5 no_call; 1@0 6-6 unfinished; 1@0 20-20 no_call; 1@0 21-21 unfinished");
}

static void enter(struct tale *t, uint64_t ns, uint32_t function, uint64_t sp)
{
	story__event(t->story, AT(ns), CPU(0), TASK(1), EV_BRANCH,
		     .branch = { .sp = sp, .to_function = function, .flags = BRANCH_PROBED });
}

TEST(a_span_goes_with_the_call_that_holds_it_and_with_no_other)
{
	struct tale *t = begin();

	tell(t, hit(1, PROBE_BEGIN, 1, 100, NULL));
	enter(t, 2, 7, 900);
	tell(t, hit(3, PROBE_BEGIN, 2, 800, NULL));
	enter(t, 9, 7, 900);
	expect(t, "2@2 3-3 unfinished; 7@1 2-9");
}

static int apply(void *model, const struct event *event)
{
	return model__apply(model, event, 1);
}

/* The outer one ends, which only its stack pointer tells. */
static void expect_end_in(struct model *model, const char *spans)
{
	const struct event end = hit(20, PROBE_END, 1, 900, NULL);
	struct tale t = { .spans = "" };

	ASSERT_EQ(0, model__observe(model, &observer, &t));
	ASSERT_EQ(0, apply(model, &end));
	EXPECT_STREQ(spans, t.spans);
	model__delete(model);
}

TEST(an_open_span_outlives_its_model)
{
	struct tale *t = begin();
	const struct model_opts opts = { .info = story__info(t->story), .from_ns = AT(10) };
	struct strbuf saved = { 0 };
	struct model *model;

	tell(t, hit(1, PROBE_BEGIN, 1, 900, "outer"));
	tell(t, hit(2, PROBE_BEGIN, 1, 800, NULL));

	ASSERT_EQ(0, model__save(story__model(t->story), &saved));
	ASSERT_EQ(0, model__restore(&opts, saved.data, saved.size, &model));
	expect_end_in(model, "1@1 10-10 unfinished; 1@0 10-20 outer");

	ASSERT_EQ(0, model__new(&opts, &model));
	ASSERT_EQ(0, model__restate(story__model(t->story), AT(10), apply, model));
	expect_end_in(model, "1@1 10-10 no_call unfinished; 1@0 10-20 no_call outer");
	strbuf__free(&saved);
	story__delete(t->story);
}
