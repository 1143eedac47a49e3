/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Where one release of CPython keeps what weft reads. An offset of 0 is a field that it lacks. */
#ifndef WEFT_BPF_RUNTIMES_PYTHON_LAYOUT_H
#define WEFT_BPF_RUNTIMES_PYTHON_LAYOUT_H

#include <linux/types.h>

/* The same in every release. */
struct python_object {
	__u64 references;
	__u64 type;
	__u64 size; /* of a string, in characters; of bytes */
	__u64 hash; /* or -1, until something has asked for it */
};

#define PYTHON_STRING_STATE	 32
#define PYTHON_STRING_KIND(s)	 ((s) >> 2 & 7) /* the bytes of a character */
#define PYTHON_STRING_COMPACT	 (1 << 5)	/* the characters follow the header */
#define PYTHON_STRING_ASCII	 (1 << 6)
#define PYTHON_STRING_LENGTH_MAX 1024

struct python_offsets {
	__u8 minor;

	__u8 thread_id; /* in a PyThreadState */
	__u8 thread_frame;
	__u8 thread_cframe;
	__u8 cframe_frame; /* these two count only if there is a thread_cframe */
	__u8 cframe_previous;

	__u8 frame_size; /* as far as it is read */
	__u8 frame_previous;
	__u8 frame_code;
	__u8 frame_place; /* a pointer if there is a code_bytecode, and else a number */
	__u8 frame_top;	  /* a pointer in 3.9, and a number in 3.10 */
	__u8 frame_owner;
	__u8 frame_is_entry;

	__u8 code_size; /* likewise */
	__u8 code_name;
	__u8 code_file;
	__u8 code_first_line;
	__u8 code_lines;
	__u8 code_first_traceable;
	__u8 code_bytecode;

	__u8 ascii_text; /* in a string */
	__u8 compact_text;
};

struct python_layout {
	__u64 code_type;
	__u64 evaluator; /* _PyEval_EvalFrameDefault() */
	__u32 evaluator_size;
	struct python_offsets at;
};

/* Its code_place has the code object, and the offset of an instruction in bytes, or this. */
#define PYTHON_NOT_STARTED (~0ULL)

/* Of a code_place's checks. */
enum python_check {
	PYTHON_CHECK_LINES, /* the address of the table */
	PYTHON_CHECK_SHAPE,
	PYTHON_CHECK_NAME,
	PYTHON_CHECK_FILE,
};

#endif
