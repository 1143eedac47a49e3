/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Where one HotSpot process keeps what weft reads. The offsets come from its own tables. */
#ifndef WEFT_BPF_RUNTIMES_JVM_LAYOUT_H
#define WEFT_BPF_RUNTIMES_JVM_LAYOUT_H

#include <linux/types.h>

#define JVM_HEAPS	  3
#define JVM_NMETHOD_BYTES 512 /* of its header, at most */

/* A JavaFrameAnchor: where a thread has left generated code. All zeros while it has not. */
struct jvm_anchor {
	__u64 sp;
	__u64 pc; /* 0 for the word below sp */
	__u64 fp;
};

/* What comes before each blob of the code cache. */
struct jvm_block {
	__u64 segments;
	__u8 used;
};

/* The text follows. */
struct jvm_symbol {
	__u16 references;
	__u16 hash; /* drawn at random when the symbol is made */
	__u16 length;
};

#define JVM_SYMBOL_LENGTH_MAX 1024 /* a longer one is cut */

/* Of the first word of a jvm_symbol, what stays the same for all its life. */
#define JVM_SYMBOL_STAMP(word) ((__u64)(__u32)((word) >> 16))

struct jvm_offsets {
	__u16 thread_os; /* in a JavaThread */
	__u16 thread_stack_end;
	__u16 thread_anchor;
	__u16 thread_state;
	__u16 thread_terminated;
	__u16 thread_unpacking;
	__u16 thread_object;
	__u16 os_pthread;
	__u16 wrapper_anchor; /* in a JavaCallWrapper */

	__u16 blob_name; /* in a CodeBlob */
	__u16 blob_size;
	__u16 blob_header_size;
	__u16 blob_code;
	__u16 blob_frame_complete;
	__u16 blob_frame_words;

	__u16 nmethod_size; /* a blob with a header of this size is a compiled method */
	__u16 nmethod_method;
	__u16 nmethod_id;
	__u16 nmethod_entry;
	__u16 nmethod_stubs;
	__u16 nmethod_places;
	__u16 nmethod_places_end;
	__u16 nmethod_deopt;
	__u16 nmethod_deopt_handle;
	__u16 nmethod_original_pc;

	__u16 method_size;
	__u16 method_const;
	__u16 const_size; /* of a ConstMethod, which the bytecodes and then their lines follow */
	__u16 const_words;
	__u16 const_pool;
	__u16 const_code_size;
	__u16 const_name;
	__u16 pool_size; /* of a ConstantPool, which its entries follow */
	__u16 pool_class;
	__u16 pool_source;
	__u16 class_name;
	__u16 class_pool;
};

/* The way from a java.lang.Thread to the bytes of its name. */
struct jvm_objects {
	__u64 base; /* these two expand a reference of 4 bytes */
	__u8 shift;
	__u8 reference_size;
	__u16 thread_name; /* 0 if the way is not known */
	__u16 string_value;
	__u16 array_length;
	__u16 array_bytes;
};

/* A part of the code cache, with a byte for each segment that tells how far back its blob begins. */
struct jvm_heap {
	__u64 start;
	__u64 map;
};

/* From the start of the interpreter. */
struct jvm_codelets {
	__u32 start, end;
};

struct jvm_layout {
	__u64 code_start, code_end;
	struct jvm_heap heaps[JVM_HEAPS]; /* ascending; the last is repeated if there are fewer */
	__u64 call_return;		  /* to where Java returns when native code has called it */
	__u64 collections; /* where the heap counts them; 0 if that tells nothing of classes */
	__u64 interpreter;
	__u32 interpreter_size;
	struct jvm_codelets returns; /* where calls come back to it */
	struct jvm_codelets entries; /* where methods begin */
	__u8 segment_shift;
	__u8 has_continuations;
	__u8 has_load_barriers; /* its collector is ZGC or Shenandoah */
	struct jvm_objects objects;
	struct jvm_offsets at;
};

/*
 * Its code_place has a Method and the index of a bytecode, or an nmethod and an offset in its code.
 * These are added to the place.
 */
#define JVM_PLACE_COMPILED (1ULL << 32)
#define JVM_PLACE_LOOSE	   (1ULL << 33) /* it need not be one for which HotSpot has kept a line */

/* The memory of an unloaded class goes to the next, which may differ in nothing but its names. */
enum jvm_method_check {
	JVM_CHECK_CLASS_NAME, /* the addresses of two symbols */
	JVM_CHECK_NAME,
	JVM_CHECK_STAMPS, /* and their stamps */
	JVM_CHECK_LINES,  /* the first bytes of the table */
};

enum jvm_nmethod_check {
	JVM_CHECK_ID, /* no two compilations have the same */
	JVM_CHECK_METHOD,
};

/* Of the word with which a table of lines begins, the bytes that are the method's own. */
static inline __u64 jvm_lines_check(__u64 word, __u64 room)
{
	return room < sizeof(word) ? word & ((1ULL << room * 8) - 1) : word;
}

#endif
