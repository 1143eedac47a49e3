/* Finds what belongs to a binary and is kept elsewhere. */
#ifndef WEFT_SYMBOLS_DEBUG_FILE_H
#define WEFT_SYMBOLS_DEBUG_FILE_H

#include <limits.h>

#include "symbols/elf_file.h"
#include "symbols/fetcher.h"

/* Where to look, in this order. All of it is borrowed. */
struct search_path {
	const char *const *debug_dirs; /* ends in NULL; or NULL */
	int process_root;	       /* of a traced process that has its own; or negative */
	int sysroot;		       /* or negative */
	const char *sysroot_path;      /* for people; NULL if there is none */
	struct fetcher *fetcher;       /* or NULL */
};

struct found_file {
	struct elf_file file;
	char path[PATH_MAX]; /* for people */
};

/* Each returns false, with the file closed, if there is none. */

/* The separate debug file of the binary at a path. */
bool find_debug_file(const struct search_path *search, const struct elf_file *binary,
		     const char *path, struct found_file *found);

/* The file into which dwz moved what several debug files share. */
bool find_shared_debug_file(const struct search_path *search, const char *build_id,
			    const char *path, struct found_file *found);

/* A copy of a binary itself. */
bool find_binary(const struct search_path *search, const char *build_id, const char *path,
		 struct found_file *found);

/* Unpacks a binary's MiniDebugInfo. Returns 1 if it has any, 0 if not, or -ENOMEM. */
int open_mini_debug_info(const struct elf_file *binary, struct elf_file *mini);

#endif
