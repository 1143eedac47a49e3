#include "symbols/kallsyms.h"

#include <errno.h>
#include <stdio.h>

#include "base/strbuf.h"
#include "base/util.h"
#include "symbols/ranges.h"

/*
 * The list has no sizes, so a function reaches to the next one. This keeps the last of a module
 * from naming whatever is loaded far behind it.
 */
#define FUNCTION_MAX (128 * KIB)

/* Of the names for one address, the lowest is taken. */
enum rank {
	RANK_GLOBAL,
	RANK_LOCAL,
	RANK_COMPAT, /* a syscall without arguments has one body for both of its entries */
	RANK_BOUND,  /* where the linker starts or ends a section: no function */
};

struct kernel_symbol {
	uint64_t address;
	uint32_t name; /* an offset into the names */
	enum rank rank;
};

struct kallsyms {
	struct strbuf names;
	VEC(struct kernel_symbol) symbols; /* only while loading */
	uint64_t text, stext;
	struct ranges functions; /* to offsets into the names */
};

static bool is_bound(const char *name)
{
	static const char *const bounds[] = { "_text", "_stext", "_etext", "_sinittext",
					      "_einittext" };

	if (name[0] != '_')
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(bounds); i++) {
		if (!strcmp(name, bounds[i]))
			return true;
	}
	name = strstr(name, "_text_");
	return name && (!strcmp(name, "_text_start") || !strcmp(name, "_text_end"));
}

static enum rank rank_of(const char *name, char type)
{
	if (is_bound(name))
		return RANK_BOUND;
	if (!strncmp(name, "__ia32_", strlen("__ia32_")))
		return RANK_COMPAT;
	return type == 'T' ? RANK_GLOBAL : RANK_LOCAL;
}

/* ADDRESS TYPE NAME, and then perhaps a tab and [MODULE]. */
static int add_line(struct kallsyms *kallsyms, char *line)
{
	struct kernel_symbol symbol = { .name = (uint32_t)kallsyms->names.size };
	char *rest, *name;
	size_t length;

	symbol.address = strtoull(line, &rest, 16);
	if (!symbol.address || rest[0] != ' ' || !rest[1] || !strchr("tTwW", rest[1]) ||
	    rest[2] != ' ')
		return 0;
	name = rest + 3;
	length = strcspn(name, "\t\n");
	name[length] = '\0';
	symbol.rank = rank_of(name, rest[1]);
	if (!strcmp(name, "_text"))
		kallsyms->text = symbol.address;
	if (!strcmp(name, "_stext"))
		kallsyms->stext = symbol.address;
	strbuf__add(&kallsyms->names, name, length + 1);
	if (kallsyms->names.err)
		return kallsyms->names.err;
	return vec__push(&kallsyms->symbols, symbol);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;
	int order;

	/* The best name comes last, so that the others are left with no bytes. */
	order = COMPARE(a->address, b->address);
	order = order ?: COMPARE(b->rank, a->rank);
	return order ?: COMPARE(b->name, a->name);
}

static int index_functions(struct kallsyms *kallsyms)
{
	int err = 0;

	vec__sort(&kallsyms->symbols, compare_symbols);
	for (size_t i = 0; !err && i < kallsyms->symbols.count; i++) {
		const struct kernel_symbol *symbol = &kallsyms->symbols.items[i];
		uint64_t size = MIN(FUNCTION_MAX, UINT64_MAX - symbol->address);

		if (i + 1 < kallsyms->symbols.count)
			size = MIN(size, symbol[1].address - symbol->address);
		if (symbol->rank != RANK_BOUND)
			err = ranges__add(&kallsyms->functions, symbol->address,
					  symbol->address + size, symbol->name);
	}
	ranges__sort(&kallsyms->functions);
	vec__free(&kallsyms->symbols);
	return err;
}

static int read_symbols(struct kallsyms *kallsyms, const char *path)
{
	FILE *file = fopen(path, "re");
	size_t capacity = 0;
	char *line = NULL;
	int err = 0;

	if (!file)
		return log_error(-errno, "cannot read the kernel's symbols from %s: %m", path);
	while (!err && getline(&line, &capacity, file) > 0)
		err = add_line(kallsyms, line);
	free(line);
	fclose(file);
	return err;
}

int kallsyms__load(const char *path, struct kallsyms **kallsyms)
{
	struct kallsyms *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return -ENOMEM;
	err = read_symbols(made, path);
	if (!err)
		err = index_functions(made);
	if (err)
		kallsyms__delete(made);
	else
		*kallsyms = made;
	return err;
}

void kallsyms__delete(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	strbuf__free(&kallsyms->names);
	vec__free(&kallsyms->symbols);
	ranges__clear(&kallsyms->functions);
	free(kallsyms);
}

bool kallsyms__is_empty(const struct kallsyms *kallsyms)
{
	return !kallsyms->functions.all.count;
}

uint64_t kallsyms__start(const struct kallsyms *kallsyms, const char *name)
{
	if (!strcmp(name, "_text"))
		return kallsyms->text;
	return strcmp(name, "_stext") ? 0 : kallsyms->stext;
}

const char *kallsyms__find(const struct kallsyms *kallsyms, uint64_t address)
{
	const struct range *function = ranges__find(&kallsyms->functions, address);

	return function ? kallsyms->names.data + function->value : NULL;
}
