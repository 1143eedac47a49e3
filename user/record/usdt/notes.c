#include "record/usdt/notes.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "arch/arch.h"
#include "arch/operands.h"
#include "base/log.h"
#include "base/util.h"
#include "symbols/elf_file.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE  3

/* A note's description is this, and then its three strings. */
struct note_addresses {
	uint64_t probe;
	uint64_t base; /* where .stapsdt.base was; prelink moves a file without mending its notes */
	uint64_t semaphore;
};

static Elf_Scn *find_section(Elf *elf, const char *wanted, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, header) ?
					   elf_strptr(elf, names, header->sh_name) :
					   NULL;

		if (name && !strcmp(name, wanted))
			return section;
	}
	return NULL;
}

/* The kernel finds a semaphore by its offset, in a mapping that can be written to. */
static bool find_semaphore(Elf *elf, uint64_t address, uint64_t *offset)
{
	GElf_Phdr segment;

	for (int i = 0; i < PN_XNUM && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_W &&
		    address - segment.p_vaddr < segment.p_filesz) {
			*offset = address - segment.p_vaddr + segment.p_offset;
			return *offset % sizeof(uint16_t) == 0;
		}
	}
	return false;
}

/* Messages quote these strings, and a terminal must not act on them. */
static bool is_printable(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}

static bool decode(struct binary *binary, const char *at, size_t size, uint64_t base,
		   struct usdt_note *note)
{
	const char **const strings[] = { &note->provider, &note->name, &note->arguments };
	const char *const end = at + size;
	struct note_addresses addresses;
	uint64_t moved;

	if (size < sizeof(addresses))
		return false;
	memcpy(&addresses, at, sizeof(addresses));
	at += sizeof(addresses);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		const char *nul = memchr(at, '\0', (size_t)(end - at));

		if (!nul || !is_printable(at))
			return false;
		*strings[i] = at;
		at = nul + 1;
	}
	moved = base && addresses.base ? base - addresses.base : 0;
	note->address = addresses.probe + moved;
	if (!binary__code_offset(binary, note->address, 1, &note->offset))
		return false;
	return !addresses.semaphore ||
	       find_semaphore(binary__elf(binary), addresses.semaphore + moved, &note->semaphore);
}

static int by_name(const void *left, const void *right)
{
	const struct usdt_note *a = left, *b = right;
	const int order = strcmp(a->provider, b->provider) ?: strcmp(a->name, b->name);

	return order ?: COMPARE(a->address, b->address);
}

int usdt_notes__read(struct binary *binary, note_list_t *notes)
{
	Elf *elf = binary__elf(binary);
	GElf_Shdr section;
	const uint64_t base = find_section(elf, ".stapsdt.base", &section) ? section.sh_addr : 0;
	Elf_Data *data = section_data(find_section(elf, ".note.stapsdt", &section));
	size_t next = 0, owner, description, damaged = 0;
	GElf_Nhdr header;

	while (data && (next = gelf_getnote(data, next, &header, &owner, &description))) {
		const char *bytes = data->d_buf;
		struct usdt_note note = { 0 };

		if (header.n_type != NOTE_TYPE || header.n_namesz != sizeof(NOTE_OWNER) ||
		    memcmp(bytes + owner, NOTE_OWNER, sizeof(NOTE_OWNER)) != 0)
			continue;
		if (!decode(binary, bytes + description, header.n_descsz, base, &note))
			damaged++;
		else if (vec__push(notes, note))
			return -ENOMEM;
	}
	if (damaged)
		log_warning("%s has notes of static probes that make no sense. Left out: %zu",
			    binary__path(binary), damaged);
	vec__sort(notes, by_name);
	return 0;
}

/* Static variables of several sources may share a name, and then none of them will do. */
static bool find_symbol(Elf *elf, const char *wanted, uint64_t *address)
{
	bool found = false;

	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		data = section_data(section);
		for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
			const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

			if (symbol.st_shndx == SHN_UNDEF || !name || strcmp(name, wanted) != 0)
				continue;
			if (found && *address != symbol.st_value)
				return false;
			*address = symbol.st_value;
			found = true;
		}
	}
	return found;
}

/* SIZE@OPERAND, where a negative size is signed. The oldest notes give only the operand. */
static int parse_argument(const char *text, struct binary *binary, struct usdt_argument *argument)
{
	struct parsed_operand parsed;
	uint64_t address = 0;
	long size = sizeof(uint64_t);

	if (strchr(text, '@')) {
		char *end;

		size = strtol(text, &end, 10);
		if (*end != '@' || size < -8 || size > 8)
			return -ENOTSUP;
		text = end + 1;
	}
	argument->is_signed = size < 0;
	argument->size = (uint8_t)labs(size);
	if (__builtin_popcount(argument->size) != 1 ||
	    !arch__native()->parse_operand(text, &parsed))
		return -ENOTSUP;
	if (*parsed.symbol && !find_symbol(binary__elf(binary), parsed.symbol, &address) &&
	    !find_symbol(binary__debug_elf(binary), parsed.symbol, &address))
		return -ENOTSUP;
	argument->operand = parsed.operand;
	argument->operand.displacement += address;
	return 0;
}

/* Within brackets, as in 8@[sp, 16], a space ends none. */
static size_t length_of_argument(const char *text)
{
	size_t length = strcspn(text, " [");

	if (text[length] == '[')
		length += strcspn(text + length, "]");
	return length + strcspn(text + length, " ");
}

int usdt_note__argument(const struct usdt_note *note, struct binary *binary, unsigned int index,
			struct usdt_argument *argument)
{
	const char *at = note->arguments + strspn(note->arguments, " ");
	char text[512];
	size_t length;

	for (; *at && index; index--) {
		at += length_of_argument(at);
		at += strspn(at, " ");
	}
	length = length_of_argument(at);
	if (!length)
		return -ENOENT;
	if (length >= sizeof(text))
		return -ENOTSUP;
	snprintf(text, sizeof(text), "%.*s", (int)length, at);
	return parse_argument(text, binary, argument);
}
