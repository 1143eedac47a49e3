#include "record/calls/escapes.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "arch/arch.h"
#include "base/hashmap.h"
#include "base/util.h"

static const struct escape {
	const char *glob;
	uint8_t flags;
	bool takes_ucontext; /* of SITE_RESTORE: its first argument is no jmp_buf */
} escapes[] = {
	{ "__cxa_throw", SITE_THROW },
	{ "__cxa_rethrow", SITE_THROW },
	{ "_Unwind_Resume", SITE_THROW },
	{ "__cxa_begin_catch", SITE_CATCH },

	/* Rust's, in both of its manglings, and Go's. */
	{ "rust_panic", SITE_THROW },
	{ "_R*10rust_panic", SITE_THROW },
	{ "_ZN3std9panicking*7cleanup17h*", SITE_CATCH },
	{ "_R*3std9panicking*7cleanup", SITE_CATCH },
	{ "runtime.gopanic", SITE_THROW },

	{ "longjmp", SITE_RESTORE },
	{ "_longjmp", SITE_RESTORE },
	{ "siglongjmp", SITE_RESTORE },
	{ "__longjmp_chk", SITE_RESTORE },
	{ "setcontext", SITE_RESTORE, .takes_ucontext = true },
};

struct search {
	const struct code_file *file;
	site_list_t *sites;
	struct hashmap seen; /* by start, since one function has several of these names */
	struct function_sites found;
};

static const struct escape *escape_named(const char *name)
{
	char bare[128]; /* without @plt, or a version */

	snprintf(bare, sizeof(bare), "%.*s", (int)strcspn(name, "@"), name);
	for (size_t i = 0; i < ARRAY_SIZE(escapes); i++) {
		if (!fnmatch(escapes[i].glob, bare, 0))
			return &escapes[i];
	}
	return NULL;
}

/* In what the function's first argument points at. */
static uint16_t offset_of_sp(const struct escape *escape)
{
	const struct arch_probes *probes = arch__native()->probes;

	if (escape->flags != SITE_RESTORE)
		return 0;
	return escape->takes_ucontext ? probes->ucontext_sp : probes->jmp_buf_sp;
}

/* Only its entry gets a probe, so it does not matter if the rest could take none. */
static int consider(struct search *search, const struct symbol *symbol)
{
	const struct escape *escape = escape_named(symbol->name);
	const site_list_t *found = &search->found.sites;
	int err;

	if (!escape || hashmap__find_number(&search->seen, symbol->start))
		return 0;
	err = hashmap__set_number(&search->seen, symbol->start, true);
	if (!err)
		err = code_file__find_sites(search->file, symbol, &search->found);
	if (err || !found->count)
		return err;
	return vec__push(search->sites,
			 (struct call_site){ .address = found->items->address,
					     .jump.displacement = offset_of_sp(escape),
					     .flags = escape->flags });
}

int escapes__find_sites(const struct code_file *file, site_list_t *sites)
{
	struct search search = { file, sites };
	int err = 0;

	vec__for_each(&file->symtab->symbols, symbol) {
		if (!err)
			err = consider(&search, symbol);
	}
	vec__for_each(&file->symtab->aliases, alias) {
		if (!err)
			err = consider(&search, alias);
	}
	hashmap__clear(&search.seen, NULL);
	vec__free(&search.found.sites);
	return err;
}
