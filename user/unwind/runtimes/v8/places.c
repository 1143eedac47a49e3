#include "unwind/runtimes/v8/places.h"

#include <stdlib.h>

/* The data of Maglev's code begins with its translations, and ends with items for each call. */
#define FIRST_CALL_ITEM	 11
#define CALL_ITEMS	 3
#define CALL_TRANSLATION 1

/* An entry in the table of the calls that optimized code has inlined. */
struct inlined_call {
	uint64_t position;
	int32_t literal; /* the callee among the code's literals; -1 for the code's own function */
	uint32_t padding;
};

/* Its data is NULL if there is none. */
static struct v8_bytes read_table(const struct v8_reading *reading, const struct v8_object *owner,
				  uint64_t offset)
{
	const struct v8_object table = v8_object__field(owner, offset);
	struct v8_bytes bytes = { 0 };

	if (table.type == reading->facts->layout.types.table)
		bytes.data = v8_object__bytes(&table, V8_ARRAY_ITEMS, &bytes.size);
	return bytes.data ? bytes : (struct v8_bytes){ 0 };
}

static struct v8_position find_position(const struct v8_reading *reading,
					const struct v8_object *owner, uint64_t offset,
					int64_t place)
{
	const struct v8_bytes table = read_table(reading, owner, offset);
	const struct v8_position position = v8_position__find(table, place);

	free(table.data);
	return position;
}

static bool push_frame(struct v8_reading *reading, const struct v8_function *function,
		       int32_t position)
{
	if (position < 0 || reading->count == V8_INLINING_DEPTH_MAX)
		return false;
	reading->frames[reading->count].function = *function;
	reading->frames[reading->count++].position = position;
	return true;
}

/* The frame of a function that is still being compiled may hold the bytecode of another. */
static bool place_in_bytecode(struct v8_reading *reading, const struct v8_function *function,
			      const struct v8_object *bytecode, int64_t place)
{
	const struct v8_layout *layout = &reading->facts->layout;
	int32_t position;

	if (bytecode->type != layout->types.bytecode)
		return false;
	position = find_position(reading, bytecode, layout->at.bytecode_positions, place).offset;
	return v8_function__covers(function, reading->facts, position) &&
	       push_frame(reading, function, position);
}

static bool place_in_baseline(struct v8_reading *reading, const struct v8_function *function,
			      const struct v8_object *code, int64_t place)
{
	const struct v8_facts *facts = reading->facts;
	const struct v8_object bytecode = v8_object__field(code, facts->layout.at.code_data);
	const struct v8_bytes table = read_table(reading, code, facts->layout.at.code_table);
	struct v8_bytes instructions;
	bool found;

	instructions.data = v8_object__bytes(&bytecode, facts->layout.at.bytecode_start,
					     &instructions.size);
	found = instructions.data &&
		v8_baseline__find(table, instructions, facts->opcode_sizes, facts->opcodes, &place);
	free(instructions.data);
	free(table.data);
	return found && place_in_bytecode(reading, function, &bytecode, place);
}

static bool open_literal(const struct v8_reading *reading, const struct v8_object *data,
			 int32_t index, struct v8_function *function)
{
	const struct v8_object literals = v8_object__field(data, V8_OPTIMIZED_LITERALS);

	return literals.type != V8_NO_TYPE && (uint32_t)index < v8_object__length(&literals) &&
	       v8_function__open(function, reading->facts, reading->memory,
				 v8_object__word(&literals,
						 V8_ARRAY_ITEMS +
							 (uint32_t)index * sizeof(uint64_t)) &
					 ~(uint64_t)V8_WEAK);
}

/* Adds the inlined function that a position is in, and moves the position to its call. */
static bool leave_inlined(struct v8_reading *reading, const struct v8_object *data,
			  struct v8_position *position)
{
	const struct v8_object calls = v8_object__field(data, V8_OPTIMIZED_INLINED);
	const uint64_t at = (uint64_t)position->inlining * sizeof(struct inlined_call);
	struct v8_function callee;
	struct inlined_call call;
	bool is_open;

	if (calls.type == V8_NO_TYPE || at + sizeof(call) > v8_object__length(&calls) ||
	    !memory__read(reading->memory, calls.address + V8_ARRAY_ITEMS + at, &call,
			  sizeof(call)))
		return false;
	if (call.literal == -1)
		is_open = v8_function__open(&callee, reading->facts, reading->memory,
					    v8_object__word(data, V8_OPTIMIZED_SHARED));
	else
		is_open = open_literal(reading, data, call.literal, &callee);
	if (!is_open || !v8_function__covers(&callee, reading->facts, position->offset) ||
	    !push_frame(reading, &callee, position->offset))
		return false;
	*position = v8_position__unpack(call.position);
	return true;
}

/* What its data leads to was read late, and counts only if that data is still the same code's. */
static bool is_same_compilation(const struct v8_reading *reading, const struct v8_object *data)
{
	uint64_t fields[V8_OPTIMIZED_INLINED / sizeof(uint64_t) + 1];
	struct process_memory now = v8_memory__now(reading->memory);

	return memory__read(&now, data->address, fields, sizeof(fields)) &&
	       V8_IS_POINTER(fields[0]) &&
	       fields[V8_OPTIMIZED_ID / sizeof(uint64_t)] >> 32 ==
		       reading->code->checks[V8_CHECK_TIER] >> 32 &&
	       fields[V8_OPTIMIZED_LITERALS / sizeof(uint64_t)] ==
		       v8_object__word(data, V8_OPTIMIZED_LITERALS) &&
	       fields[V8_OPTIMIZED_INLINED / sizeof(uint64_t)] ==
		       v8_object__word(data, V8_OPTIMIZED_INLINED);
}

/* A function that has baseline code has its bytecode by way of that. */
static bool push_translated(struct v8_reading *reading, const struct v8_function *function,
			    int32_t offset)
{
	const struct v8_layout *layout = &reading->facts->layout;
	struct v8_object bytecode = v8_object__field(&function->shared, V8_SHARED_DATA);

	if (bytecode.type == layout->types.code)
		bytecode = v8_object__field(&bytecode, layout->at.code_data);
	return place_in_bytecode(reading, function, &bytecode, offset);
}

/* Returns the number of frames. */
static size_t translate_call(const struct v8_reading *reading, const struct v8_object *code,
			     const struct v8_object *data, int64_t place,
			     struct v8_translated *frames)
{
	const struct v8_facts *facts = reading->facts;
	const uint64_t start = v8_object__word(code, V8_CODE_START);
	const uint64_t length = memory__number(reading->memory,
					       code->address + facts->layout.at.code_length,
					       sizeof(uint32_t));
	const int64_t call = v8_maglev__find_call(reading->memory, start + length,
						  (uint64_t)place + 1);
	const uint64_t index = FIRST_CALL_ITEM + (uint64_t)call * CALL_ITEMS + CALL_TRANSLATION;
	const struct v8_object table = v8_object__field(data, V8_ARRAY_ITEMS);
	struct process_memory now = v8_memory__now(reading->memory);
	struct v8_bytes translations;
	size_t count = 0;

	if (call < 0 || index >= v8_object__length(data) || table.type == V8_NO_TYPE ||
	    memory__word(&now, code->address + V8_CODE_START) != start)
		return 0;
	translations.data = v8_object__bytes(&table, V8_ARRAY_ITEMS, &translations.size);
	if (translations.data &&
	    memory__word(&now, data->address + V8_ARRAY_ITEMS) == table.address + V8_TAG)
		count = v8_maglev__translate(
			translations,
			(uint32_t)v8_object__int(data, V8_ARRAY_ITEMS + index * sizeof(uint64_t)),
			facts->translation_operands, frames, V8_INLINING_DEPTH_MAX);
	free(translations.data);
	return count;
}

static bool place_in_maglev(struct v8_reading *reading, const struct v8_function *function,
			    const struct v8_object *code, int64_t place)
{
	const struct v8_object data = v8_object__field(code, reading->facts->layout.at.code_data);
	struct v8_translated frames[V8_INLINING_DEPTH_MAX];
	size_t count = translate_call(reading, code, &data, place, frames);

	if (!count)
		return false;
	while (count--) {
		struct v8_function callee;

		if (!open_literal(reading, &data, frames[count].literal, &callee) ||
		    (!count && callee.shared.address != function->shared.address) ||
		    !push_translated(reading, count ? &callee : function, frames[count].offset))
			return false;
	}
	return is_same_compilation(reading, &data);
}

static bool is_maglev(const struct v8_reading *reading, const struct v8_object *code)
{
	return reading->facts->translation_operands[0] &&
	       V8_CODE_KIND(memory__number(reading->memory, code->address + V8_CODE_FLAGS, 1)) ==
		       reading->facts->layout.types.baseline + 1U;
}

static bool place_in_optimized(struct v8_reading *reading, const struct v8_function *function,
			       const struct v8_object *code, int64_t place)
{
	const struct v8_offsets *at = &reading->facts->layout.at;
	const struct v8_object data = v8_object__field(code, at->code_data);
	struct v8_position position = find_position(reading, code, at->code_table, place);

	while (position.inlining >= 0) {
		if (!leave_inlined(reading, &data, &position))
			return false;
	}
	return (!reading->count || is_same_compilation(reading, &data)) &&
	       push_frame(reading, function, position.offset);
}

bool v8_reading__find_frames(struct v8_reading *reading, const struct v8_function *function)
{
	const struct code_place *code = reading->code;
	const struct v8_object runs = v8_object__at(reading->memory, code->checks[V8_CHECK_RUNS]);
	const uint32_t tier = (uint32_t)code->checks[V8_CHECK_TIER];
	const int64_t place = (int64_t)code->place;

	reading->count = 0;
	if (tier == V8_TIER_INTERPRETED)
		return place_in_bytecode(reading, function, &runs, place);
	if (runs.type != reading->facts->layout.types.code)
		return false;
	if (tier == V8_TIER_BASELINE)
		return place_in_baseline(reading, function, &runs, place);
	if (tier != V8_TIER_OPTIMIZED)
		return false;
	if (is_maglev(reading, &runs))
		return place_in_maglev(reading, function, &runs, place);
	return place_in_optimized(reading, function, &runs, place);
}
