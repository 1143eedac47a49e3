/*
 * Where in their files the frames of a sealed capture were.
 *
 * A stack is told from another by what its frames are called, so one stack stands for many places
 * in the same functions. Each of those is a variant of the stack: an address for each of its frames
 * that can have one. A stack's variants are numbered from 1; 0 is none. They are kept apart from
 * the table of stacks, so that nothing which goes by stacks has its rows split by address.
 */
#ifndef WEFT_CAPTURE_ADDRESSES_H
#define WEFT_CAPTURE_ADDRESSES_H

#include "base/interner.h"
#include "capture/stacks.h"

/* Stored in captures as it is: a number, shifted left past these bits. */
typedef uint64_t file_address_t;

#define ADDRESS_IS_RETURN (1 << 0) /* the frame is a caller, and was not interrupted there */
#define ADDRESS_IS_OFFSET (1 << 1) /* in the file, which was not at hand to tell the address */
#define ADDRESS_SHIFT	  2

typedef VEC(file_address_t) file_addresses_t;

/* The last byte of a caller's call: a return address may be in the next line, or function. */
static inline uint64_t file_address__instruction(file_address_t address)
{
	return (address >> ADDRESS_SHIFT) - (address & ADDRESS_IS_RETURN);
}

/* An inlined function is at the address of the frame that holds it. */
static inline bool frame__has_address(const struct frame *frame)
{
	return frame->binary != BINARY_NONE && !(frame->flags & FRAME_INLINED);
}

/*
 * For each frame with an address, innermost first, the index of the address among that frame's.
 * Outer frames mostly have but one, so the zeros at the end are left out.
 */
struct variant {
	const uint32_t *indexes;
	size_t count;
};

typedef VEC(struct variant) variant_list_t;

/* All zeros is an empty one. Only addresses.c writes to it. */
struct address_table {
	struct hashmap by_frame; /* of file_addresses_t */
	struct hashmap by_stack; /* of variant_list_t */
	struct interner known_addresses, known_variants;
	VEC(uint32_t) key;
};

void address_table__clear(struct address_table *table);

/*
 * Takes the addresses of a stack, outermost first, and gives the number of that variant. It is 0 if
 * there are none, or not as many as the stack has room for.
 */
int address_table__add(struct address_table *table, const struct stack_table *stacks,
		       const file_addresses_t *addresses, struct ev_stack *stack);

/* The reverse. The list is empty if the table lacks the variant, or that does not fit the stack. */
int address_table__find(const struct address_table *table, const struct stack_table *stacks,
			struct ev_stack stack, file_addresses_t *addresses);

/* For the reader of a file. Each returns -EBADMSG for one that the table has already. */
int address_table__append_address(struct address_table *table, uint32_t frame,
				  file_address_t address);
int address_table__append_variant(struct address_table *table, uint32_t stack,
				  struct variant variant);

#endif
