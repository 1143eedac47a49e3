#include "symbols/runtime.h"

#include <string.h>

#include "base/util.h"
#include "symbols/internal.h"

/* Code that throws but never catches or cleans up has no table of handlers, only an import. */
static const struct {
	const char *prefix;
	enum runtime runtime;
} telling_symbols[] = {
	{ "__cxa_throw", RUNTIME_THROWS },	 { "__cxa_rethrow", RUNTIME_THROWS },
	{ "__gxx_personality", RUNTIME_THROWS }, { "_ZSt", RUNTIME_THROWS },
	{ "_Unwind_Raise", RUNTIME_THROWS },	 { "swapcontext", RUNTIME_FIBERS },
	{ "makecontext", RUNTIME_FIBERS },	 { "jump_fcontext", RUNTIME_FIBERS },
};

static enum runtime runtime_by_symbols(const struct elf_file *file, GElf_Word type)
{
	Elf_Scn *section = elf_file__section_of_type(file, type);
	Elf_Data *data = section_data(section);
	GElf_Shdr table;
	GElf_Sym sym;

	if (!data || !gelf_getshdr(section, &table))
		return RUNTIME_PLAIN;
	for (int i = 0; gelf_getsym(data, i, &sym); i++) {
		const char *name = elf_strptr(file->elf, table.sh_link, sym.st_name) ?: "";

		for (size_t j = 0; j < ARRAY_SIZE(telling_symbols); j++) {
			const char *prefix = telling_symbols[j].prefix;

			if (!strncmp(name, prefix, strlen(prefix)))
				return telling_symbols[j].runtime;
		}
	}
	return RUNTIME_PLAIN;
}

bool binary__is_go(const struct binary *binary)
{
	const struct elf_file *file = binary__file(binary);

	return elf_file__section(file, ".go.buildinfo") || elf_file__section(file, ".gopclntab");
}

enum runtime binary__runtime(const struct binary *binary)
{
	const struct elf_file *file = binary__file(binary);

	if (binary__is_go(binary))
		return RUNTIME_GO;
	if (elf_file__section(file, ".gcc_except_table"))
		return RUNTIME_THROWS;
	return runtime_by_symbols(file, SHT_DYNSYM) ?: runtime_by_symbols(file, SHT_SYMTAB);
}

/* A position-independent program has a library's type, and a flag that says what it is. */
bool binary__is_library(const struct binary *binary)
{
	const struct elf_file *file = binary__file(binary);
	Elf_Data *data = section_data(elf_file__section_of_type(file, SHT_DYNAMIC));
	GElf_Ehdr header;
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
		if (entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_PIE)
			return false;
	}
	return !gelf_getehdr(file->elf, &header) || header.e_type != ET_EXEC;
}
