/*
 * V8, as Node has it. A function's name and position come from the excerpts of its sighting. Its
 * line, and the functions that are inlined there, come from the process, whose collector runs on.
 */
#include <errno.h>

#include "base/util.h"
#include "unwind/runtimes/v8/places.h"

#define READINGS_MAX 3

/* V8 maps its builtins from the file once more. The rest of the binary is not around those. */
static int lay_out(struct runtime_build *build, struct process_memory *memory,
		   struct runtime_layout *layout)
{
	const struct v8_facts *facts = build->facts;
	uint8_t sample[sizeof(facts->sample)];

	if (!memory__read(memory, layout->bias + facts->sample_address, sample, sizeof(sample)) ||
	    memcmp(sample, facts->sample, sizeof(sample)))
		return -ENOENT;
	layout->kind = RUNTIME_V8;
	layout->v8 = facts->layout;
	layout->v8.text += layout->bias;
	return 0;
}

static bool open_sighted(const struct v8_reading *reading, struct v8_function *function)
{
	const struct v8_object *shared = &function->shared, *script = &function->script;
	const struct v8_object closure = v8_object__at(reading->memory, reading->code->address);

	/* Closures are short-lived, so only the excerpts can tell of this one. */
	if (closure.type == V8_NO_TYPE || reading->memory->read_live ||
	    !v8_function__open(function, reading->facts, reading->memory,
			       v8_object__word(&closure,
					       reading->facts->layout.at.function_shared)))
		return false;
	if (closure.name_property &&
	    V8_IS_POINTER(v8_object__word(&closure, closure.name_property)))
		function->computed_name = v8_object__word(&closure, closure.name_property);
	if (script->type != reading->facts->layout.types.script)
		return !reading->memory->read_live;
	return v8_function_id(v8_object__word(script, V8_SCRIPT_ID),
			      (uint32_t)memory__number(reading->memory,
						       shared->address + V8_SHARED_ID,
						       sizeof(uint32_t))) ==
	       reading->code->checks[V8_CHECK_FUNCTION];
}

static bool name_function(struct v8_reading *reading, struct strbuf *name)
{
	struct v8_function function;

	return open_sighted(reading, &function) &&
	       v8_function__name(&function, reading->facts, 0, name);
}

static bool name_place(struct v8_reading *reading, struct strbuf *name)
{
	struct v8_facts *facts = reading->facts;
	struct v8_function function;

	if (!open_sighted(reading, &function) || !v8_reading__find_frames(reading, &function))
		return false;
	for (unsigned int i = reading->count; i--;) {
		const struct v8_function *inner = &reading->frames[i].function;
		uint32_t line = 0;

		if (inner->script.type == facts->layout.types.script)
			line = v8_script__line(&inner->script,
					       reading->code->checks[V8_CHECK_ISOLATE],
					       (uint32_t)reading->frames[i].position,
					       &facts->lines);
		if (!v8_function__name(inner, facts, line, name))
			return false;
	}
	return true;
}

/*
 * A collection can come between the read of a pointer and that of its object. It would not leave
 * the same wrong thing there twice, so a name counts when two readings in a row agree on it. One
 * that has needed nothing but the excerpts stands alone.
 */
static bool read_steadily(struct v8_reading *reading,
			  bool (*read_name)(struct v8_reading *reading, struct strbuf *name),
			  struct strbuf *name)
{
	struct strbuf names[2] = { 0 };
	bool had_name = false, agree = false;

	for (unsigned int i = 0; !agree && i < READINGS_MAX; i++) {
		struct strbuf *next = &names[i % 2];
		bool has_name;

		next->size = 0;
		reading->memory->read_live = false;
		memory__forget(reading->memory);
		has_name = read_name(reading, next) && !next->err;
		if (has_name && !i && !reading->memory->read_live)
			agree = true;
		else
			agree = has_name && had_name && names[0].size == names[1].size &&
				(!next->size || !memcmp(names[0].data, names[1].data, next->size));
		had_name = has_name;
	}
	if (agree && names[0].size)
		strbuf__add(name, names[0].data, names[0].size);
	strbuf__free(&names[0]);
	strbuf__free(&names[1]);
	return agree;
}

static bool describe(const struct runtime_build *build, struct process_memory *memory,
		     const struct wire_sighting *sighting, struct strbuf *name)
{
	struct v8_reading reading = { build->facts, memory, &sighting->code };

	if (sighting->code.checks[V8_CHECK_TIER] == V8_TIER_WASM) {
		code_name__add(name, &(struct frame){ "(WebAssembly)" });
		return true;
	}
	if (read_steadily(&reading, name_place, name))
		return true;
	/* A huge source can use up all the reads. */
	memory->reads = 0;
	return read_steadily(&reading, name_function, name);
}

static bool has_prefix(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++) {
		if (!strncmp(text, *prefixes, strlen(*prefixes)))
			return true;
	}
	return false;
}

/* Node's bindings and the libraries in it stay. Of V8, only what says why no JavaScript runs. */
static bool shows(const char *function)
{
	static const char *const telling[] = {
		"v8::internal::Heap::CollectGarbage",
		"v8::internal::Heap::Scavenge",
		"v8::internal::Heap::MarkCompact",
		"v8::internal::IncrementalMarking::Step",
		"v8::internal::Builtin_", /* those in C++, such as JSON.parse() and Atomics.wait() */
		"v8::internal::Runtime_Compile",
		"v8::internal::Deoptimizer::ComputeOutputFrames",
		"v8::ScriptCompiler::Compile",
		NULL,
	};
	static const char *const engine[] = { "v8::",	   "Builtins_",
					      "cppgc::",   "heap::base::",
					      "unibrow::", "PushAllRegisters",
					      NULL };

	if (has_prefix(function, telling))
		return !strstr(function, "{lambda");
	return !has_prefix(function, engine) && !strstr(function, "v8::internal::");
}

/* Error().stack has such a builtin too, as JSON.stringify() below a toJSON(). */
static bool shows_between(const char *function)
{
	static const char *const builtins[] = { "v8::internal::Builtin_", NULL };

	return has_prefix(function, builtins) && shows(function) && !strstr(function, "HandleApi");
}

const struct managed_runtime v8_runtime = {
	.name = "V8",
	.versions = "11.3 and 12.4, those of Node 20 and 22",
	.reads_through_cache = true,
	.recognize = v8__recognize,
	.lay_out = lay_out,
	.describe = describe,
	.shows = shows,
	.shows_between = shows_between,
};
