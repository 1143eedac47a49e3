#include "symbols/lines.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/hashmap.h"
#include "base/interner.h"
#include "symbols/ranges.h"

#define NESTING_MAX 256

/*
 * This keeps its own indexes. libdw finds a unit only through .debug_aranges, which clang does not
 * write, and a function only by walking its whole unit each time.
 */
struct lines {
	Dwarf *dwarf;
	struct found_file shared_file;
	Dwarf *shared;
	struct ranges units;	  /* to the offsets of their entries */
	struct hashmap functions; /* from such an offset to the ranges of the unit's functions */
	struct interner sources;  /* the paths that had to be completed */
};

static bool holds_strings(const char *section)
{
	return strstr(section, "debug_info") || strstr(section, "debug_line_str") ||
	       (strstr(section, "debug_str") && !strstr(section, "debug_str_offsets"));
}

/*
 * libdw reads a string that lacks its NUL past the end of its section, so end our copy of each with
 * one. In a sound file that byte is zero already, or part of a last unit that has no functions.
 */
static Dwarf *open_dwarf(struct elf_file *file)
{
	Dwarf *dwarf = elf_file__open_dwarf(file);
	Elf *elf = file->elf;
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (!dwarf || elf_getshdrstrndx(elf, &names))
		return dwarf;
	while ((section = elf_nextscn(elf, section))) {
		Elf_Data *data = NULL;

		if (gelf_getshdr(section, &header) &&
		    holds_strings(elf_strptr(elf, names, header.sh_name) ?: ""))
			data = elf_getdata(section, NULL);
		if (data && data->d_buf && data->d_size)
			((char *)data->d_buf)[data->d_size - 1] = '\0';
	}
	return dwarf;
}

static int add_entry(struct ranges *ranges, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;
	int err = 0;

	while (!err && (next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		/* Code that the linker threw away is left at address 0. */
		if (start)
			err = ranges__add(ranges, start, end, dwarf_dieoffset(die));
	}
	return err;
}

static int index_units(struct lines *lines)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	uint8_t type;
	int err = 0;

	/* Asking for a split unit's entry would make libdw open whatever path that names. */
	while (!err && !dwarf_get_units(lines->dwarf, unit, &unit, NULL, &type, &die, NULL)) {
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			err = add_entry(&lines->units, &die);
	}
	ranges__sort(&lines->units);
	return err;
}

/* Returns false if the shared file is missing: libdw would then open its path unchecked. */
static bool attach_shared_file(struct lines *lines, const char *path,
			       const struct search_path *search)
{
	const char *name = NULL;
	const void *id = NULL;
	const ssize_t size = dwelf_dwarf_gnu_debugaltlink(lines->dwarf, &name, &id);
	char shared_path[PATH_MAX];

	if (size <= 0)
		return true;
	snprintf(shared_path, sizeof(shared_path), "%.*s%s",
		 name[0] == '/' ? 0 : (int)(basename(path) - path), path, name);
	if (!find_shared_debug_file(search, build_id__from_bytes(id, size).hex, shared_path,
				    &lines->shared_file))
		return false;
	lines->shared = open_dwarf(&lines->shared_file.file);
	if (!lines->shared || dwelf_dwarf_gnu_debugaltlink(lines->shared, &name, &id) > 0)
		return false;
	dwarf_setalt(lines->dwarf, lines->shared);
	return true;
}

int lines__new(struct elf_file *file, const char *path, const struct search_path *search,
	       struct lines **lines)
{
	struct lines *made = calloc(1, sizeof(*made));
	int err = 0;

	*lines = NULL;
	if (!made)
		return -ENOMEM;
	made->dwarf = open_dwarf(file);
	if (made->dwarf && attach_shared_file(made, path, search))
		err = index_units(made);
	if (err || !made->units.all.count)
		lines__delete(made);
	else
		*lines = made;
	return err;
}

static void delete_ranges(void *ranges)
{
	ranges__clear(ranges);
	free(ranges);
}

void lines__delete(struct lines *lines)
{
	if (!lines)
		return;
	hashmap__clear(&lines->functions, delete_ranges);
	ranges__clear(&lines->units);
	interner__clear(&lines->sources);
	dwarf_end(lines->dwarf);
	dwarf_end(lines->shared);
	elf_file__close(&lines->shared_file.file);
	free(lines);
}

/* A function can be nested in nearly anything: a namespace, a class, another function. */
static int index_functions(struct ranges *functions, Dwarf_Die *unit)
{
	Dwarf_Die path[NESTING_MAX];
	int depth = dwarf_child(unit, &path[0]) ? -1 : 0;
	Dwarf_Off last = 0;
	int err = 0;

	/* Only damage leads backwards. */
	while (!err && depth >= 0 && dwarf_dieoffset(&path[depth]) > last) {
		last = dwarf_dieoffset(&path[depth]);
		if (dwarf_tag(&path[depth]) == DW_TAG_subprogram)
			err = add_entry(functions, &path[depth]);
		if (depth + 1 < NESTING_MAX && !dwarf_child(&path[depth], &path[depth + 1])) {
			depth++;
			continue;
		}
		while (depth >= 0 && dwarf_siblingof(&path[depth], &path[depth]))
			depth--;
	}
	ranges__sort(functions);
	return err;
}

static bool find_entry(const struct lines *lines, const struct ranges *ranges, uint64_t address,
		       Dwarf_Die *die)
{
	const struct range *range = ranges__find(ranges, address);

	return range && dwarf_offdie(lines->dwarf, range->value, die);
}

/* Moves from a scope to the one directly inside it that has the address. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
	for (int end = dwarf_child(scope, scope); !end; end = dwarf_siblingof(scope, scope)) {
		if (dwarf_haspc(scope, address) > 0)
			return true;
	}
	return false;
}

/* The function at an address and those inlined into it, outermost first. Returns how many. */
static int find_functions(struct lines *lines, Dwarf_Die *unit, uint64_t address,
			  Dwarf_Die chain[NESTING_MAX])
{
	struct ranges *functions = hashmap__find(&lines->functions, dwarf_dieoffset(unit));
	Dwarf_Die scope;
	int count = 0;

	if (!functions) {
		functions = hashmap__add_zeroed(&lines->functions, dwarf_dieoffset(unit),
						sizeof(*functions));
		if (!functions || index_functions(functions, unit))
			return -ENOMEM;
	}
	if (!find_entry(lines, functions, address, &scope))
		return 0;
	chain[count++] = scope;
	while (count < NESTING_MAX && enter_scope(&scope, address)) {
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			chain[count++] = scope;
	}
	return count;
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* Only a mangled name has the namespace. In C a linkage name is an alias, such as __GI_read. */
static const char *name_of(Dwarf_Die *function)
{
	const char *symbol = string_of(function, DW_AT_linkage_name) ?:
				     string_of(function, DW_AT_MIPS_linkage_name);

	if (symbol && (!strncmp(symbol, "_Z", 2) || !strncmp(symbol, "_R", 2)))
		return symbol;
	return string_of(function, DW_AT_name) ?: symbol;
}

/* Line 0 is the compiler's way to say that the code belongs to none. */
static struct location location_at(const char *source, uint64_t line)
{
	if (!source || !line || line > INT_MAX)
		return (struct location){};
	return (struct location){ .source = source, .line = (uint32_t)line };
}

static struct location location_of_address(Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int line;

	if (!row || dwarf_lineno(row, &line))
		return (struct location){};
	return location_at(dwarf_linesrc(row, NULL, NULL), (uint64_t)line);
}

static struct location location_of_call(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return (struct location){};
	return location_at(dwarf_filesrc(files, file, NULL, NULL), line);
}

/* A relative path starts where the compiler ran, and only with that can the file be found. */
static int complete_source(struct lines *lines, Dwarf_Die *unit, struct location *location)
{
	const char *directory = string_of(unit, DW_AT_comp_dir), *source = location->source;
	char path[PATH_MAX];

	if (!source || source[0] == '/' || !directory || directory[0] != '/')
		return 0;
	if (!strncmp(source, "./", strlen("./")))
		source += strlen("./");
	if (snprintf(path, sizeof(path), "%s/%s", directory, source) >= (int)sizeof(path))
		return 0;
	location->source = interner__string(&lines->sources, path);
	return location->source ? 0 : -ENOMEM;
}

int lines__find(struct lines *lines, uint64_t address, struct location *locations,
		unsigned int room)
{
	Dwarf_Die unit, chain[NESTING_MAX];
	unsigned int count = 0;
	struct location here;
	int depth;

	locations[0] = (struct location){};
	if (!find_entry(lines, &lines->units, address, &unit))
		return 1;
	depth = find_functions(lines, &unit, address, chain);
	if (depth < 0)
		return depth;
	here = location_of_address(&unit, address);
	for (int i = depth - 1; i > 0; i--) {
		here.function = name_of(&chain[i]);
		if (here.function && count + 1 < room)
			locations[count++] = here;
		here = location_of_call(&unit, &chain[i]);
	}
	here.function = depth ? name_of(&chain[0]) : NULL;
	locations[count++] = here;
	for (unsigned int i = 0; i < count; i++) {
		if (complete_source(lines, &unit, &locations[i]))
			return -ENOMEM;
	}
	return (int)count;
}
