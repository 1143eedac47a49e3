#include "symbols/symtab.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"

/* Where the section of a symbol ends, or 0 if the symbol is not of the table's kind. */
static uint64_t end_of_section(const struct symtab *symtab, Elf *elf, const GElf_Sym *sym)
{
	const int type = GELF_ST_TYPE(sym->st_info);
	GElf_Shdr header;

	if (symtab->of_data ? type != STT_OBJECT || !sym->st_size :
			      type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
		return 0;
	if (sym->st_shndx == SHN_UNDEF || sym->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(elf, sym->st_shndx), &header))
		return 0;
	if (!(header.sh_flags & (symtab->of_data ? SHF_WRITE : SHF_EXECINSTR)) ||
	    sym->st_value < header.sh_addr)
		return 0;
	return header.sh_addr + header.sh_size;
}

static bool read_symbol(const struct symtab *symtab, Elf *elf, const GElf_Shdr *table,
			const GElf_Sym *sym, struct symbol *symbol)
{
	const uint64_t limit = end_of_section(symtab, elf, sym);

	if (sym->st_value >= limit)
		return false;
	*symbol = (struct symbol){
		.name = elf_strptr(elf, table->sh_link, sym->st_name),
		.start = sym->st_value,
		.end = sym->st_value + MIN(sym->st_size, limit - sym->st_value),
		.sized = sym->st_size != 0,
		.local = GELF_ST_BIND(sym->st_info) == STB_LOCAL,
		.resolver = GELF_ST_TYPE(sym->st_info) == STT_GNU_IFUNC,
	};
	/* What lies behind an exported label may be any function that was stripped. */
	if (!symbol->sized)
		symbol->end = table->sh_type == SHT_DYNSYM ? symbol->start + 1 : limit;
	/* $x and $d only mark where an Arm assembler went over to code or to data. */
	return symbol->name && symbol->name[0] && (symbol->sized || symbol->name[0] != '$');
}

int symtab__add_table(struct symtab *symtab, const struct elf_file *file, GElf_Word type)
{
	Elf_Scn *section = elf_file__section_of_type(file, type);
	const size_t count = symtab->symbols.count;
	Elf_Data *data = section_data(section);
	struct symbol symbol;
	GElf_Shdr table;
	GElf_Sym sym;
	int err = 0;

	if (!data || !gelf_getshdr(section, &table) ||
	    !section_data(elf_getscn(file->elf, table.sh_link)))
		return 0;
	for (int i = 0; !err && gelf_getsym(data, i, &sym); i++) {
		if (read_symbol(symtab, file->elf, &table, &sym, &symbol))
			err = vec__push(&symtab->symbols, symbol);
	}
	if (err)
		return err;
	return symtab->symbols.count > count;
}

/*
 * Of the names for one address, people know the exported one with the fewest underscores, and then
 * the shortest: read and not __read, open and not open64. Weak names count as exported, since most
 * of libc's are.
 */
static int compare_aliases(const struct symbol *a, const struct symbol *b)
{
	int order = COMPARE(b->sized, a->sized) ?: COMPARE(a->local, b->local);

	if (!order)
		order = COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
	if (!order)
		order = COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"));
	return order ?: strcmp(a->name, b->name);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: compare_aliases(a, b);
}

static int set_aliases_apart(struct symtab *symtab)
{
	struct symbol *symbols = symtab->symbols.items;
	size_t kept = 0;

	vec__for_each(&symtab->symbols, symbol) {
		if (!kept || symbols[kept - 1].start != symbol->start)
			symbols[kept++] = *symbol;
		else if (vec__push(&symtab->aliases, *symbol))
			return -ENOMEM;
	}
	symtab->symbols.count = kept;
	return 0;
}

int symtab__finish(struct symtab *symtab)
{
	uint64_t covered = 0;
	int err;

	vec__sort(&symtab->symbols, compare_symbols);
	err = set_aliases_apart(symtab);
	for (size_t i = 0; !err && i < symtab->symbols.count; i++) {
		struct symbol *symbol = &symtab->symbols.items[i];

		if (symbol->sized)
			covered = MAX(covered, symbol->end);
		else if (symbol->start < covered)
			continue; /* a label inside a function */
		else if (i + 1 < symtab->symbols.count)
			symbol->end = MIN(symbol->end, symbol[1].start);
		err = ranges__add(&symtab->ranges, symbol->start, symbol->end, i);
	}
	ranges__sort(&symtab->ranges);
	return err;
}

const struct symbol *symtab__find(const struct symtab *symtab, uint64_t address)
{
	const struct range *range = ranges__find(&symtab->ranges, address);

	return range ? &symtab->symbols.items[range->value] : NULL;
}

void symtab__clear(struct symtab *symtab)
{
	vec__for_each(&symtab->made_names, name)
		free(*name);
	vec__free(&symtab->made_names);
	vec__free(&symtab->symbols);
	vec__free(&symtab->aliases);
	ranges__clear(&symtab->ranges);
}
