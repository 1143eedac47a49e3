#include "symbols/binary.h"

#include <errno.h>
#include <string.h>

#include "base/hashmap.h"
#include "base/log.h"
#include "base/util.h"
#include "capture/event.h"
#include "symbols/demangle.h"
#include "symbols/go/module.h"
#include "symbols/internal.h"
#include "symbols/lines.h"
#include "symbols/plt.h"
#include "symbols/runtime.h"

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
	bool tried_debug, tried_symbols, tried_lines, tried_go;
	struct found_file debug;
	struct elf_file mini;
	struct symtab symtab, variables;
	const char *symbol_source;
	struct lines *lines;
	struct pclntab *go;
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
	pclntab__delete(binary->go);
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

int binary__process_root(const struct binary *binary)
{
	return binary->search.process_root;
}

void binary__use_fetcher(struct binary *binary, struct fetcher *fetcher)
{
	binary->search.fetcher = fetcher;
	/* The unwinder may have looked in vain while recording. */
	if (!binary->debug.file.elf)
		binary->tried_debug = false;
}

const char *binary__path(const struct binary *binary)
{
	return binary->path;
}

const char *binary__build_id(const struct binary *binary)
{
	return binary->file.build_id.hex[0] ? binary->file.build_id.hex : NULL;
}

/* For an offset that is counted from OFFSET_FROM_CODE. */
static bool address_from_code(const struct binary *binary, uint64_t offset, uint64_t *address)
{
	uint64_t code = UINT64_MAX;

	vec__for_each(&binary->segments, segment) {
		if (segment->executable)
			code = MIN(code, segment->address);
	}
	if (code == UINT64_MAX)
		return false;
	*address = code - code % CODE_PAGE_SIZE + offset - OFFSET_FROM_CODE;
	return true;
}

bool binary__address(const struct binary *binary, uint64_t offset, uint64_t *address)
{
	const struct segment *found = NULL;

	if (offset >= OFFSET_FROM_CODE)
		return address_from_code(binary, offset, address);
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
	if (offset >= OFFSET_FROM_CODE)
		return address_from_code(binary, offset, address);
	vec__for_each(&binary->segments, segment) {
		if (segment->executable && segment->offset < offset + size &&
		    offset < segment->offset + segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

bool binary__is_intact(const struct binary *binary)
{
	return elf_file__is_intact(&binary->file);
}

Elf *binary__elf(struct binary *binary)
{
	return binary->file.elf;
}

Dwarf *binary__open_dwarf(struct binary *binary, const Elf *elf)
{
	return elf_file__open_dwarf(elf == binary->file.elf ? &binary->file : &binary->debug.file);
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

struct pclntab *binary__go_table(struct binary *binary)
{
	int err;

	if (binary->tried_go)
		return binary->go;
	binary->tried_go = true;
	if (!binary__is_go(binary) || !elf_file__is_intact(&binary->file))
		return NULL;
	err = go_module__open(binary, &binary->go);
	if (err == -ENOTSUP)
		log_warning("%s is not from Go 1.%d to 1.%d for 64 bits, so it gets native frames",
			    binary->path, GO_RELEASE_MIN, GO_RELEASE_MAX);
	else if (err)
		log_warning(
			"Go's table of functions in %s cannot be read, so it gets native frames",
			binary->path);
	return binary->go;
}

static int add_go_table(struct binary *binary)
{
	if (!binary__go_table(binary))
		return 0;
	if (!strcmp(binary->symbol_source, "none") || !strcmp(binary->symbol_source, "dynsym"))
		binary->symbol_source = "pclntab";
	return symtab__add_go(&binary->symtab, binary->go);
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
		if (ret >= 0)
			ret = add_go_table(binary);
	}
	return ret < 0 ? ret : symtab__finish(&binary->symtab);
}

static int load_lines(struct binary *binary)
{
	struct found_file *debug = &binary->debug;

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
	err = binary__find_function(binary, address, &holder);
	if (!err)
		err = load_lines(binary);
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
	if (err)
		return err;
	return count;
}

int binary__find_frames(struct binary *binary, struct frame_query query, struct location *locations,
			unsigned int room)
{
	struct pclntab *go = binary__go_table(binary);
	struct go_function function;

	if (go && pclntab__find(go, query.address, &function))
		return (int)pclntab__frames(go, &function,
					    (struct go_place){ query.address, query.is_call },
					    locations, room);
	if (query.lines || !room)
		return binary__find_lines(binary, query.address, locations, room);
	return binary__find_function(binary, query.address, locations) ?: 1;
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
	if (err)
		return err;
	return demangle_name(binary, &variable->name);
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
