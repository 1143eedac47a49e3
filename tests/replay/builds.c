#include "replay/builds.h"

#include <string.h>

static void tell_exec(struct story *story, uint64_t time, unsigned int cpu, task_id_t task,
		      const char *command)
{
	const char *path = test__format("%.*s", (int)strcspn(command, " "), command);
	char *text = test__format("%s %s %s", basename(path), path, command);
	const size_t size = strlen(text) + 1;

	for (char *c = text; c < text + size; c++) {
		if (*c == ' ' || *c == '~')
			*c = *c == ' ' ? '\0' : ' ';
	}
	story__event(story, time, cpu, task, EV_EXEC, .exec = { TID_OF(task), TID_OF(task) },
		     .text = text, .text_size = size);
}

struct story *build__new(unsigned int cpus, int length_ms, const char *command)
{
	struct story *story = story__for_file(&(struct capture_info){
		.start_ns = STORY_START,
		.end_ns = BUILD_AT(length_ms),
		.cpus = cpus,
		.families = FAMILY_SCHED,
		.target = command,
		.attempted = INFO_UNKNOWN,
	});

	story__running(story, 0, 1);
	build__exec(story, 0, 0, 1, command);
	return story;
}

void build__exec(struct story *story, int ms, unsigned int cpu, task_id_t task, const char *command)
{
	tell_exec(story, BUILD_AT(ms), cpu, task, command);
}

void build__spawn(struct story *story, int ms, unsigned int cpu, task_id_t parent, task_id_t child,
		  const char *command)
{
	story__fork(story, BUILD_AT(ms), cpu, parent, child);
	tell_exec(story, BUILD_AT(ms) + 1, cpu, child, command);
}
