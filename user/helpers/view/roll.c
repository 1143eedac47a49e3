/* Who has a row in the timeline. */
#include <errno.h>

#include "base/units.h"
#include "export/html/timeline_json.h"
#include "helpers/view/inquiry.h"

static int add_threads(const struct timeline_writer *writer)
{
	const struct hashmap *entries = &writer->roster->entries;
	uint64_t *tasks = hashmap__sorted_keys(entries);
	struct json *json = &writer->answers->json;

	if (!tasks)
		return -ENOMEM;
	json__begin_array(json__key(json, "threads"));
	for (size_t i = 0; i < entries->count; i++) {
		const struct roster_entry *entry = hashmap__find(entries, tasks[i]);

		if (!entry->has_spans)
			continue;
		json__begin_object(json);
		timeline_writer__add_thread(writer, entry);
		json__end_object(json);
	}
	json__end_array(json);
	free(tasks);
	return 0;
}

int answer_roll(struct answers *answers, struct replay *replay, const struct question *question)
{
	const struct inquiry *inquiry = question->ctx;
	const struct index *index = &inquiry->subject->index;
	const struct timeline_writer writer = { answers, replay, &index->roster };
	struct json *json = &answers->json;

	json__unsigned(json__key(json, "read"), index->read_count);
	json__unsigned(json__key(json, "parts"), index->parts.count);
	json__begin_array(json__key(json, "cpus"));
	for (unsigned int cpu = 0; cpu < replay->info->cpus; cpu++) {
		if (hashmap__find(&index->known_cpus, cpu))
			json__unsigned(json, cpu);
	}
	json__end_array(json);
	timeline_writer__add_losses(&writer, &index->losses);
	json__bool(json__key(json, "hasLoss"), index->losses.count || replay->totals->lost);
	return add_threads(&writer);
}

static int note_task(void *roster, const struct task *task)
{
	return task->scope == SCOPE_NON_TARGET ? 0 : roster__add_task(roster, task, 0, 0);
}

int answer_process_names(struct answers *answers, struct replay *replay,
			 const struct question *question UNUSED)
{
	static const struct model_observer observer = { .task_done = note_task };
	struct json *json = &answers->json;
	struct roster roster = { 0 };
	int err;

	replay__want_commands(replay);
	err = replay__run(replay, &observer, &roster);
	json__begin_object(json__key(json, "byTask"));
	hashmap__for_each(&roster.entries, found) {
		const char *name = roster_entry__name(found->value, replay->commands);
		struct short_text key;

		snprintf(key.text, sizeof(key.text), "%u", (task_id_t)found->key);
		if (name != roster_entry__name(found->value, NULL))
			page__add_name(json__key(json, key.text), name);
	}
	json__end_object(json);
	roster__clear(&roster);
	return err;
}
