#include "query/kindred_syscalls.h"

#include <stdbool.h>
#include <string.h>

#include "base/edit_distance.h"

#define LETTERS_A_TYPO 4
#define STEM_MIN       4

/* The kernel names a variant by adding letters: fsync and fdatasync, read and pread64. */
static bool is_stem_of(const char *stem, const char *name)
{
	if (strlen(stem) < STEM_MIN)
		return false;
	for (; *stem && *name; name++)
		stem += *stem == *name;
	return !*stem;
}

size_t syscall_kinship(const char *typed, const char *name)
{
	const size_t edits = edit_distance(typed, name);

	if (is_stem_of(typed, name) || is_stem_of(name, typed) ||
	    edits <= strlen(typed) / LETTERS_A_TYPO)
		return edits;
	return 0;
}
