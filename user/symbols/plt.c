#include "symbols/plt.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "arch/arch.h"
#include "base/hashmap.h"
#include "base/util.h"

/* Maps the addresses of GOT slots to the names that the loader fills them by. */
static int add_slots(const struct arch_plt *plt, struct hashmap *slots, Elf *elf, Elf_Scn *section,
		     const GElf_Shdr *header)
{
	Elf_Scn *table = elf_getscn(elf, header->sh_link);
	Elf_Data *relocations, *symbols;
	GElf_Shdr table_header;
	GElf_Rela rela;
	GElf_Sym sym;
	int err = 0;

	if (!gelf_getshdr(table, &table_header) || table_header.sh_type != SHT_DYNSYM ||
	    !section_data(elf_getscn(elf, table_header.sh_link)))
		return 0;
	relocations = section_data(section);
	symbols = section_data(table);
	for (int i = 0; !err && gelf_getrela(relocations, i, &rela); i++) {
		const uint64_t type = GELF_R_TYPE(rela.r_info);
		char *name;

		if ((type != plt->relocations[0] && type != plt->relocations[1]) ||
		    !gelf_getsym(symbols, (int)GELF_R_SYM(rela.r_info), &sym))
			continue;
		name = elf_strptr(elf, table_header.sh_link, sym.st_name);
		if (name && name[0])
			err = hashmap__set(slots, rela.r_offset, name);
	}
	return err;
}

static int add_stub(struct symtab *symtab, const char *target, uint64_t start, size_t size)
{
	struct symbol stub = { .start = start, .end = start + size, .sized = true, .local = true };
	char *name;

	if (vec__reserve(&symtab->made_names, 1) || asprintf(&name, "%s@plt", target) < 0)
		return -ENOMEM;
	symtab->made_names.items[symtab->made_names.count++] = name;
	stub.name = name;
	return vec__push(&symtab->symbols, stub);
}

static int add_stubs(const struct arch_plt *plt, struct symtab *symtab, const struct hashmap *slots,
		     Elf_Scn *section)
{
	const Elf_Data *data = section_data(section);
	GElf_Shdr header;
	size_t size;
	int err = 0;

	if (!data || !gelf_getshdr(section, &header))
		return 0;
	for (size_t at = 0; !err && at < data->d_size; at += size) {
		const uint64_t start = header.sh_addr + at;
		const struct plt_place place = { (const unsigned char *)data->d_buf + at,
						 data->d_size - at, start, header.sh_entsize };
		const char *target;
		uint64_t slot;

		size = plt->read_stub(&place, &slot);
		target = slot ? hashmap__find(slots, slot) : NULL;
		if (target)
			err = add_stub(symtab, target, start, size);
	}
	return err;
}

int symtab__add_plt(struct symtab *symtab, const struct elf_file *file)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got" };
	struct hashmap slots = {};
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	const struct arch *arch;
	GElf_Ehdr ehdr;
	int err = 0;

	arch = gelf_getehdr(file->elf, &ehdr) ? arch__of_elf(ehdr.e_machine) : NULL;
	if (!arch)
		return 0;
	while (!err && (section = elf_nextscn(file->elf, section))) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
			err = add_slots(&arch->plt, &slots, file->elf, section, &header);
	}
	for (size_t i = 0; !err && i < ARRAY_SIZE(sections); i++)
		err = add_stubs(&arch->plt, symtab, &slots, elf_file__section(file, sections[i]));
	hashmap__clear(&slots, NULL);
	return err;
}
