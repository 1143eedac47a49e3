/*
 * An external linker may merge the table into another section, and its header lacks two addresses
 * that a reader needs. So the way to it leads through the runtime's struct moduledata, which has no
 * symbol in a stripped file, and is known by its shape.
 */
#include "symbols/go/module.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"
#include "symbols/internal.h"

/* .go.buildinfo has a head, and then the toolchain's version, with its length in a byte. */
#define VERSION_AT  33
#define VERSION_MAX 127

/* The words of a moduledata: the table's address, and then a slice of three words for each part. */
#define WORD_TABLE     0
#define WORD_NAMES     1
#define WORD_FUNCTIONS 13
#define WORD_ENTRIES   16
#define WORD_LAST_PC   21
#define WORD_TEXT      22
#define WORD_FUNCDATA  38
#define COVERAGE_WORDS 2 /* came before that with Go 1.20 */
#define MODULE_WORDS   (WORD_FUNCDATA + COVERAGE_WORDS + 1)

#define HEADER_ROOM 256 /* with its padding, at most */

typedef VEC(uint64_t) word_list_t;

/* 19 for go1.19.8, or 0. */
static unsigned int read_release(const struct elf_file *file)
{
	static const char prefix[] = "go1.";
	const Elf_Data *data = section_data(elf_file__section(file, ".go.buildinfo"));
	char version[VERSION_MAX + 1] = "";
	const uint8_t *bytes;
	const char *found;

	if (!data || data->d_size <= VERSION_AT)
		return 0;
	bytes = data->d_buf;
	memcpy(version, bytes + VERSION_AT,
	       MIN(MIN(bytes[VERSION_AT - 1], VERSION_MAX), data->d_size - VERSION_AT));
	found = strstr(version, prefix);
	return found ? (unsigned int)MIN(strtoul(found + strlen(prefix), NULL, 10), UINT8_MAX) : 0;
}

/* From an address to the end of its section; or empty. */
static struct go_bytes bytes_at(const struct elf_file *file, uint64_t address)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(file->elf, section))) {
		const Elf_Data *data;
		uint64_t into;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS ||
		    !(header.sh_flags & SHF_ALLOC) || address - header.sh_addr >= header.sh_size)
			continue;
		into = address - header.sh_addr;
		data = section_data(section);
		if (data && into < data->d_size)
			return (struct go_bytes){ (const uint8_t *)data->d_buf + into,
						  data->d_size - into };
	}
	return (struct go_bytes){ 0 };
}

/* In a position-independent file, some linkers leave a pointer to the loader altogether. */
static void relocate(const struct elf_file *file, uint64_t address, word_list_t *words)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Rela rela;

	while ((section = elf_nextscn(file->elf, section))) {
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
		    !(header.sh_flags & SHF_ALLOC))
			continue;
		data = section_data(section);
		for (int i = 0; data && gelf_getrela(data, i, &rela); i++) {
			const uint64_t index = (rela.r_offset - address) / sizeof(uint64_t);

			if (!GELF_R_SYM(rela.r_info) && index < words->count)
				words->items[index] = (uint64_t)rela.r_addend;
		}
	}
}

static int read_words(const struct elf_file *file, word_list_t *words)
{
	Elf_Scn *section = elf_file__section(file, ".go.module") ?:
				   elf_file__section(file, ".noptrdata");
	const Elf_Data *data = section_data(section);
	GElf_Shdr header;

	if (!data || data->d_size < MODULE_WORDS * sizeof(uint64_t) ||
	    !gelf_getshdr(section, &header))
		return -EBADMSG;
	words->items = malloc(data->d_size);
	if (!words->items)
		return -ENOMEM;
	words->count = words->capacity = data->d_size / sizeof(uint64_t);
	memcpy(words->items, data->d_buf, words->count * sizeof(uint64_t));
	relocate(file, header.sh_addr, words);
	return 0;
}

/* Each slice is as long as its capacity, and lies behind the one before. */
static bool is_module(const uint64_t *words)
{
	uint64_t before = words[WORD_TABLE];

	if (words[WORD_NAMES] - words[WORD_TABLE] > HEADER_ROOM)
		return false;
	for (const uint64_t *slice = words + WORD_NAMES; slice <= words + WORD_FUNCTIONS;
	     slice += 3) {
		if (slice[0] <= before || !slice[1] || slice[1] != slice[2])
			return false;
		before = slice[0];
	}
	return words[WORD_ENTRIES] == words[WORD_FUNCTIONS];
}

static int open_table(const struct binary *binary, const uint64_t *module, unsigned int release,
		      struct pclntab **table)
{
	const struct elf_file *file = binary__file(binary);
	const struct pclntab_source source = {
		.table = bytes_at(file, module[WORD_TABLE]),
		.funcdata = bytes_at(file,
				     module[WORD_FUNCDATA + (release >= 20 ? COVERAGE_WORDS : 0)]),
		.text = module[WORD_TEXT],
		.text_end = module[WORD_LAST_PC],
		.release = release,
	};
	uint64_t offset;

	/* The last function may be a mark of one byte, just past the code. */
	if (!binary__code_offset(binary, source.text, source.text_end - source.text - 1, &offset))
		return -EBADMSG;
	return pclntab__new(&source, table);
}

int go_module__open(const struct binary *binary, struct pclntab **table)
{
	const struct elf_file *file = binary__file(binary);
	const unsigned int release = read_release(file);
	word_list_t words = { 0 };
	size_t at = 0;
	int err;

	if (release < GO_RELEASE_MIN || release > GO_RELEASE_MAX ||
	    gelf_getclass(file->elf) != ELFCLASS64)
		return -ENOTSUP;
	err = read_words(file, &words);
	while (!err && !is_module(words.items + at)) {
		if (++at + MODULE_WORDS > words.count)
			err = -EBADMSG;
	}
	if (!err)
		err = open_table(binary, words.items + at, release, table);
	vec__free(&words);
	return err;
}

int symtab__add_go(struct symtab *symtab, struct pclntab *table)
{
	struct go_function function;
	int err = 0;

	for (uint32_t i = 0; !err && i < pclntab__count(table); i++) {
		if (pclntab__function_at(table, i, &function))
			err = vec__push(&symtab->symbols,
					(struct symbol){ function.name, function.start,
							 function.end, .sized = true });
	}
	return err;
}
