#include "unwind/runtimes/v8/functions.h"

#define UNCOMPILED_TYPES	 4
#define UNCOMPILED_INFERRED_NAME 8

/* Offsets in a ScopeInfo; 0 for what it lacks. */
struct scope_fields {
	uint64_t name, inferred_name, range;
};

bool v8_function__open(struct v8_function *function, const struct v8_facts *facts,
		       struct process_memory *memory, uint64_t pointer)
{
	*function = (struct v8_function){ v8_object__at(memory, pointer) };
	if (function->shared.type != facts->layout.types.shared)
		return false;
	function->script = v8_object__field(&function->shared, V8_SHARED_SCRIPT);
	if (function->script.type == facts->layout.types.debug_info)
		function->script = v8_object__field(&function->script, V8_DEBUG_SCRIPT);
	return true;
}

static struct scope_fields find_fields(const struct v8_object *scope, const struct v8_facts *facts)
{
	const uint32_t flags = (uint32_t)v8_object__int(scope, V8_SCOPE_FLAGS);
	struct scope_fields fields = {
		.range = v8_scope_names(&facts->layout.at, flags,
					(uint32_t)v8_object__int(scope, V8_SCOPE_LOCALS)),
	};

	if (flags & V8_SCOPE_HAS_NAME) {
		fields.name = fields.range;
		fields.range += V8_SCOPE_NAME_SIZE;
	}
	if (flags & V8_SCOPE_HAS_INFERRED_NAME) {
		fields.inferred_name = fields.range;
		fields.range += sizeof(uint64_t);
	}
	return fields;
}

bool v8_function__covers(const struct v8_function *function, const struct v8_facts *facts,
			 int32_t position)
{
	const struct v8_object scope = v8_object__field(&function->shared, V8_SHARED_NAME);
	uint64_t range;

	if (scope.type != facts->layout.types.scope)
		return false;
	range = find_fields(&scope, facts).range;
	return position >= v8_object__int(&scope, range) &&
	       position <= v8_object__int(&scope, range + sizeof(uint64_t));
}

/* A field has no name if it is 0 or undefined. Returns false if it cannot be told. */
static bool append_field(const struct v8_object *object, uint64_t offset, struct strbuf *out)
{
	struct v8_object string;
	uint64_t pointer;

	if (!offset)
		return true;
	if (!memory__read(object->memory, object->address + offset, &pointer, sizeof(pointer)))
		return false;
	if (!pointer)
		return true;
	string = v8_object__at(object->memory, pointer);
	return v8_object__is_string(&string) ? v8_string__append(&string, out) :
					       string.type != V8_NO_TYPE;
}

/* Only a function that has no name in the source takes that of its closure. */
static bool append_given(const struct v8_function *function, const struct v8_object *object,
			 uint64_t offset, struct strbuf *out)
{
	struct v8_object computed;

	if (!offset || !function->computed_name || v8_object__word(object, offset))
		return append_field(object, offset, out);
	computed = v8_object__at(object->memory, function->computed_name);
	return v8_object__is_string(&computed) ? v8_string__append(&computed, out) :
						 computed.type != V8_NO_TYPE;
}

/* Its own name, or else what the parser has inferred from where it is assigned. */
static bool append_name(const struct v8_function *function, const struct v8_facts *facts,
			struct strbuf *out)
{
	const struct v8_object *shared = &function->shared;
	const struct v8_object scope = v8_object__field(shared, V8_SHARED_NAME);
	struct v8_object data;

	if (scope.type == facts->layout.types.scope) {
		const struct scope_fields fields = find_fields(&scope, facts);

		return append_given(function, &scope, fields.name, out) &&
		       (out->size || append_field(&scope, fields.inferred_name, out));
	}
	if (!append_given(function, shared, V8_SHARED_NAME, out))
		return false;
	if (out->size)
		return true;
	data = v8_object__field(shared, V8_SHARED_DATA);
	return (uint16_t)(data.type - facts->uncompiled_type) >= UNCOMPILED_TYPES ||
	       append_field(&data, UNCOMPILED_INFERRED_NAME, out);
}

bool v8_function__name(const struct v8_function *function, const struct v8_facts *facts,
		       uint32_t line, struct strbuf *name)
{
	const bool has_script = function->script.type == facts->layout.types.script;
	struct strbuf called = { 0 }, path = { 0 };
	const bool named = function->script.type != V8_NO_TYPE &&
			   append_name(function, facts, &called) &&
			   (!has_script || append_field(&function->script, V8_SCRIPT_NAME, &path));

	if (named && (has_script || called.size)) {
		struct frame frame = { called.size ? strbuf__text(&called) : "(anonymous)",
				       .line = line };

		if (has_script)
			frame.source = path.size ? strbuf__text(&path) : "<anonymous>";
		code_name__add(name, &frame);
	}
	strbuf__free(&called);
	strbuf__free(&path);
	return named;
}
