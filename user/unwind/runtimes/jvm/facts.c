#include "unwind/runtimes/jvm/facts.h"

#include <errno.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "symbols/exports.h"

#define ENTRIES_MAX 2048
#define NAME_SIZE   80

/* The entries of the two tables, which have not changed since Java 6. */
struct field_entry {
	uint64_t type, name, declared_as;
	uint64_t is_static;
	uint64_t offset, address;
};

struct type_entry {
	uint64_t name, parent;
	uint32_t traits[4];
	uint64_t size;
};

enum need {
	NEED_ALWAYS,
	NEED_IN_17,
	NEED_IN_21,
	NEED_VALUE, /* it is not stored, but must be what weft's own structures assume */
};

struct wanted {
	const char *type;
	const char *field; /* NULL for the size of the type */
	size_t to;	   /* in the facts; or the value */
	enum need need;
};

#define AT(member)	    offsetof(struct jvm_facts, at.member)
#define OWN(member)	    offsetof(struct jvm_facts, own.member)
#define VARIABLE(member)    offsetof(struct jvm_facts, variables.member)
#define FIXED(type, member) offsetof(struct type, member), NEED_VALUE
#define KNOWN_CLASS(name)   "_klasses[static_cast<int>(vmClassID::" name "_klass_knum)]"

static const struct wanted wanted[] = {
	{ "Abstract_VM_Version", "_vm_major_version", VARIABLE(major) },
	{ "Abstract_VM_Version", "_vm_minor_version", VARIABLE(minor) },
	{ "Abstract_VM_Version", "_vm_security_version", VARIABLE(update) },

	{ "JavaThread", "_osthread", AT(thread_os) },
	{ "JavaThread", "_stack_base", AT(thread_stack_end) },
	{ "JavaThread", "_anchor", AT(thread_anchor) },
	{ "JavaThread", "_thread_state", AT(thread_state) },
	{ "JavaThread", "_terminated", AT(thread_terminated) },
	{ "JavaThread", "_vframe_array_head", AT(thread_unpacking) },
	{ "JavaThread", "_threadObj", AT(thread_object) },
	{ "OSThread", "_pthread_id", AT(os_pthread) },
	{ "JavaCallWrapper", "_anchor", AT(wrapper_anchor) },
	{ "JavaFrameAnchor", "_last_Java_sp", FIXED(jvm_anchor, sp) },
	{ "JavaFrameAnchor", "_last_Java_pc", FIXED(jvm_anchor, pc) },
	{ "JavaFrameAnchor", "_last_Java_fp", FIXED(jvm_anchor, fp) },

	{ "Universe", "_collectedHeap", VARIABLE(heap) },
	{ "CollectedHeap", "_total_collections", OWN(collections) },

	{ "CodeCache", "_low_bound", VARIABLE(code_start) },
	{ "CodeCache", "_high_bound", VARIABLE(code_end) },
	{ "CodeCache", "_heaps", VARIABLE(heaps) },
	{ "GrowableArrayBase", "_len", OWN(list_length) },
	{ "GrowableArray<int>", "_data", OWN(list_items) },
	{ "CodeHeap", "_memory", OWN(heap_memory) },
	{ "CodeHeap", "_segmap", OWN(heap_map) },
	{ "CodeHeap", "_log2_segment_size", OWN(heap_shift) },
	{ "VirtualSpace", "_low", OWN(space_start) },
	{ "HeapBlock", NULL, sizeof(struct jvm_block), NEED_VALUE },
	{ "HeapBlock::Header", "_used", FIXED(jvm_block, used) },

	{ "StubRoutines", "_call_stub_return_address", VARIABLE(call_return) },
	{ "AbstractInterpreter", "_code", VARIABLE(interpreter) },
	{ "StubQueue", "_stub_buffer", OWN(queue_buffer) },
	{ "StubQueue", "_buffer_limit", OWN(queue_limit) },
	{ "StubQueue", "_queue_end", OWN(queue_end) },
	{ "InterpreterCodelet", "_size", OWN(codelet_size) },
	{ "InterpreterCodelet", "_description", OWN(codelet_description) },

	{ "CodeBlob", "_name", AT(blob_name) },
	{ "CodeBlob", "_size", AT(blob_size) },
	{ "CodeBlob", "_header_size", AT(blob_header_size) },
	{ "CodeBlob", "_code_begin", AT(blob_code) },
	{ "CodeBlob", "_frame_complete_offset", AT(blob_frame_complete) },
	{ "CodeBlob", "_frame_size", AT(blob_frame_words) },
	{ "CompiledMethod", "_method", AT(nmethod_method) },
	{ "CompiledMethod", "_deopt_handler_begin", AT(nmethod_deopt) },
	{ "CompiledMethod", "_deopt_mh_handler_begin", AT(nmethod_deopt_handle) },
	{ "CompiledMethod", "_scopes_data_begin", OWN(nmethod_scopes) },
	{ "nmethod", NULL, AT(nmethod_size) },
	{ "nmethod", "_compile_id", AT(nmethod_id) },
	{ "nmethod", "_verified_entry_point", AT(nmethod_entry) },
	{ "nmethod", "_stub_offset", AT(nmethod_stubs) },
	{ "nmethod", "_scopes_pcs_offset", AT(nmethod_places) },
	{ "nmethod", "_dependencies_offset", AT(nmethod_places_end) },
	{ "nmethod", "_orig_pc_offset", AT(nmethod_original_pc) },
	{ "nmethod", "_metadata_offset", OWN(nmethod_metadata) },
	{ "PcDesc", NULL, sizeof(struct jvm_place), NEED_VALUE },
	{ "PcDesc", "_pc_offset", FIXED(jvm_place, offset) },
	{ "PcDesc", "_scope_decode_offset", FIXED(jvm_place, scope) },

	{ "Method", NULL, AT(method_size) },
	{ "Method", "_constMethod", AT(method_const) },
	{ "Method", "_flags", OWN(method_flags), NEED_IN_17 },
	{ "ConstMethod", NULL, AT(const_size) },
	{ "ConstMethod", "_constMethod_size", AT(const_words) },
	{ "ConstMethod", "_constants", AT(const_pool) },
	{ "ConstMethod", "_code_size", AT(const_code_size) },
	{ "ConstMethod", "_name_index", AT(const_name) },
	{ "ConstMethod", "_flags", OWN(const_flags), NEED_IN_17 },
	{ "ConstMethod", "_flags._flags", OWN(const_flags), NEED_IN_21 },
	{ "ConstantPool", NULL, AT(pool_size) },
	{ "ConstantPool", "_pool_holder", AT(pool_class) },
	{ "ConstantPool", "_source_file_name_index", AT(pool_source) },
	{ "Klass", "_name", AT(class_name) },
	{ "Symbol", "_length", FIXED(jvm_symbol, length) },
	{ "Symbol", "_body", sizeof(struct jvm_symbol), NEED_VALUE },

	{ "vmClasses", KNOWN_CLASS("Thread"), VARIABLE(thread_class) },
	{ "vmClasses", KNOWN_CLASS("String"), VARIABLE(string_class) },
	{ "InstanceKlass", "_constants", AT(class_pool) },
	{ "InstanceKlass", "_fields", OWN(class_fields), NEED_IN_17 },
	{ "InstanceKlass", "_java_fields_count", OWN(class_field_count), NEED_IN_17 },
	{ "InstanceKlass", "_fieldinfo_stream", OWN(class_fields), NEED_IN_21 },
	{ "CompressedOops", "_narrow_oop._base", VARIABLE(reference_base) },
	{ "CompressedOops", "_narrow_oop._shift", VARIABLE(reference_shift) },
	{ "JVMFlag", NULL, OWN(flag_size) },
	{ "JVMFlag", "_name", OWN(flag_name) },
	{ "JVMFlag", "_addr", OWN(flag_value) },
	{ "JVMFlag", "flags", VARIABLE(flags) },
	{ "JVMFlag", "numFlags", VARIABLE(flag_count) },
};

struct reading {
	struct jvm_facts *facts;
	struct process_memory *memory;
	uint64_t bias;
	bool found[ARRAY_SIZE(wanted)];
};

int jvm__recognize(struct binary *binary, struct runtime_build *build)
{
	struct export fields, types;
	struct jvm_facts *facts;

	if (!binary__find_export(binary, "gHotSpotVMStructs", &fields) ||
	    !binary__find_export(binary, "gHotSpotVMTypes", &types))
		return -ENOENT;
	if (gelf_getclass(binary__elf(binary)) != ELFCLASS64) {
		snprintf(build->version, sizeof(build->version), "(32-bit)");
		return -ENOTSUP;
	}
	facts = malloc(sizeof(*facts));
	if (!facts)
		return -ENOMEM;
	*facts = (struct jvm_facts){ fields.address, types.address };
	build->facts = facts;
	return 0;
}

static void read_name(struct process_memory *memory, uint64_t address, char name[static NAME_SIZE])
{
	memory__read(memory, address, name, NAME_SIZE);
	name[NAME_SIZE - 1] = '\0';
}

static bool is_wanted_type(const char *type)
{
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		if (!strcmp(wanted[i].type, type))
			return true;
	}
	return false;
}

static bool store(struct reading *reading, const struct wanted *want, uint64_t value)
{
	char *const to = (char *)reading->facts + want->to;

	if (want->need == NEED_VALUE)
		return value == want->to;
	if (want->to >= offsetof(struct jvm_facts, variables)) {
		/* One that is lower has yet to be relocated. */
		*(uint64_t *)to = value > reading->bias ? value - reading->bias : 0;
		return value > reading->bias;
	}
	*(uint16_t *)to = (uint16_t)value;
	return value <= UINT16_MAX;
}

static void take(struct reading *reading, const char *type, const char *field, uint64_t value)
{
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		if (!strcmp(wanted[i].type, type) && !strcmp(wanted[i].field ?: "", field))
			reading->found[i] = store(reading, &wanted[i], value);
	}
}

static void read_fields(struct reading *reading)
{
	struct process_memory *memory = reading->memory;
	const uint64_t table = memory__word(memory, reading->bias + reading->facts->fields_table);
	char type[NAME_SIZE] = "", field[NAME_SIZE];
	struct field_entry entry;
	uint64_t last_type = 0;

	for (size_t i = 0; i < ENTRIES_MAX; i++) {
		if (!memory__read(memory, table + i * sizeof(entry), &entry, sizeof(entry)) ||
		    !entry.type)
			return;
		if (entry.type != last_type)
			read_name(memory, entry.type, type);
		last_type = entry.type;
		if (!is_wanted_type(type))
			continue;
		read_name(memory, entry.name, field);
		take(reading, type, field,
		     (uint32_t)entry.is_static ? entry.address : entry.offset);
	}
}

static void read_types(struct reading *reading)
{
	struct process_memory *memory = reading->memory;
	const uint64_t table = memory__word(memory, reading->bias + reading->facts->types_table);
	struct type_entry entry;
	char type[NAME_SIZE];

	for (size_t i = 0; i < ENTRIES_MAX; i++) {
		if (!memory__read(memory, table + i * sizeof(entry), &entry, sizeof(entry)) ||
		    !entry.name)
			return;
		read_name(memory, entry.name, type);
		take(reading, type, "", entry.size);
	}
}

static void find_flags(const struct reading *reading)
{
	struct process_memory *memory = reading->memory;
	struct jvm_facts *facts = reading->facts;
	const uint64_t table = memory__word(memory, reading->bias + facts->variables.flags);
	const uint64_t count = memory__word(memory, reading->bias + facts->variables.flag_count);

	for (size_t i = 0; i < MIN(count, ENTRIES_MAX); i++) {
		const uint64_t flag = table + i * facts->own.flag_size;
		uint64_t *variable = NULL;
		char name[NAME_SIZE];

		read_name(memory, memory__word(memory, flag + facts->own.flag_name), name);
		if (!strcmp(name, "UseCompressedOops"))
			variable = &facts->compresses_references;
		else if (!strcmp(name, "UseCompressedClassPointers"))
			variable = &facts->compresses_classes;
		else if (!strcmp(name, "UseZGC"))
			variable = &facts->uses_zgc;
		else if (!strcmp(name, "UseShenandoahGC"))
			variable = &facts->uses_shenandoah;
		if (variable)
			*variable = memory__word(memory, flag + facts->own.flag_value) -
				    reading->bias;
		if (facts->compresses_references && facts->compresses_classes && facts->uses_zgc &&
		    facts->uses_shenandoah)
			return;
	}
}

static bool has_all(const struct reading *reading)
{
	const struct jvm_facts *facts = reading->facts;
	const enum need other = facts->major == 17 ? NEED_IN_21 : NEED_IN_17;

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		if (!reading->found[i] && wanted[i].need != other)
			return false;
	}
	return sizeof(struct jvm_block) + facts->at.nmethod_size < JVM_NMETHOD_BYTES &&
	       facts->at.const_size <= UINT8_MAX;
}

static unsigned int read_number(const struct reading *reading, uint64_t variable)
{
	if (!variable)
		return 0;
	return (unsigned int)memory__number(reading->memory, reading->bias + variable,
					    sizeof(uint32_t));
}

static int check_version(const struct reading *reading, struct runtime_build *build)
{
	struct jvm_facts *facts = reading->facts;
	const struct jvm_variables *variables = &facts->variables;
	bool is_known;

	facts->major = read_number(reading, variables->major);
	is_known = facts->major == 17 || facts->major == 21;
	snprintf(build->version, sizeof(build->version), "%u.%u.%u%s", facts->major % 1000,
		 read_number(reading, variables->minor) % 1000,
		 read_number(reading, variables->update) % 1000,
		 is_known && !has_all(reading) ? " (an unusual build)" : "");
	return is_known && has_all(reading) ? 0 : -ENOTSUP;
}

/* It looks at the process as it is now. */
static bool has_interpreter(const struct reading *reading)
{
	const uint64_t variable = reading->facts->variables.interpreter;

	memory__forget(reading->memory);
	return variable && memory__word(reading->memory, reading->bias + variable);
}

/*
 * The tables are of use only once the library has been relocated and its constructors have run.
 * That is sure when the interpreter exists, but where to look for that is itself in the tables.
 *
 * What an earlier try has found can only tell that it is too early. Until the loader has mapped the
 * variables, bytes of the file lie in their place, and only the process's own table rules that out.
 */
static bool is_ready(struct reading *reading)
{
	struct jvm_variables *variables = &reading->facts->variables;

	if (variables->interpreter && !has_interpreter(reading))
		return false;
	variables->interpreter = 0;
	read_fields(reading);
	return has_interpreter(reading);
}

int jvm__read_facts(struct runtime_build *build, struct process_memory *memory, uint64_t bias)
{
	struct jvm_facts *facts = build->facts;
	struct reading reading = { facts, memory, bias };
	int err;

	if (facts->complete)
		return 0;
	if (!is_ready(&reading))
		return -EAGAIN;
	memory__forget(memory);
	read_fields(&reading);
	read_types(&reading);
	err = check_version(&reading, build);
	if (!err)
		find_flags(&reading);
	/* A process that has gone meanwhile says nothing of the build. */
	if (!has_interpreter(&reading))
		return -EAGAIN;
	facts->complete = !err;
	return err;
}
