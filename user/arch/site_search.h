/* What the search for a function's sites is like on every architecture. */
#ifndef WEFT_ARCH_SITE_SEARCH_H
#define WEFT_ARCH_SITE_SEARCH_H

#include "arch/probes.h"

/* Ends the work on one function; never an errno. */
#define SITES_LEFT_OUT 1

struct site_search {
	const struct function_code *function;
	struct function_sites *result;
	struct call_site common; /* its entry is the architecture's to set */
	bool loops;		 /* a jump may come back to the entry */
};

/* Adds the sites of the body, or of the cold part. Returns 0, SITES_LEFT_OUT or an error. */
typedef int part_scanner(struct site_search *search, const struct code_range *part,
			 const uint8_t *code);

/* Has both parts scanned, and completes their sites. Returns as the scanner does. */
int site_search__run(struct site_search *search, part_scanner *scan);

int site_search__leave_out(struct site_search *search, const char *reason);
bool site_search__is_own(const struct site_search *search, uint64_t address);

/* These take the target of a direct branch. The first returns 0 or SITES_LEFT_OUT. */
int site_search__note_call(struct site_search *search, uint64_t target, uint64_t return_address);
/* Whether it leaves the function, or comes back to its entry. */
bool site_search__jump_matters(struct site_search *search, uint64_t target);

#endif
