#include "unwind/runtimes/v8/releases.h"

#include <errno.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "symbols/exports.h"

#define POSTMORTEM_PREFIX "v8dbg_"
#define TRANSLATION_OPERANDS \
	"_ZZN2v88internal29TranslationOpcodeOperandCountENS0_17TranslationOpcodeEE6counts"

#define FRAME_SLOT(name) \
	((int)offsetof(struct v8_frame, name) - (int)offsetof(struct v8_frame, caller))
#define MAP_FACT(name)	   (V8_MAP_FACTS + offsetof(struct v8_map_facts, name))
#define ITEM_INDEX(offset) (((offset)-V8_ARRAY_ITEMS) / (int)sizeof(uint64_t))

struct release {
	int32_t major, minor;
	const char *table_type;
	struct v8_offsets at; /* those that V8 does not export, or not in each release */
	bool has_maglev;      /* some builds have */
};

/* A release of Node keeps its V8 for life, and the layout of an isolate is part of its ABI. */
static const struct release releases[] = {
	{ 11,
	  3,
	  "type_ByteArray__BYTE_ARRAY_TYPE",
	  { .isolate_builtins = 72,
	    .isolate_call_fp = 232,
	    .isolate_exit_fp = 384,
	    .isolate_root_fp = 416,
	    .function_code = 48,
	    .code_data = 16,
	    .code_table = 24,
	    .code_length = 56,
	    .bytecode_positions = 32 } },
	{ 12,
	  4,
	  "type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE",
	  { .isolate_builtins = 80,
	    .isolate_call_fp = 240,
	    .isolate_exit_fp = 272,
	    .isolate_root_fp = 424,
	    .function_code = 24,
	    .code_data = 8,
	    .code_table = 16,
	    .code_length = 52,
	    .bytecode_positions = 24,
	    .module_extra = 8 },
	  .has_maglev = true },
};

/* What weft takes for granted, as far as a build says it. One that differs is not known. */
static const struct {
	const char *name;
	int32_t value;
} assumptions[] = {
	{ "TaggedSize", sizeof(uint64_t) },
	{ "SmiShiftSize", 31 },
	{ "FirstNonstringType", V8_STRING_TYPES },
	{ "OneByteStringTag", V8_STRING_ONE_BYTE },
	{ "DeoptimizationDataLiteralArrayIndex", ITEM_INDEX(V8_OPTIMIZED_LITERALS) },
	{ "DeoptimizationDataOptimizationIdIndex", ITEM_INDEX(V8_OPTIMIZED_ID) },
	{ "DeoptimizationDataSharedFunctionInfoIndex", ITEM_INDEX(V8_OPTIMIZED_SHARED) },
	{ "DeoptimizationDataInliningPositionsIndex", ITEM_INDEX(V8_OPTIMIZED_INLINED) },
	{ "class_Map__instance_type__uint16_t", MAP_FACT(type) },
	{ "class_Map__instance_size_in_words__char", MAP_FACT(words) },
	{ "class_Map__inobject_properties_start_or_constructor_function_index__char",
	  MAP_FACT(first_property) },
	{ "class_Script__name__Object", V8_SCRIPT_NAME },
	{ "class_Script__source__Object", V8_SCRIPT_SOURCE },
	{ "class_Script__line_ends__Object", V8_SCRIPT_ID - sizeof(uint64_t) },
	{ "class_SharedFunctionInfo__flags__int", V8_SHARED_ID - sizeof(uint32_t) },
	{ "class_String__length__int32_t", V8_STRING_LENGTH },
	{ "frametype_EntryFrame", V8_FRAME_ENTRY },
	{ "frametype_ConstructEntryFrame", V8_FRAME_CONSTRUCT_ENTRY },
	{ "frametype_WasmFrame", V8_FRAME_WASM },
	{ "off_fp_bytecode_array", FRAME_SLOT(bytecode) },
	{ "off_fp_bytecode_offset", FRAME_SLOT(offset) },
	{ "off_fp_context", FRAME_SLOT(context) },
	{ "off_fp_function", FRAME_SLOT(function) },
};

/* The constants that V8 exports for debuggers. */
struct postmortem {
	struct binary *binary;
	bool lacks; /* something that was asked for */
};

static bool read_exported(struct binary *binary, const char *symbol, int32_t *value)
{
	struct export export;

	return binary__find_export(binary, symbol, &export) &&
	       binary__read(binary, export.address, value, sizeof(*value));
}

static int32_t constant(struct postmortem *constants, const char *name)
{
	char symbol[128];
	int32_t value;

	snprintf(symbol, sizeof(symbol), POSTMORTEM_PREFIX "%s", name);
	if (read_exported(constants->binary, symbol, &value))
		return value;
	constants->lacks = true;
	return 0;
}

static bool take_constants(struct postmortem *constants, const struct release *release,
			   struct v8_facts *facts)
{
	struct v8_offsets *at = &facts->layout.at;

	*at = release->at;
	at->function_shared = (uint8_t)constant(constants,
						"class_JSFunction__shared__SharedFunctionInfo");
	at->code_header = (uint8_t)constant(
		constants, "class_InstructionStream__instruction_start__uintptr_t");
	at->bytecode_start = (uint8_t)constant(constants, "class_BytecodeArray__data__uintptr_t");
	facts->layout.types = (struct v8_types){
		.function = (uint16_t)constant(constants, "type_JSFunction__JS_FUNCTION_TYPE"),
		.shared = (uint16_t)constant(constants,
					     "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE"),
		.script = (uint16_t)constant(constants, "type_Script__SCRIPT_TYPE"),
		.debug_info = (uint16_t)constant(constants, "type_DebugInfo__DEBUG_INFO_TYPE"),
		.scope = (uint16_t)constant(constants, "type_ScopeInfo__SCOPE_INFO_TYPE"),
		.bytecode = (uint16_t)constant(constants,
					       "type_BytecodeArray__BYTECODE_ARRAY_TYPE"),
		.code = (uint16_t)constant(constants, "type_Code__CODE_TYPE"),
		.table = (uint16_t)constant(constants, release->table_type),
		.baseline = (uint16_t)constant(constants, "CodeKindBaseline"),
	};
	facts->uncompiled_type = (uint16_t)constant(
		constants,
		"type_UncompiledDataWithPreparseData__UNCOMPILED_DATA_WITH_PREPARSE_DATA_TYPE");
	for (size_t i = 0; i < ARRAY_SIZE(assumptions); i++) {
		if (constant(constants, assumptions[i].name) != assumptions[i].value)
			return false;
	}
	return !constants->lacks;
}

/* The segment that has an address. */
static bool find_text(struct binary *binary, uint64_t address, struct v8_layout *layout)
{
	GElf_Phdr header;

	for (int i = 0; i < PN_XNUM && gelf_getphdr(binary__elf(binary), i, &header); i++) {
		if (header.p_type == PT_LOAD && address - header.p_vaddr < header.p_memsz) {
			layout->text = header.p_vaddr;
			layout->text_size = header.p_memsz;
			return true;
		}
	}
	return false;
}

static bool take_symbols(struct binary *binary, const struct release *release,
			 struct v8_facts *facts)
{
	struct export isolate, function, sizes;

	if (!binary__find_export(binary, "_ZN2v88internal18g_current_isolate_E", &isolate) ||
	    !binary__find_export(binary, "_ZN2v87Isolate10GetCurrentEv", &function))
		return false;
	facts->layout.isolate_tls = (uint32_t)isolate.address;
	facts->sample_address = function.address;

	/* Without these, baseline code has no lines. */
	if (binary__find_export(binary, "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE",
				&sizes) &&
	    sizes.size <= sizeof(facts->opcode_sizes) &&
	    binary__read(binary, sizes.address, facts->opcode_sizes, sizes.size))
		facts->opcodes = (uint32_t)sizes.size / V8_OPERAND_SCALES;
	/* Nor has Maglev's without these. */
	if (release->has_maglev && binary__find_export(binary, TRANSLATION_OPERANDS, &sizes) &&
	    sizes.size == sizeof(facts->translation_operands))
		binary__read(binary, sizes.address, facts->translation_operands, sizes.size);
	return find_text(binary, function.address, &facts->layout) &&
	       binary__read(binary, function.address, facts->sample, sizeof(facts->sample));
}

/* 0 if the binary does not say. */
static int32_t version_part(struct binary *binary, const char *symbol)
{
	int32_t part;

	return read_exported(binary, symbol, &part) ? part : 0;
}

static int take_facts(struct postmortem *constants, struct runtime_build *build)
{
	struct binary *binary = constants->binary;
	const int32_t major = version_part(binary, "_ZN2v88internal7Version6major_E");
	const int32_t minor = version_part(binary, "_ZN2v88internal7Version6minor_E");
	const struct release *release = NULL;
	struct v8_facts *facts;

	snprintf(build->version, sizeof(build->version), "%d.%d", major, minor);
	for (size_t i = 0; i < ARRAY_SIZE(releases); i++) {
		if (releases[i].major == major && releases[i].minor == minor)
			release = &releases[i];
	}
	if (!release)
		return -ENOTSUP;
	facts = calloc(1, sizeof(*facts));
	if (!facts)
		return -ENOMEM;
	if (!take_constants(constants, release, facts) || !take_symbols(binary, release, facts)) {
		snprintf(build->version, sizeof(build->version), "%d.%d (an unusual build)",
			 release->major, release->minor);
		free(facts);
		return -ENOTSUP;
	}
	build->facts = facts;
	return 0;
}

int v8__recognize(struct binary *binary, struct runtime_build *build)
{
	struct postmortem constants = { binary };

	/* Every release has had this one. */
	constant(&constants, "SmiTag");
	return constants.lacks ? -ENOENT : take_facts(&constants, build);
}
