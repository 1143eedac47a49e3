/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Where V8 keeps what weft reads, in a build that does not compress its pointers. */
#ifndef WEFT_BPF_RUNTIMES_V8_LAYOUT_H
#define WEFT_BPF_RUNTIMES_V8_LAYOUT_H

#include <linux/types.h>

/* A word of the heap is an object's address plus 1, or has a small integer in its upper half. */
#define V8_TAG		   1
#define V8_WEAK		   2 /* added to a pointer that does not keep its object alive */
#define V8_IS_POINTER(w)   (((w) & (V8_TAG | V8_WEAK)) == V8_TAG)
#define V8_IS_SMALL_INT(w) (!(__u32)(w))
#define V8_SMALL_INT(w)	   ((__s32)((w) >> 32))

/*
 * An object begins with a pointer to its map, which has its type. A collector that has copied it
 * puts the new address there, without a tag.
 */
#define V8_MAP_FACTS 8
#define V8_NO_TYPE   0xffff

struct v8_map_facts {
	__u8 words;	     /* of each of its objects, if they are all alike */
	__u8 first_property; /* among those */
	__u8 unused[2];
	__u16 type;
};

/* A function whose key is computed has its name in a property. Returns where, or 0 for none. */
static inline __u64 v8_name_property(const struct v8_map_facts *map)
{
	return map->first_property < map->words ? map->first_property * sizeof(__u64) : 0;
}

/* These are the same in each release that weft knows. */
#define V8_ARRAY_LENGTH	  8
#define V8_ARRAY_ITEMS	  16
#define V8_FUNCTION_SIZE  56
#define V8_FUNCTION_TYPES 17 /* that follow one another */

#define V8_SHARED_DATA	 8  /* a SharedFunctionInfo is what all closures of a function share */
#define V8_SHARED_NAME	 16 /* or a ScopeInfo, once it is compiled */
#define V8_SHARED_SCRIPT 32
#define V8_SHARED_ID	 52 /* among the functions of its script */
#define V8_SHARED_SIZE	 56

#define V8_DEBUG_SCRIPT 24 /* a DebugInfo can stand between the two */

#define V8_SCRIPT_SOURCE     8
#define V8_SCRIPT_NAME	     16
#define V8_SCRIPT_FIRST_LINE 24
#define V8_SCRIPT_ID	     64 /* never used again in its isolate */
#define V8_SCRIPT_SIZE	     72

#define V8_STRING_HASH	   8
#define V8_STRING_LENGTH   12
#define V8_STRING_TEXT	   16 /* or the string that has the text */
#define V8_STRING_TYPES	   128
#define V8_STRING_FORM(t)  ((t)&7) /* 0 if the text follows */
#define V8_STRING_ONE_BYTE 8

#define V8_CODE_START	40
#define V8_CODE_FLAGS	48
#define V8_CODE_SIZE	64 /* as far as it is read */
#define V8_CODE_KIND(f) ((f)&15)

/* The data of optimized code is an array. */
#define V8_OPTIMIZED_LITERALS (V8_ARRAY_ITEMS + 2 * 8)
#define V8_OPTIMIZED_ID	      (V8_ARRAY_ITEMS + 5 * 8) /* never used again in its isolate */
#define V8_OPTIMIZED_SHARED   (V8_ARRAY_ITEMS + 6 * 8)
#define V8_OPTIMIZED_INLINED  (V8_ARRAY_ITEMS + 7 * 8)

#define V8_SCOPE_FLAGS		   8
#define V8_SCOPE_LOCALS		   24
#define V8_SCOPE_HEADER		   32
#define V8_SCOPE_IS_MODULE(f)	   (((f)&15) == 3)
#define V8_SCOPE_HAS_CLASS	   (1 << 10)
#define V8_SCOPE_HAS_NAME	   (3 << 12)
#define V8_SCOPE_HAS_INFERRED_NAME (1 << 14)
#define V8_SCOPE_NAME_SIZE	   16
#define V8_SCOPE_LISTED_LOCALS	   75 /* the names of so many are in a table of their own */

/* What lies around a frame pointer. Only frames that run bytecode have the first two. */
struct v8_frame {
	__u64 offset; /* in the interpreter: from the pointer to the bytecode */
	__u64 bytecode;
	__u64 arguments;
	__u64 function;
	__u64 context; /* or else twice the type of a frame that runs no function */
	__u64 caller;  /* the frame pointer points here */
	__u64 return_address;
};

#define V8_FRAME_ENTRY		 1
#define V8_FRAME_CONSTRUCT_ENTRY 2
#define V8_FRAME_WASM		 4

struct v8_offsets {
	__u16 isolate_builtins; /* where the first begins */
	__u16 isolate_call_fp;	/* of a plain call of C, and then its return address */
	__u16 isolate_exit_fp;
	__u16 isolate_root_fp; /* of the outermost entry frame */

	__u8 function_shared;
	__u8 function_code;
	__u8 code_data;	 /* the bytecode, for baseline code */
	__u8 code_table; /* leads to offsets in that, or else to positions in the source */
	__u8 code_length;
	__u8 code_header; /* the size of what lies before its instructions */
	__u8 bytecode_positions;
	__u8 bytecode_start;
	__u8 module_extra; /* bytes in the ScopeInfo of a module, before its locals */
};

struct v8_types {
	__u16 function, shared, script, debug_info, scope, bytecode, code;
	__u16 table;	/* of bytes, that belongs to code */
	__u16 baseline; /* a kind of code. Optimized kinds are above it. */
};

struct v8_layout {
	__u64 text, text_size; /* the binary's code */
	__u32 isolate_tls;     /* the current isolate, within the binary's block */
	struct v8_offsets at;
	struct v8_types types;
};

/* Where a ScopeInfo has the function's name, its inferred name and its range, if it has them. */
static inline __u64 v8_scope_names(const struct v8_offsets *at, __u32 flags, __u32 locals)
{
	const __u64 names = locals < V8_SCOPE_LISTED_LOCALS ? locals : 1;

	return V8_SCOPE_HEADER + (V8_SCOPE_IS_MODULE(flags) ? at->module_extra : 0) +
	       (names + locals + !!(flags & V8_SCOPE_HAS_CLASS)) * sizeof(__u64);
}

/* What the place of a code_place is. */
enum v8_tier {
	V8_TIER_UNKNOWN,     /* nothing: only the function is known */
	V8_TIER_INTERPRETED, /* an offset in bytecode */
	V8_TIER_BASELINE,    /* these two: of a byte of an instruction */
	V8_TIER_OPTIMIZED,
	V8_TIER_WASM, /* nothing, and neither is the function known */
};

/*
 * Of a code_place's checks. No key depends on where an object is, so it outlasts collections. The
 * address, of the closure, is filled in only for a sighting.
 */
enum v8_check {
	V8_CHECK_ISOLATE,
	V8_CHECK_FUNCTION, /* v8_function_id(); without a script, the header of its name */
	V8_CHECK_TIER,	   /* in the upper half, what tells one compilation from another */
	V8_CHECK_RUNS,	   /* in a sighting, its bytecode or code; in a key, its computed name */
};

static inline __u64 v8_function_id(__u64 script_id, __u32 id_in_script)
{
	return script_id | id_in_script;
}

#endif
