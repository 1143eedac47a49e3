#include "export/html/answers.h"

#include <errno.h>

#include "base/log.h"

/* Messages go here while a question is answered. Each ends in a NUL. */
static struct strbuf *notes;

void answers__begin(struct answers *answers, const struct capture_info *info)
{
	*answers = (struct answers){ .json = { &answers->out, .in_script = true },
				     .origin_ns = info->start_ns };
	json__begin_object(&answers->json);
}

int answers__end(struct answers *answers)
{
	int err;

	json__bool(json__key(&answers->json, "overflowed"), answers->tables.overflowed);
	json__new_line(&answers->json);
	err = page_tables__write(&answers->tables, &answers->json);
	json__end_object(&answers->json);
	return err || answers->scratch.err || answers->out.err ? -ENOMEM : 0;
}

void answers__clear(struct answers *answers)
{
	page_tables__clear(&answers->tables);
	strbuf__free(&answers->out);
	strbuf__free(&answers->scratch);
}

static struct json *at_key(struct answers *answers, const char *key)
{
	return key ? json__key(&answers->json, key) : &answers->json;
}

void answers__add_time(struct answers *answers, const char *key, uint64_t time_ns)
{
	json__unsigned(at_key(answers, key), time_ns - MIN(time_ns, answers->origin_ns));
}

void answers__add_scratch_name(struct answers *answers, const char *key)
{
	json__unsigned(at_key(answers, key),
		       page_tables__name(&answers->tables, strbuf__text(&answers->scratch)));
	answers->scratch.size = 0;
}

void answers__add_scratch(struct answers *answers, const char *key)
{
	page__add_text(at_key(answers, key), strbuf__text(&answers->scratch));
	answers->scratch.size = 0;
}

int answers__add_printed(struct answers *answers, const char *key,
			 int (*print)(FILE *file, const void *ctx), const void *ctx)
{
	char *text = NULL;
	size_t size;
	FILE *file = open_memstream(&text, &size);
	int err;

	if (!file)
		return -ENOMEM;
	err = print(file, ctx);
	if (fclose(file))
		err = -ENOMEM;
	if (!err)
		json__string(at_key(answers, key), text);
	free(text);
	return err;
}

PRINTF_LIKE(2, 0)
static void keep_note(enum log_level level UNUSED, const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		return;
	strbuf__add(notes, text, strlen(text) + 1);
	free(text);
}

static void ignore_status(enum status_place place UNUSED, const char *format UNUSED,
			  va_list args UNUSED)
{
}

static void ignore_end_of_status(void)
{
}

static void add_notes(struct json *json, const struct strbuf *kept)
{
	json__begin_array(json__key(json, "notes"));
	for (size_t at = 0; at < kept->size; at += strlen(kept->data + at) + 1)
		json__string(json, kept->data + at);
	json__end_array(json);
}

static int replay_for(struct answers *answers, const struct open_capture *capture, answerer *answer,
		      const struct question *question)
{
	struct replay replay;
	int err = replay__begin(&replay, capture, &question->opts);

	page_tables__use(&answers->tables, &replay);
	if (!err)
		err = answer(answers, &replay, question);
	page_tables__use(&answers->tables, NULL);
	replay__end(&replay);
	return err == -ENOMEM ? log_error(err, "out of memory") : err;
}

int answers__ask(struct answers *answers, const char *key, const struct open_capture *capture,
		 answerer *answer, const struct question *question)
{
	static const struct log_sink keeper = { keep_note, ignore_status, ignore_end_of_status };
	const struct log_sink *usual = log__use(&keeper);
	struct json *json = &answers->json, opened;
	struct strbuf kept = { 0 };
	size_t opened_size;
	int err;

	json__new_line(json);
	json__begin_object(json__key(json, key));
	opened = *json;
	opened_size = answers->out.size;

	notes = &kept;
	err = replay_for(answers, capture, answer, question);
	notes = NULL;
	log__use(usual);

	if (err) {
		*json = opened;
		answers->out.size = opened_size;
		answers->scratch.size = 0;
		json__bool(json__key(json, "failed"), true);
	}
	add_notes(json, &kept);
	json__end_object(json);
	strbuf__free(&kept);
	return err;
}
