#include "export/html/timeline_json.h"

#include "base/escape.h"
#include "query/cause_kind.h"
#include "text/cause_words.h"

static uint32_t take_name(const struct timeline_writer *writer)
{
	struct answers *answers = writer->answers;
	const uint32_t number = page_tables__name(&answers->tables,
						  strbuf__text(&answers->scratch));

	answers->scratch.size = 0;
	return number;
}

static uint32_t name_task(const struct timeline_writer *writer, uint64_t task)
{
	const struct roster_entry *entry = roster__find(writer->roster, (task_id_t)task);
	struct strbuf *text = &writer->answers->scratch;

	if (task == TASK_NONE)
		return 0;
	if (TASK_IS_IDLE(task))
		strbuf__puts(text, IDLE_LABEL);
	else if (!entry || !entry->label.named)
		strbuf__puts(text, "an unnamed task");
	else
		strbuf__puts(text, roster_entry__name(entry, writer->replay->commands));
	if (entry && entry->label.tid)
		strbuf__printf(text, " (tid %u)", entry->label.tid);
	return take_name(writer);
}

static uint32_t name_call(const struct timeline_writer *writer, const uint64_t *details)
{
	const struct operation operation = {
		(uint32_t)details[DETAIL_CALL] - 1,
		{ details[DETAIL_FUTEX], (uint32_t)details[DETAIL_FILE],
		  details[DETAIL_FUTEX] ? RESOURCE_FUTEX : RESOURCE_FILE,
		  (uint32_t)details[DETAIL_ENDPOINT] },
	};

	operation__describe(&operation, writer->replay->names, SIZE_MAX, &writer->answers->scratch);
	return take_name(writer);
}

static uint32_t name_inner(const struct timeline_writer *writer, uint64_t pair)
{
	const enum mode_kind kind = PAIR_KIND(pair);
	struct short_text spare;

	if (kind == MODE_TRAP && PAIR_NUMBER(pair) == writer->replay->arch->page_fault)
		strbuf__puts(&writer->answers->scratch, "a page fault");
	else
		strbuf__printf(&writer->answers->scratch, "the %s %s",
			       kind == MODE_VECTOR || kind == MODE_IRQ ? "interrupt" :
									 mode_kind__name(kind),
			       number_label(writer->replay->names, mode_kind__names(kind),
					    PAIR_NUMBER(pair), &spare));
	return take_name(writer);
}

static uint32_t name_waker(const struct timeline_writer *writer, const uint64_t *details)
{
	if (details[DETAIL_WAKER_TASK])
		return name_task(writer, details[DETAIL_WAKER_TASK]);
	interrupt__describe(PAIR_KIND(details[DETAIL_WAKER]), PAIR_NUMBER(details[DETAIL_WAKER]),
			    writer->replay->names, &writer->answers->scratch);
	return take_name(writer);
}

static void translate(const struct timeline_writer *writer, uint64_t *details)
{
	struct page_tables *tables = &writer->answers->tables;
	struct short_text spare;

	if (details[DETAIL_CALL])
		details[DETAIL_CALL] = name_call(writer, details);
	details[DETAIL_FILE] = details[DETAIL_ENDPOINT] = details[DETAIL_FUTEX] = 0;
	if (details[DETAIL_INNER])
		details[DETAIL_INNER] = name_inner(writer, details[DETAIL_INNER]);
	if (details[DETAIL_WAKER])
		details[DETAIL_WAKER] = name_waker(writer, details);
	if (details[DETAIL_DEVICE])
		details[DETAIL_DEVICE] =
			page_tables__name(tables, number_label(writer->replay->names, NAME_DEVICE,
							       details[DETAIL_DEVICE], &spare));
	if (details[DETAIL_CAUSE])
		details[DETAIL_CAUSE] =
			page_tables__name(tables, cause_kind__name(details[DETAIL_CAUSE] - 1));
	details[DETAIL_HOLDER] = name_task(writer, details[DETAIL_HOLDER]);
	details[DETAIL_NEXT_HOLDER] = name_task(writer, details[DETAIL_NEXT_HOLDER]);
	details[DETAIL_STACK] = page_tables__stack(tables, (uint32_t)details[DETAIL_STACK]);
	details[DETAIL_WAKER_STACK] = page_tables__stack(tables,
							 (uint32_t)details[DETAIL_WAKER_STACK]);
}

/* No digit of a piece needs escaping, in JSON or in a script. */
static struct strbuf *begin_digits(struct json *json, const char *key)
{
	struct strbuf *out = json__raw(json__key(json, key));

	strbuf__putc(out, '"');
	return out;
}

void timeline_writer__add_strip(const struct timeline_writer *writer, const struct strip *strip)
{
	struct piece_reader reader = strip__reader(strip);
	struct piece_context context = { 0 };
	struct piece piece;
	struct strbuf *out;

	answers__add_time(writer->answers, "start", strip->start_ns);
	out = begin_digits(&writer->answers->json, "pieces");
	while (piece_reader__read(&reader, &piece)) {
		translate(writer, piece.details);
		piece__write(&piece, &context, out);
	}
	strbuf__putc(out, '"');
}

void timeline_writer__add_strips(const struct timeline_writer *writer, const char *key,
				 const struct strips *strips)
{
	struct json *json = &writer->answers->json;

	json__begin_array(json__key(json, key));
	vec__for_each(&strips->rows, strip) {
		json__new_line(json);
		json__begin_object(json);
		json__unsigned(json__key(json, "id"), strip->id);
		timeline_writer__add_strip(writer, strip);
		json__end_object(json);
	}
	json__end_array(json);
}

/* The path comes first, and is left out if arguments follow. */
static void describe_command(const struct roster_entry *entry, struct strbuf *out)
{
	const char *end = entry->command + entry->command_size;
	const char *word = entry->command;

	if (word < end && word + strlen(word) + 1 < end)
		word += strlen(word) + 1;
	for (; word < end; word += strlen(word) + 1) {
		if (out->size)
			strbuf__putc(out, ' ');
		escape__shell(out, word);
	}
}

void timeline_writer__add_thread(const struct timeline_writer *writer,
				 const struct roster_entry *entry)
{
	struct answers *answers = writer->answers;
	struct json *json = &answers->json;

	json__unsigned(json__key(json, "task"), entry->label.id);
	json__unsigned(json__key(json, "pid"), entry->label.pid);
	json__unsigned(json__key(json, "tid"), entry->label.tid);
	json__unsigned(json__key(json, "process"), entry->process);
	page__add_name(json__key(json, "comm"), task_label__shown(&entry->label));
	page__add_name(json__key(json, "name"),
		       roster_entry__name(entry, writer->replay->commands));
	describe_command(entry, &answers->scratch);
	answers__add_scratch_name(answers, "command");
	json__unsigned(json__key(json, "parent"), entry->parent);
	json__unsigned(json__key(json, "parentName"), name_task(writer, entry->parent));
	answers__add_time(answers, "start", entry->first_ns);
	answers__add_time(answers, "end", entry->last_ns);
	json__bool(json__key(json, "born"), entry->born);
	json__bool(json__key(json, "dead"), entry->dead);
	json__unsigned(json__key(json, "onCpu"), entry->on_cpu_ns);
}

void timeline_writer__add_lane(const struct timeline_writer *writer, const struct lane *lane)
{
	struct answers *answers = writer->answers;
	const char *text = lane->samples.data ?: "";
	struct piece_reader reader = { text, text + lane->samples.size };
	struct strbuf *out = begin_digits(&answers->json, "samples");

	while (reader.next < reader.end) {
		piece__write_number(piece_reader__number(&reader), out);
		piece__write_number(page_tables__stack(&answers->tables,
						       (uint32_t)piece_reader__number(&reader)),
				    out);
	}
	strbuf__putc(out, '"');

	json__begin_array(json__key(&answers->json, "formers"));
	vec__for_each(&lane->formers, former) {
		json__begin_object(&answers->json);
		answers__add_time(answers, "until", former->until_ns);
		page__add_name(json__key(&answers->json, "comm"),
			       task_label__shown(&former->label));
		json__end_object(&answers->json);
	}
	json__end_array(&answers->json);
}

void timeline_writer__add_losses(const struct timeline_writer *writer, const loss_list_t *losses)
{
	json__begin_array(json__key(&writer->answers->json, "losses"));
	vec__for_each(losses, loss) {
		json__begin_array(&writer->answers->json);
		answers__add_time(writer->answers, NULL, loss->start_ns);
		answers__add_time(writer->answers, NULL, loss->end_ns);
		json__end_array(&writer->answers->json);
	}
	json__end_array(&writer->answers->json);
}
