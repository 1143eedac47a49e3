/* From an instruction of a Python function to its line. */
#ifndef WEFT_UNWIND_RUNTIMES_PYTHON_LINES_H
#define WEFT_UNWIND_RUNTIMES_PYTHON_LINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct python_lines {
	unsigned int minor; /* the format has changed in 3.10 and in 3.11 */
	const uint8_t *table;
	size_t size;
	bool cut; /* there is more of it */
	uint32_t first_line;
};

/* The place is in bytes of the bytecode. Returns 0 if it has no line, or the table does not say. */
uint32_t python_lines__find(const struct python_lines *lines, uint64_t place);

#endif
