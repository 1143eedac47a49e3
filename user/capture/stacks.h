/*
 * The distinct stacks of a sealed capture. A stack is a path in one tree of frames, and the reason
 * why it ended. Frames, paths and stacks are each numbered from 1; 0 is none.
 */
#ifndef WEFT_CAPTURE_STACKS_H
#define WEFT_CAPTURE_STACKS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"
#include "capture/event.h"

/* Of the paths in a file. */
#define PATH_DEPTH_MAX 4096

struct stack_table;

/* Stored in captures: only grows. */
enum frame_flag {
	FRAME_KERNEL = 1 << 0,
	FRAME_INLINED = 1 << 1,
	FRAME_GUESSED = 1 << 2,	   /* found without CFI */
	FRAME_UNNAMED = 1 << 3,	   /* its function reads file+0xoffset */
	FRAME_NOTE = 1 << 4,	   /* no function, but a word on the time, such as [no stack] */
	FRAME_MANAGED = 1 << 5,	   /* a function of Python, Java, JavaScript or Go */
	FRAME_FOLDED = 1 << 6,	   /* that runtime's own, and shown only on request */
	FRAME_RECURSIVE = 1 << 30, /* stands for several levels; in no capture */
};

struct frame {
	const char *function; /* never NULL */
	const char *source;   /* or NULL */
	uint32_t line;
	uint32_t binary; /* among the capture's names, or BINARY_NONE */
	uint32_t flags;
	uint64_t address; /* 0, unless query/located_stacks.h has made the frame; never stored */
};

struct call_path {
	uint32_t caller; /* a path with a lower number, or 0 */
	uint32_t frame;
	uint32_t depth; /* 1 for one without a caller */
};

struct stack {
	uint32_t path; /* of its innermost frame; user frames come before the kernel's */
	enum stack_end ended;
	uint32_t native_path; /* the table sets it: the path as it is stored, whatever is shown */
};

int stack_table__new(struct stack_table **table);
void stack_table__delete(struct stack_table *table);

/*
 * Each gives the number of an equal one if there is one. Strings are copied. Any frame or path that
 * is referred to must be in the table.
 */
int stack_table__add_frame(struct stack_table *table, const struct frame *frame, uint32_t *number);
int stack_table__add_path(struct stack_table *table, uint32_t caller, uint32_t frame,
			  uint32_t *number);
int stack_table__add_stack(struct stack_table *table, const struct stack *stack, uint32_t *number);

/* Has a stack show another path. It is still found as the one that it was. */
void stack_table__show_as(struct stack_table *table, uint32_t stack, uint32_t path);

/*
 * Each returns NULL for a number that the table lacks, but every table has STACK_UNSEALED, without
 * frames. Valid until something is added; a frame's strings last as long as the table.
 */
const struct frame *stack_table__frame(const struct stack_table *table, uint32_t number);
const struct call_path *stack_table__path(const struct stack_table *table, uint32_t number);
const struct stack *stack_table__stack(const struct stack_table *table, uint32_t number);

struct frame_list {
	VEC(uint32_t) numbers;
};

/* Replaces the list with the frames of a path, outermost first. */
int stack_table__unfold(const struct stack_table *table, uint32_t path, struct frame_list *list);

const char *stack_end__name(enum stack_end end);

#endif
