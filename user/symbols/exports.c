#include "symbols/exports.h"

#include <string.h>
#include <unistd.h>

#include "symbols/internal.h"

#define NAME_SIZE_MAX 128
#define BUCKET_MAX    4096 /* of symbols; linkers make them of a few */

/* How a section of SHT_GNU_HASH begins. A filter, the buckets and the hashes follow. */
struct hash_header {
	uint32_t buckets;
	uint32_t first_hashed; /* among the symbols */
	uint32_t filter_words, filter_shift;
};

struct symbol_table {
	struct binary *binary;
	GElf_Shdr symbols, names;
};

static bool is_named(const struct symbol_table *table, const GElf_Sym *sym, const char *name)
{
	const size_t size = strlen(name) + 1;
	char text[NAME_SIZE_MAX];

	return size <= sizeof(text) &&
	       binary__read(table->binary, table->names.sh_addr + sym->st_name, text, size) &&
	       !memcmp(text, name, size);
}

/* Reads some hundred bytes. Every binary is asked, and Node's table has megabytes. */
static bool look_up(const struct symbol_table *table, uint64_t hashes_at, const char *name,
		    GElf_Sym *sym)
{
	const uint32_t wanted = (uint32_t)elf_gnu_hash(name);
	struct binary *binary = table->binary;
	struct hash_header header;
	uint32_t first, hash = 0;

	if (!binary__read(binary, hashes_at, &header, sizeof(header)) || !header.buckets)
		return false;
	hashes_at += sizeof(header) + header.filter_words * sizeof(uint64_t);
	if (!binary__read(binary, hashes_at + wanted % header.buckets * sizeof(first), &first,
			  sizeof(first)) ||
	    !first || first < header.first_hashed)
		return false;
	hashes_at += header.buckets * sizeof(first);

	/* The lowest bit of a hash marks the last of its bucket. */
	for (uint64_t i = first; !(hash & 1) && i < first + (uint64_t)BUCKET_MAX; i++) {
		if (!binary__read(binary, hashes_at + (i - header.first_hashed) * sizeof(hash),
				  &hash, sizeof(hash)))
			return false;
		if ((hash | 1) == (wanted | 1) &&
		    binary__read(binary, table->symbols.sh_addr + i * sizeof(*sym), sym,
				 sizeof(*sym)) &&
		    sym->st_shndx != SHN_UNDEF && is_named(table, sym, name))
			return true;
	}
	return false;
}

static bool search(Elf *elf, Elf_Scn *section, size_t names, const char *name, GElf_Sym *sym)
{
	Elf_Data *symbols = section_data(section);

	for (int i = 0; symbols && i < INT32_MAX && gelf_getsym(symbols, i, sym); i++) {
		if (sym->st_shndx != SHN_UNDEF &&
		    !strcmp(elf_strptr(elf, names, sym->st_name) ?: "", name))
			return true;
	}
	return false;
}

bool binary__find_export(struct binary *binary, const char *name, struct export *export)
{
	const struct elf_file *file = binary__file(binary);
	Elf_Scn *symbols = elf_file__section_of_type(file, SHT_DYNSYM);
	struct symbol_table table = { binary };
	GElf_Shdr hashes;
	GElf_Sym sym;
	bool found;

	if (!symbols || !gelf_getshdr(symbols, &table.symbols) ||
	    !gelf_getshdr(elf_getscn(file->elf, table.symbols.sh_link), &table.names))
		return false;
	if (gelf_getclass(file->elf) == ELFCLASS64 &&
	    gelf_getshdr(elf_file__section_of_type(file, SHT_GNU_HASH), &hashes))
		found = look_up(&table, hashes.sh_addr, name, &sym);
	else
		found = search(file->elf, symbols, table.symbols.sh_link, name, &sym);
	if (found)
		*export = (struct export){ sym.st_value, sym.st_size };
	return found;
}

bool binary__read(struct binary *binary, uint64_t address, void *to, size_t size)
{
	const struct elf_file *file = binary__file(binary);
	GElf_Phdr header;

	for (int i = 0; !file->image && i < PN_XNUM && gelf_getphdr(file->elf, i, &header); i++) {
		const uint64_t into = address - header.p_vaddr;

		if (header.p_type != PT_LOAD || into >= header.p_memsz ||
		    size > header.p_memsz - into)
			continue;
		if (into >= header.p_filesz) {
			memset(to, 0, size);
			return true;
		}
		return size <= header.p_filesz - into &&
		       pread(file->fd, to, size, (off_t)(header.p_offset + into)) == (ssize_t)size;
	}
	return false;
}
