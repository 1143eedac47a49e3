/* One page that needs nothing else: a timeline, and the answers to the likeliest questions. */
#include <errno.h>
#include <inttypes.h>

#include "analysis/findings/summary.h"
#include "export/export.h"
#include "export/html/document.h"
#include "export/html/timeline_json.h"

#define THREADS_MAX 2000
#define ROWS_MAX    300 /* of a table */

/* Each has its own, so that a crowd of threads does not blur the few rows of CPUs. */
#define CPUS_BUDGET    (2560 * KIB)
#define THREADS_BUDGET (7680 * KIB)
#define FIRST_GRAIN_NS 250

#define KEY_SIZE 128

struct page {
	struct replay *replay;
	struct answers answers;
	struct thread_list threads;
	struct hashmap on_path; /* the tasks that some answer's path runs through */
	struct sketch sketch;
};

/* The key is what web/page/sources.js would ask a server. An answer that fails says why itself. */
static int ask(struct page *page, const char *key, answerer *answer, struct question question)
{
	question.order.limit = ROWS_MAX;
	return answers__ask(&page->answers, key, page->replay->capture, answer, &question) ==
			       -ENOMEM ?
		       -ENOMEM :
		       0;
}

/* Its range and its thread are its own. The key leaves out an end that is the page's too. */
static int explain_incident(struct page *page, const struct finding *finding, struct strbuf *key)
{
	const struct replay *replay = page->replay;
	const struct incident *worst = &finding->worst;
	task_id_t task = finding->victim.id;
	const struct question question = {
		.opts = { .from = { "its start", worst->from_ns, true },
			  .to = { worst->to_ns < replay->info->end_ns ? "its end" : NULL,
				  worst->to_ns, true },
			  .filter.tasks.ids = { &task, 1 },
			  .readable = replay->opts->readable },
		.goroutine = finding->goroutine,
		.ctx = &page->on_path,
	};

	strbuf__printf(key, "why?task=%" PRIu32, task);
	if (worst->from_ns > replay->from_ns)
		strbuf__printf(key, "&from=%" PRIu64, worst->from_ns - replay->info->start_ns);
	if (worst->to_ns < replay->to_ns)
		strbuf__printf(key, "&to=%" PRIu64, worst->to_ns - replay->info->start_ns);
	if (finding->goroutine)
		strbuf__printf(key, "&goroutine=%" PRIu64, finding->goroutine);
	return ask(page, strbuf__text(key), answer_why, question);
}

static int explain_finding(struct page *page, const struct finding *finding)
{
	struct strbuf key = { 0 };
	int err;

	if (finding->request) {
		strbuf__printf(&key, "why?request=%" PRIu64, finding->request);
		err = ask(page, strbuf__text(&key), answer_why,
			  (struct question){ .opts.readable = page->replay->opts->readable,
					     .request = finding->request,
					     .ctx = &page->on_path });
	} else {
		err = explain_incident(page, finding, &key);
	}
	strbuf__free(&key);
	return err;
}

static int add_explanations(struct page *page)
{
	const struct replay_opts *opts = page->replay->opts;
	struct summary summary = { 0 };
	int err = ask(page, "why?", answer_why, (struct question){ *opts, .ctx = &page->on_path });

	if (!err)
		err = ask(page, "summary?", answer_summary,
			  (struct question){ *opts, .ctx = &summary });
	for (size_t i = 0; !err && i < MIN(summary.finding_count, SUMMARY_FINDINGS); i++)
		err = explain_finding(page, &summary.findings[i]);
	return err;
}

static int add_tables_and_profiles(struct page *page)
{
	const struct replay *replay = page->replay;
	int err = ask(page, "times?", answer_times, (struct question){ *replay->opts });
	char key[KEY_SIZE];

	for (const char *const *name = table_names; !err && *name; name++) {
		snprintf(key, sizeof(key), "table?name=%s", *name);
		err = ask(page, key, answer_table,
			  (struct question){ *replay->opts, .table = *name });
	}
	for (enum profile_kind kind = 0; !err && profile_kind_names[kind]; kind++) {
		snprintf(key, sizeof(key), "profile?kind=%s", profile_kind_names[kind]);
		if (replay__offers_profile(replay, kind))
			err = ask(page, key, answer_profile,
				  (struct question){ *replay->opts, .kind = kind });
	}
	return err;
}

static int by_interest(const void *left, const void *right, void *on_path)
{
	const struct thread_row *a = left, *b = right;
	int order = COMPARE(hashmap__find_number(on_path, b->label.id),
			    hashmap__find_number(on_path, a->label.id));

	order = order ?: COMPARE(state_times__on_cpu(&b->times), state_times__on_cpu(&a->times));
	return order ?: COMPARE(a->label.id, b->label.id);
}

static int draw(struct page *page)
{
	struct thread_list *threads = &page->threads;
	int err = replay__load_stacks(page->replay);

	if (threads->rows.count)
		qsort_r(threads->rows.items, threads->rows.count, sizeof(struct thread_row),
			by_interest, &page->on_path);
	for (size_t i = 0; !err && i < MIN(threads->rows.count, THREADS_MAX); i++)
		err = sketch__add_thread(&page->sketch, threads->rows.items[i].label.id);
	for (unsigned int cpu = 0; !err && cpu < page->replay->info->cpus; cpu++)
		err = sketch__add_cpu(&page->sketch, cpu);
	if (err)
		return err;
	return sketch__draw(&page->sketch, page->replay);
}

static void add_roll(struct page *page, const struct timeline_writer *writer)
{
	const struct sketch *sketch = &page->sketch;
	struct json *json = &page->answers.json;

	json__begin_array(json__key(json, "threads"));
	vec__for_each(&sketch->threads.rows, strip) {
		const struct roster_entry *entry = roster__find(&sketch->roster, strip->id);

		if (!entry)
			continue;
		json__new_line(json);
		json__begin_object(json);
		timeline_writer__add_thread(writer, entry);
		if (!sketch->dropped_samples)
			timeline_writer__add_lane(writer, hashmap__find(&sketch->lanes, strip->id));
		json__end_object(json);
	}
	json__end_array(json);

	json__begin_array(json__key(json, "cpus"));
	vec__for_each(&sketch->cpus.rows, strip) {
		if (strip__is_known(strip))
			json__unsigned(json, strip->id);
	}
	json__end_array(json);

	timeline_writer__add_losses(writer, &sketch->losses);
	json__bool(json__key(json, "hasLoss"), page->replay->has_loss || page->replay->lost_ends);
}

static void add_timeline(struct page *page)
{
	const struct sketch *sketch = &page->sketch;
	const struct timeline_writer writer = { &page->answers, page->replay, &sketch->roster };
	struct json *json = &page->answers.json;

	page_tables__use(&page->answers.tables, page->replay);
	json__begin_object(json__key(json, "roll"));
	add_roll(page, &writer);
	json__end_object(json);

	json__unsigned(json__key(json, "threadCount"), page->threads.rows.count);
	json__bool(json__key(json, "droppedSamples"), sketch->dropped_samples);
	json__unsigned(json__key(json, "cpuGrain"), sketch->cpus.grain_ns);
	json__unsigned(json__key(json, "threadGrain"), sketch->threads.grain_ns);
	timeline_writer__add_strips(&writer, "cpus", &sketch->cpus);
	timeline_writer__add_strips(&writer, "threads", &sketch->threads);
}

/* What matters most comes first, while the tables have room. The first pass warns the user. */
static int add_data(struct page *page)
{
	struct json *json = &page->answers.json;
	int err;

	replay__want_commands(page->replay);
	err = thread_list__collect(&page->threads, page->replay);
	if (err)
		return err;
	answers__describe_capture(&page->answers, page->replay, NULL);
	json__begin_object(json__key(json, "page"));
	json__begin_object(json__key(json, "answers"));
	err = add_explanations(page);
	if (!err)
		err = add_tables_and_profiles(page);
	json__end_object(json);
	if (!err)
		err = draw(page);
	if (err)
		return err;
	add_timeline(page);
	json__end_object(json);
	return answers__end(&page->answers);
}

static int write_document(const struct export_job *job, const struct strbuf *data)
{
	struct strbuf start = { 0 }, end = { 0 };
	const struct strbuf *const parts[] = { &start, data, &end };
	int err = 0;

	document__add_start(&start, false);
	document__add_end(&end);
	for (size_t i = 0; !err && i < ARRAY_SIZE(parts); i++)
		err = parts[i]->err ?: export_job__write(job, parts[i]->data, parts[i]->size);
	strbuf__free(&start);
	strbuf__free(&end);
	return err;
}

int export_html(const struct export_job *job)
{
	struct page page = {
		job->replay,
		.sketch = { .cpus = { CPUS_BUDGET, .first_grain_ns = FIRST_GRAIN_NS },
			    .threads = { THREADS_BUDGET, .first_grain_ns = FIRST_GRAIN_NS },
			    .is_for_page = true },
	};
	int err;

	answers__begin(&page.answers, job->replay->info);
	err = add_data(&page);
	if (!err)
		err = write_document(job, &page.answers.out);
	if (!err && (page.sketch.threads.grain_ns || page.sketch.cpus.grain_ns ||
		     page.threads.rows.count > THREADS_MAX))
		log_info(
			"to keep the page small, what is too small to see was merged; "
			"narrow it with --from, --to or a filter, or use 'weft view', for every span");
	sketch__clear(&page.sketch);
	hashmap__clear(&page.on_path, NULL);
	thread_list__clear(&page.threads);
	answers__clear(&page.answers);
	return err;
}
