/* What a build of HotSpot says of its own structures, in the tables that it exports for debuggers. */
#ifndef WEFT_UNWIND_RUNTIMES_JVM_FACTS_H
#define WEFT_UNWIND_RUNTIMES_JVM_FACTS_H

#include "unwind/runtimes/managed.h"

/* A PcDesc. An nmethod has them in the order of their offsets. */
struct jvm_place {
	int32_t offset; /* in its code */
	uint32_t scope; /* where its innermost method is in the scopes; or 0 */
	uint32_t unused[2];
};

/* Offsets that only the recorder needs. */
struct jvm_own_offsets {
	uint16_t collections;			    /* in the heap of objects */
	uint16_t heap_memory, heap_map, heap_shift; /* in a CodeHeap */
	uint16_t space_start;
	uint16_t list_length, list_items;
	uint16_t queue_buffer, queue_limit, queue_end; /* in the interpreter's StubQueue */
	uint16_t codelet_size, codelet_description;

	uint16_t nmethod_scopes, nmethod_metadata;
	uint16_t method_flags; /* 17 */
	uint16_t const_flags;

	uint16_t class_fields, class_field_count;
	uint16_t flag_size, flag_name, flag_value;
};

/* Variables, at the file's own addresses. */
struct jvm_variables {
	uint64_t major, minor, update;
	uint64_t heap; /* that of objects */
	uint64_t code_start, code_end, heaps;
	uint64_t interpreter, call_return;
	uint64_t thread_class, string_class;
	uint64_t reference_base, reference_shift;
	uint64_t flags, flag_count;
};

struct jvm_facts {
	uint64_t fields_table, types_table; /* the exported pointers */

	/* The rest is read from the first process that has got far enough. */
	bool complete;
	unsigned int major;
	struct jvm_offsets at;
	struct jvm_own_offsets own;
	struct jvm_variables variables;
	/* Variables too; 0 if not found. */
	uint64_t compresses_references, compresses_classes, uses_zgc, uses_shenandoah;
};

/* As a runtime's recognize. Only a running process tells the version. */
int jvm__recognize(struct binary *binary, struct runtime_build *build);

/* Completes the build's facts and version, if need be. Returns as a runtime's lay_out. */
int jvm__read_facts(struct runtime_build *build, struct process_memory *memory, uint64_t bias);

#endif
