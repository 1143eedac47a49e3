#include "arch/site_search.h"

#include <errno.h>
#include <stdlib.h>

#include "base/util.h"

#define FUNCTION_BYTES_MAX (16 * MIB)

int site_search__leave_out(struct site_search *search, const char *reason)
{
	search->result->why_not = reason;
	return SITES_LEFT_OUT;
}

bool site_search__is_own(const struct site_search *search, uint64_t address)
{
	return code_range__holds(&search->common.body, address) ||
	       code_range__holds(&search->common.cold, address);
}

int site_search__note_call(struct site_search *search, uint64_t target, uint64_t return_address)
{
	if (target == search->common.body.start)
		search->result->recurses = true;
	else if (site_search__is_own(search, target) && target != return_address)
		return site_search__leave_out(search, "it calls into its own middle");
	return 0;
}

bool site_search__jump_matters(struct site_search *search, uint64_t target)
{
	/* The cold part is the one that the function jumps into: static functions may share a name. */
	if (!search->common.cold.size)
		search->common.cold = search->function->cold_part(search->function->file, target);
	if (!site_search__is_own(search, target))
		return true;
	if (target < search->common.body.start || target > search->common.entry)
		return false;
	search->loops = true;
	return true;
}

static int scan_part(struct site_search *search, const struct code_range *part, part_scanner *scan)
{
	const char *why_not;
	uint8_t *code;
	int ret;

	if (!part->size)
		return 0;
	if (part->size > FUNCTION_BYTES_MAX)
		return site_search__leave_out(search, "its symbol does not fit the file");
	code = malloc(part->size);
	if (!code)
		return -ENOMEM;
	why_not = search->function->read(search->function->file, part, code);
	ret = why_not ? site_search__leave_out(search, why_not) : scan(search, part, code);
	free(code);
	return ret;
}

int site_search__run(struct site_search *search, part_scanner *scan)
{
	const struct call_site *common = &search->common;
	int ret;

	search->common.body = search->function->body;
	ret = scan_part(search, &common->body, scan);
	ret = ret ?: scan_part(search, &common->cold, scan);
	vec__for_each(&search->result->sites, site) {
		site->entry = common->entry;
		site->body = common->body;
		site->cold = common->cold;
		if (search->loops && site->flags & SITE_ENTRY)
			site->flags |= SITE_LOOP_HEAD;
	}
	return ret;
}
