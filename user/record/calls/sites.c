#include "record/calls/sites.h"

#include <gelf.h>
#include <unistd.h>

#include "arch/arch.h"
#include "symbols/matching.h"

const struct arch *arch_of_code(Elf *elf)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || gelf_getclass(elf) != ELFCLASS64)
		return NULL;
	return arch__of_elf(header.e_machine);
}

bool is_native_code(Elf *elf)
{
	return arch_of_code(elf) == arch__native();
}

static const char *read_code(const void *ctx, const struct code_range *range, uint8_t *bytes)
{
	const struct code_file *file = ctx;
	uint64_t offset;

	if (!binary__code_offset(file->binary, range->start, range->size, &offset))
		return "its symbol does not fit the file";
	if (pread(file->fd, bytes, range->size, (off_t)offset) != (ssize_t)range->size)
		return "its code cannot be read";
	return NULL;
}

static struct code_range find_cold_part(const void *ctx, uint64_t address)
{
	const struct code_file *file = ctx;
	const struct symbol *symbol = symtab__find(file->symtab, address);

	if (!symbol || !symbol->sized || !symbol__is_cold_part(symbol))
		return (struct code_range){ 0 };
	return (struct code_range){ symbol->start, symbol->end - symbol->start };
}

int code_file__find_sites(const struct code_file *file, const struct symbol *function,
			  struct function_sites *result)
{
	const struct function_code code = {
		.body = { function->start, function->end - function->start },
		.read = read_code,
		.cold_part = find_cold_part,
		.file = file,
	};

	*result = (struct function_sites){ .sites = result->sites };
	result->sites.count = 0;
	if (!function->sized)
		result->why_not = "its symbol has no size";
	else if (function->resolver)
		result->why_not =
			"it is an ifunc, which only chooses the function that does the work";
	else
		return arch_of_code(binary__elf(file->binary))->probes->find_sites(&code, result);
	return 0;
}
