/*
 * speedscope's own format: for each thread a "sampled" profile, which is a list of stacks in time
 * order and a list of their weights. It has no times, and lays the weights end to end.
 */
#include <errno.h>

#include "analysis/profiles/thread_profiles.h"
#include "export/profilers/functions.h"
#include "export/profilers/json_output.h"

#define SCHEMA	"https://www.speedscope.app/file-format-schema.json"
#define WEIGHTS 0 /* the key of the only column */

struct speedscope {
	const struct replay *replay;
	struct json_output output;
	struct function_set functions;
	struct frame_list frames;
	uint32_t profile_count;
	uint32_t busiest; /* the profile that opens first */
	uint64_t busiest_ns;
};

/* A thread without any time of the kind that was asked for would only lengthen the menu. */
static int begin_thread(void *ctx, const struct profiled_thread *thread)
{
	struct speedscope *scope = ctx;
	struct json *json = &scope->output.json;
	char name[TITLE_SIZE + sizeof(" (task 18446744073709551615)")];

	if (!thread->weight_ns)
		return 0;
	if (thread->on_cpu_ns > scope->busiest_ns) {
		scope->busiest = scope->profile_count;
		scope->busiest_ns = thread->on_cpu_ns;
	}
	scope->profile_count++;
	snprintf(name, sizeof(name), "%s (%s %u)", thread->name, thread->tid ? "tid" : "task",
		 thread->tid ?: thread->task);
	json__new_line(json);
	json__begin_object(json);
	json__string(json__key(json, "type"), "sampled");
	json__string(json__key(json, "name"), name);
	json__string(json__key(json, "unit"), "nanoseconds");
	json__unsigned(json__key(json, "startValue"), 0);
	json__unsigned(json__key(json, "endValue"), thread->weight_ns);
	json__begin_array(json__key(json, "samples"));
	return 0;
}

static int write_step(void *ctx, const struct profile_step *step)
{
	struct speedscope *scope = ctx;
	struct json *json = &scope->output.json;
	int err;

	if (!step->weight_ns)
		return 0;
	err = stack_table__unfold(scope->replay->stacks, step->path, &scope->frames);
	if (err)
		return err;
	json__begin_array(json);
	vec__for_each(&scope->frames.numbers, frame) {
		uint32_t function;

		err = function_set__find(&scope->functions, *frame, &function);
		if (err)
			return err;
		json__unsigned(json, function);
	}
	json__end_array(json);
	json__unsigned(json_output__item(&scope->output, WEIGHTS), step->weight_ns);
	return json_output__drain(&scope->output);
}

static int end_thread(void *ctx, const struct profiled_thread *thread)
{
	struct speedscope *scope = ctx;

	if (!thread->weight_ns)
		return 0;
	json__end_array(&scope->output.json);
	json_output__put_column(&scope->output, "weights", WEIGHTS);
	json__end_object(&scope->output.json);
	return json_output__drain(&scope->output);
}

/* speedscope tells frames apart by their places, so it gets one for each function, not each line. */
static void write_functions(struct speedscope *scope)
{
	struct json *json = &scope->output.json;

	json__begin_object(json__key(json, "shared"));
	json__begin_array(json__key(json, "frames"));
	vec__for_each(&scope->functions.all, function) {
		const char *file = function->source ?: function->binary;

		json__new_line(json);
		json__begin_object(json);
		json__string(json__key(json, "name"), function->name);
		if (file)
			json__string(json__key(json, "file"), file);
		if (function->source && function->line)
			json__unsigned(json__key(json, "line"), function->line);
		json__end_object(json);
	}
	json__end_array(json);
	json__end_object(json);
}

static int write_file(struct speedscope *scope, struct thread_profiles *profiles)
{
	static const struct thread_visitor visitor = { begin_thread, write_step, end_thread };
	struct json *json = &scope->output.json;
	int err;

	json__begin_object(json);
	json__string(json__key(json, "$schema"), SCHEMA);
	json__string(json__key(json, "exporter"), "weft");
	json__begin_array(json__key(json, "profiles"));
	err = thread_profiles__visit(profiles, &visitor, scope);
	if (err)
		return err;
	if (!scope->profile_count)
		return log_error(-ENODATA,
				 "no thread has such time here, and speedscope cannot open "
				 "a file without one. Widen the range or the filter");
	json__end_array(json);
	json__unsigned(json__key(json, "activeProfileIndex"), scope->busiest);
	write_functions(scope);
	json__end_object(json);
	return json_output__finish(&scope->output);
}

int export_speedscope(const struct export_job *job)
{
	struct speedscope scope = { job->replay, .functions.replay = job->replay };
	struct thread_profiles *profiles;
	int err = thread_profiles__collect(&profiles, job->replay, export_view__profile(job->view));

	json_output__init(&scope.output, job);
	if (!err)
		err = write_file(&scope, profiles);
	thread_profiles__delete(profiles);
	json_output__clear(&scope.output);
	function_set__clear(&scope.functions);
	vec__free(&scope.frames.numbers);
	return err;
}
