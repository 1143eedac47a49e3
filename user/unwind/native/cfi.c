#include "unwind/native/cfi.h"

#include <errno.h>
#include <fnmatch.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "base/vec.h"
#include "unwind/native/dwarf_rule.h"
#include "unwind/runtimes/hooks.h"

#define FUNCTION_ALIGNMENT 16

struct fde_range {
	uint64_t start, end;
	uint64_t offset;
};

/* A .debug_frame. Opening one inflates all debug information, so that waits until it is needed. */
struct debug_frame {
	bool tried;
	Dwarf *dwarf;
};

struct cfi {
	const struct arch *arch;
	struct binary *binary;
	Elf *elf;
	GElf_Ehdr header;
	const struct runtime_hooks *runtime; /* or NULL */
	Dwarf_CFI *eh_frame;
	struct debug_frame own, separate;
	VEC(struct fde_range) ranges; /* of .eh_frame, once libunwind needs one; by start */
};

/* The next section whose name matches a pattern. */
static Elf_Scn *next_section(Elf *elf, Elf_Scn *section, const char *pattern, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section))) {
		const char *name;

		if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS)
			continue;
		name = elf_strptr(elf, names, header->sh_name);
		if (name && !fnmatch(pattern, name, 0))
			return section;
	}
	return NULL;
}

static bool has_section(Elf *elf, const char *pattern)
{
	GElf_Shdr header;

	return next_section(elf, NULL, pattern, &header);
}

static const struct runtime_hooks *find_runtime(Elf *elf)
{
	const struct runtime_hooks *const *hooks = all_runtime_hooks;

	while (*hooks && !has_section(elf, (*hooks)->section))
		hooks++;
	return *hooks;
}

int cfi__new(const struct arch *arch, struct binary *binary, struct cfi **cfi)
{
	struct cfi *new = calloc(1, sizeof(*new));

	if (!new)
		return -ENOMEM;
	new->arch = arch;
	new->binary = binary;
	new->elf = binary__elf(binary);
	if (gelf_getehdr(new->elf, &new->header)) {
		new->runtime = find_runtime(new->elf);
		/*
		 * Else libdw reads the whole file, and libelf leaks the sections that it had read.
		 */
		if (!new->header.e_shnum || has_section(new->elf, ".eh_frame"))
			new->eh_frame = dwarf_getcfi_elf(new->elf);
	}
	*cfi = new;
	return 0;
}

void cfi__delete(struct cfi *cfi)
{
	if (!cfi)
		return;
	dwarf_cfi_end(cfi->eh_frame);
	dwarf_end(cfi->own.dwarf);
	dwarf_end(cfi->separate.dwarf);
	vec__free(&cfi->ranges);
	free(cfi);
}

static Dwarf_CFI *open_debug_frame(struct cfi *cfi, struct debug_frame *frame, Elf *elf)
{
	if (!frame->tried && elf &&
	    (has_section(elf, ".debug_frame") || has_section(elf, ".zdebug_frame")))
		frame->dwarf = binary__open_dwarf(cfi->binary, elf);
	frame->tried = true;
	return dwarf_getcfi(frame->dwarf);
}

static bool table_rule(const struct cfi *cfi, Dwarf_CFI *table, uint64_t address, struct rule *rule)
{
	Dwarf_Frame *frame;

	if (dwarf_cfi_addrframe(table, address, &frame))
		return false;
	rule__from_frame(rule, cfi->arch->frames, frame, address);
	free(frame);
	return true;
}

static bool debug_frame_rule(struct cfi *cfi, uint64_t address, struct rule *rule)
{
	if (!table_rule(cfi, open_debug_frame(cfi, &cfi->own, cfi->elf), address, rule) &&
	    !table_rule(cfi, open_debug_frame(cfi, &cfi->separate, binary__debug_elf(cfi->binary)),
			address, rule))
		return false;
	/* libunwind reads this section only for its own process. */
	if (rule->kind == RULE_LIBUNWIND)
		rule__set_end(rule, END_NO_CFI);
	return true;
}

static Elf_Scn *section_at(Elf *elf, const char *pattern, uint64_t address, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	while ((section = next_section(elf, section, pattern, header))) {
		if ((header->sh_flags & SHF_EXECINSTR) &&
		    address - header->sh_addr < header->sh_size)
			break;
	}
	return section;
}

/* Empty if no section has the address. */
static struct code code_at(struct cfi *cfi, uint64_t address, struct frame_place place)
{
	GElf_Shdr header = { 0 };
	const Elf_Data *data = elf_rawdata(section_at(cfi->elf, "*", address, &header), NULL);

	if (!data)
		return (struct code){ 0 };
	return (struct code){
		.image = data->d_buf,
		.size = data->d_size,
		.at = address - header.sh_addr + place.started,
		.started = place.started,
	};
}

/* CFI marks neither where a runtime's stacks start nor the functions that move to another one. */
static bool runtime_rule(struct cfi *cfi, uint64_t address, struct frame_place place,
			 struct rule *rule)
{
	const struct rule_query query = {
		.arch = cfi->arch->frames,
		.binary = cfi->binary,
		.address = address,
		.code = code_at(cfi, address, place),
		.cfi = cfi,
		.debug_frame_rule = debug_frame_rule,
	};

	return query.arch->signal_return_rule(&query.code, rule) ||
	       cfi->runtime->find_rule(&query, rule);
}

/* The last resort before the frame pointer, which a function lacks at its start and at its end. */
static bool guess_rule(struct cfi *cfi, const struct code *code, uint64_t address,
		       struct rule *rule)
{
	const struct arch_frames *arch = cfi->arch->frames;
	GElf_Shdr header;

	if (section_at(cfi->elf, ".plt*", address, &header) ||
	    section_at(cfi->elf, ".iplt", address, &header))
		return arch->plt_rule(code, rule);
	if (cfi->runtime)
		return cfi->runtime->guess_rule(arch, code, rule);
	return arch->scanned_rule(code, rule);
}

void cfi__find_rule(struct cfi *cfi, struct frame_place place, struct rule *rule)
{
	const struct arch_frames *arch = cfi->arch->frames;
	struct code code;
	uint64_t address;

	if (cfi->header.e_machine != cfi->arch->elf_machine ||
	    !binary__address(cfi->binary, place.offset, &address)) {
		rule__set_end(rule, END_NO_CFI);
		return;
	}
	if (address == cfi->header.e_entry && !place.started) {
		rule__set_end(rule, END_ROOT);
		return;
	}
	code = code_at(cfi, address, place);
	if (place.started && (address + 1) % FUNCTION_ALIGNMENT == 0 &&
	    arch->fiber_root_rule(&code, rule))
		return;
	if ((cfi->runtime && runtime_rule(cfi, address, place, rule)) ||
	    arch->clone_rule(&code, rule))
		return;
	if (table_rule(cfi, cfi->eh_frame, address, rule)) {
		if (arch->mend_rule && arch->mend_rule(&code, rule))
			rule->mended = true;
		return;
	}
	if (arch->signal_return_rule(&code, rule) || debug_frame_rule(cfi, address, rule) ||
	    guess_rule(cfi, &code, address, rule))
		return;
	*rule = (struct rule){ .kind = RULE_POINTER, .runtime = cfi->runtime };
	if (!cfi->runtime && arch->follows_plain_call(&code))
		rule->kind = RULE_NO_RETURN;
}

static int compare_ranges(const void *a, const void *b)
{
	return COMPARE(((const struct fde_range *)a)->start, ((const struct fde_range *)b)->start);
}

/* libunwind 1.6 takes that instruction for one of SPARC's, and makes up registers. */
static bool may_sign(const struct arch_frames *arch, const uint8_t *start, const uint8_t *end)
{
	return arch->signing_op && memchr(start, arch->signing_op, (size_t)(end - start));
}

/*
 * The file's own index may be missing or damaged. This takes each range to be relative and of 32
 * bits, as compilers write it; libunwind reads it again, and refuses an entry where that is wrong.
 */
static int index_fdes(struct cfi *cfi, Elf_Data *data, uint64_t section_address)
{
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off offset = 0, next;
	     !dwarf_next_cfi(cfi->header.e_ident, data, true, offset, &next, &entry);
	     offset = next) {
		struct fde_range range = { .offset = offset };
		int32_t fields[2];

		if (dwarf_cfi_cie_p(&entry) ||
		    entry.fde.end - entry.fde.start < (long)sizeof(fields))
			continue;
		if (may_sign(cfi->arch->frames, entry.fde.start + sizeof(fields), entry.fde.end))
			continue;
		memcpy(fields, entry.fde.start, sizeof(fields));
		range.start = section_address + (entry.fde.start - (uint8_t *)data->d_buf) +
			      fields[0];
		range.end = range.start + (uint32_t)fields[1];
		if (vec__push(&cfi->ranges, range)) {
			vec__free(&cfi->ranges);
			return -ENOMEM;
		}
	}
	vec__sort(&cfi->ranges, compare_ranges);
	return 0;
}

static int compare_address_to_range(const void *key, const void *item)
{
	const struct fde_range *range = item;
	const uint64_t address = *(const uint64_t *)key;

	return address < range->start ? -1 : address >= range->end;
}

int cfi__find_fde(struct cfi *cfi, uint64_t offset, struct fde *fde)
{
	const struct fde_range *range;
	GElf_Shdr header = { 0 };
	Elf_Data *data = elf_rawdata(next_section(cfi->elf, NULL, ".eh_frame", &header), NULL);

	if (!data || !binary__address(cfi->binary, offset, &fde->address))
		return -ENOENT;
	if (!cfi->ranges.count && index_fdes(cfi, data, header.sh_addr))
		return -ENOMEM;
	if (!cfi->ranges.count)
		return -ENOENT;
	range = bsearch(&fde->address, cfi->ranges.items, cfi->ranges.count, sizeof(*range),
			compare_address_to_range);
	if (!range)
		return -ENOENT;
	fde->section = data->d_buf;
	fde->section_size = data->d_size;
	fde->section_address = header.sh_addr;
	fde->offset = range->offset;
	return 0;
}
