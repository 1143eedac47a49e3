#include "record/calls/go_sites.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "arch/arch.h"
#include "arch/go.h"
#include "base/util.h"
#include "symbols/go/pclntab.h"

#define PROLOGUE_MAX 256

/* All but gopark run on the system stack, and have the goroutine as their first argument. */
static const char *const functions[] = {
	[GOROUTINE_RUN] = "runtime.execute",
	[GOROUTINE_PARK] = "runtime.gopark",
	[GOROUTINE_READY] = "runtime.ready",
	[GOROUTINE_EXIT] = "runtime.goexit0",
};

/* Of goid in struct g. Go 1.23 put syscallbp before it, and Go 1.25 took out gobuf.ret. */
static unsigned int id_offset(unsigned int release)
{
	return release == 23 || release == 24 ? 160 : 152;
}

static bool locate(const struct code_file *file, const struct go_function *function,
		   enum goroutine_step step, uint64_t *offset)
{
	const struct arch_go *arch = arch__native()->frames->go;
	uint8_t bytes[PROLOGUE_MAX];
	const struct code code = { bytes, MIN(function->end - function->start, sizeof(bytes)) };
	int into;

	if (!binary__code_offset(file->binary, function->start, code.size, offset) ||
	    pread(file->fd, bytes, code.size, (off_t)*offset) != (ssize_t)code.size)
		return false;
	into = step == GOROUTINE_PARK ? arch->probe_past_check(&code) : arch->probe_in_check(&code);
	*offset += (uint64_t)MAX(into, 0);
	return into >= 0;
}

/* A wrapper for callers in assembler has the same name, and no check of the stack. */
static bool find_site(const struct code_file *file, struct pclntab *table, enum goroutine_step step,
		      uint64_t *offset)
{
	struct go_function function;

	vec__for_each(&file->symtab->symbols, symbol) {
		if (!strcmp(symbol->name, functions[step]) &&
		    pclntab__find(table, symbol->start, &function) &&
		    !strcmp(function.name, functions[step]) &&
		    locate(file, &function, step, offset))
			return true;
	}
	return false;
}

int go_sites__find(const struct code_file *file, struct uprobe_places *places)
{
	struct pclntab *table = binary__go_table(file->binary);
	uint64_t offsets[ARRAY_SIZE(functions)];
	int err = 0;

	for (enum goroutine_step step = 0; step < ARRAY_SIZE(functions); step++) {
		if (!table || !find_site(file, table, step, &offsets[step]))
			return -ENOTSUP;
	}
	for (enum goroutine_step step = 0; !err && step < ARRAY_SIZE(functions); step++)
		err = uprobe_places__add(places, offsets[step],
					 GO_SITE(step, id_offset(pclntab__release(table))));
	return err;
}
