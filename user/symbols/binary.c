#include "symbols/binary.h"

#include <errno.h>
#include <string.h>

#include "base/hashmap.h"
#include "symbols/demangle.h"
#include "symbols/internal.h"
#include "symbols/lines.h"
#include "symbols/plt.h"

struct segment {
	uint64_t offset, size;
	uint64_t address;
	bool executable;
};

struct binary {
	char *path;
	struct elf_file file;
	struct search_path search;
	VEC(struct segment) segments;

	/* The rest is read when it is first needed. */
	bool tried_debug, tried_symbols, tried_lines;
	struct found_file debug;
	struct elf_file mini;
	struct symtab symtab, variables;
	const char *symbol_source;
	struct lines *lines;
	struct hashmap demangled; /* by the address of the mangled name */
};

static int read_segments(struct binary *binary)
{
	GElf_Phdr header;
	int err = 0;

	for (int i = 0; !err && i < PN_XNUM && gelf_getphdr(binary->file.elf, i, &header); i++) {
		const struct segment segment = {
			.offset = header.p_offset,
			.size = header.p_filesz,
			.address = header.p_vaddr,
			.executable = header.p_flags & PF_X,
		};

		if (header.p_type == PT_LOAD)
			err = vec__push(&binary->segments, segment);
	}
	return err;
}

int binary__new(struct elf_file *file, const char *path, const struct search_path *search,
		struct binary **binary)
{
	struct binary *made = calloc(1, sizeof(*made));

	if (!made) {
		elf_file__close(file);
		return -ENOMEM;
	}
	made->file = *file;
	made->search = *search;
	made->symbol_source = "none";
	made->path = strdup(path);
	if (!made->path || read_segments(made)) {
		binary__delete(made);
		return -ENOMEM;
	}
	*binary = made;
	return 0;
}

void binary__delete(struct binary *binary)
{
	hashmap__clear(&binary->demangled, free);
	lines__delete(binary->lines);
	symtab__clear(&binary->symtab);
	symtab__clear(&binary->variables);
	elf_file__close(&binary->mini);
	elf_file__close(&binary->debug.file);
	elf_file__close(&binary->file);
	vec__free(&binary->segments);
	free(binary->path);
	free(binary);
}

const struct elf_file *binary__file(const struct binary *binary)
{
	return &binary->file;
}

const char *binary__path(const struct binary *binary)
{
	return binary->path;
}

const char *binary__build_id(const struct binary *binary)
{
	return binary->file.build_id.hex[0] ? binary->file.build_id.hex : NULL;
}

bool binary__address(const struct binary *binary, uint64_t offset, uint64_t *address)
{
	const struct segment *found = NULL;

	/* Segments may share bytes of the file, and the offsets that are asked for are of code. */
	vec__for_each(&binary->segments, segment) {
		if (offset >= segment->offset && offset - segment->offset < segment->size &&
		    (!found || segment->executable))
			found = segment;
	}
	if (found)
		*address = offset - found->offset + found->address;
	return found != NULL;
}

bool binary__code_offset(const struct binary *binary, uint64_t address, uint64_t size,
			 uint64_t *offset)
{
	vec__for_each(&binary->segments, segment) {
		const uint64_t into = address - segment->address;

		if (segment->executable && into < segment->size && size <= segment->size - into) {
			*offset = segment->offset + into;
			return true;
		}
	}
	return false;
}

bool binary__mapped_address(const struct binary *binary, uint64_t offset, uint64_t size,
			    uint64_t *address)
{
	vec__for_each(&binary->segments, segment) {
		if (segment->executable && segment->offset < offset + size &&
		    offset < segment->offset + segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

Elf *binary__elf(struct binary *binary)
{
	return binary->file.elf;
}

static bool has_dwarf(const struct elf_file *file)
{
	return elf_file__section(file, ".debug_info") || elf_file__section(file, ".zdebug_info");
}

Elf *binary__debug_elf(struct binary *binary)
{
	const struct elf_file *file = &binary->file;

	if (!binary->tried_debug &&
	    !(has_dwarf(file) && elf_file__section_of_type(file, SHT_SYMTAB)))
		find_debug_file(&binary->search, file, binary->path, &binary->debug);
	binary->tried_debug = true;
	return binary->debug.file.elf;
}

/* Returns as symtab__add_table() does. */
static int add_table(struct binary *binary, const struct elf_file *file, GElf_Word type,
		     const char *source)
{
	const int added = symtab__add_table(&binary->symtab, file, type);

	if (added > 0)
		binary->symbol_source = source;
	return added;
}

/* MiniDebugInfo has only the functions that are not exported. */
static int add_stripped_tables(struct binary *binary)
{
	int ret = add_table(binary, &binary->file, SHT_DYNSYM, "dynsym");

	if (ret >= 0)
		ret = open_mini_debug_info(&binary->file, &binary->mini);
	if (ret > 0)
		ret = add_table(binary, &binary->mini, SHT_SYMTAB, "MiniDebugInfo");
	return ret;
}

static int load_symbols(struct binary *binary)
{
	int ret = 0;

	if (binary->tried_symbols)
		return 0;
	binary->tried_symbols = true;
	if (binary__debug_elf(binary))
		ret = add_table(binary, &binary->debug.file, SHT_SYMTAB, binary->debug.path);
	if (ret >= 0 && elf_file__is_intact(&binary->file)) {
		if (!ret)
			ret = add_table(binary, &binary->file, SHT_SYMTAB, "symtab");
		if (!ret)
			ret = add_stripped_tables(binary);
		if (ret >= 0)
			ret = symtab__add_plt(&binary->symtab, &binary->file);
	}
	return ret < 0 ? ret : symtab__finish(&binary->symtab);
}

static int load_lines(struct binary *binary)
{
	const struct found_file *debug = &binary->debug;

	if (binary->tried_lines)
		return 0;
	binary->tried_lines = true;
	if (binary__debug_elf(binary) && has_dwarf(&debug->file))
		return lines__new(&debug->file, debug->path, &binary->search, &binary->lines);
	if (has_dwarf(&binary->file) && elf_file__is_intact(&binary->file))
		return lines__new(&binary->file, binary->path, &binary->search, &binary->lines);
	return 0;
}

static int demangle_name(struct binary *binary, const char **symbol)
{
	const uint64_t key = (uintptr_t)*symbol;
	char *name;

	if (!*symbol)
		return 0;
	name = hashmap__find(&binary->demangled, key);
	if (!name) {
		name = demangle(*symbol);
		if (!name || hashmap__set(&binary->demangled, key, name)) {
			free(name);
			return -ENOMEM;
		}
	}
	*symbol = name;
	return 0;
}

int binary__find_function(struct binary *binary, uint64_t address, struct location *location)
{
	const int err = load_symbols(binary);
	const struct symbol *symbol = symtab__find(&binary->symtab, address);

	*location = (struct location){};
	if (err || !symbol)
		return err;
	location->function = symbol->name;
	location->start = symbol->start;
	return demangle_name(binary, &location->function);
}

int binary__find_lines(struct binary *binary, uint64_t address, struct location *locations,
		       unsigned int room)
{
	struct location holder;
	int count, err;

	if (!room)
		return -EINVAL;
	err = binary__find_function(binary, address, &holder) ?: load_lines(binary);
	if (err)
		return err;
	if (!binary->lines) {
		locations[0] = holder;
		return 1;
	}
	count = lines__find(binary->lines, address, locations, room);
	for (int i = 0; !err && i < count; i++) {
		locations[i].start = holder.start;
		/* A function is called the same with lines as without. */
		if (i == count - 1 && holder.function)
			locations[i].function = holder.function;
		else
			err = demangle_name(binary, &locations[i].function);
	}
	return err ?: count;
}

static int load_variables(struct binary *binary)
{
	struct symtab *variables = &binary->variables;
	int ret = 0;

	if (variables->of_data)
		return 0;
	variables->of_data = true;
	if (binary__debug_elf(binary))
		ret = symtab__add_table(variables, &binary->debug.file, SHT_SYMTAB);
	if (!ret && elf_file__is_intact(&binary->file))
		ret = symtab__add_table(variables, &binary->file, SHT_SYMTAB) ?:
			      symtab__add_table(variables, &binary->file, SHT_DYNSYM);
	return ret < 0 ? ret : symtab__finish(variables);
}

int binary__find_variable(struct binary *binary, uint64_t address, struct variable *variable)
{
	const int err = load_variables(binary);
	const struct symbol *symbol = err ? NULL : symtab__find(&binary->variables, address);

	*variable = symbol ? (struct variable){ symbol->name, symbol->start } :
			     (struct variable){ 0 };
	return err ?: demangle_name(binary, &variable->name);
}

int binary__symtab(struct binary *binary, const struct symtab **symtab)
{
	*symtab = &binary->symtab;
	return load_symbols(binary);
}

const char *binary__symbol_source(struct binary *binary)
{
	return load_symbols(binary) ? "none" : binary->symbol_source;
}
