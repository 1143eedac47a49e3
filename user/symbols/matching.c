#include "symbols/matching.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/edit_distance.h"
#include "base/util.h"
#include "symbols/demangle.h"

#define SUGGESTIONS 3
#define TYPOS_MAX   3

bool symbol__is_cold_part(const struct symbol *symbol)
{
	static const char suffix[] = ".cold";
	const char *found = strstr(symbol->name, suffix);

	/* Go's names have dots too, but they are not local. */
	return found && symbol->local && strchr(".", found[strlen(suffix)]);
}

static bool is_function(const struct symbol *symbol)
{
	return !symbol__is_cold_part(symbol) && !strstr(symbol->name, "@plt");
}

/* A name such as operator[] is a pattern that does not match itself. */
static bool name_matches(const char *glob, const char *name)
{
	return !strcmp(glob, name) || !fnmatch(glob, name, 0);
}

/* The nth of all names: first those that functions go by, then their aliases. */
static const struct symbol *name_at(const struct symtab *symtab, size_t index)
{
	if (index < symtab->symbols.count)
		return &symtab->symbols.items[index];
	index -= symtab->symbols.count;
	return index < symtab->aliases.count ? &symtab->aliases.items[index] : NULL;
}

int symtab__match(const struct symtab *symtab, const char *glob, struct hashmap *matches)
{
	const struct symbol *name;
	int matched = 0;

	for (size_t i = 0; (name = name_at(symtab, i)); i++) {
		const struct symbol *symbol = symtab__find(symtab, name->start);
		char *demangled;
		bool match;

		if (!symbol || symbol->start != name->start || !is_function(symbol))
			continue;
		demangled = demangle(name->name);
		if (!demangled)
			return -ENOMEM;
		match = name_matches(glob, name->name) || name_matches(glob, demangled);
		free(demangled);
		if (match && hashmap__set(matches, symbol->start, (void *)symbol))
			return -ENOMEM;
		matched |= match;
	}
	return matched;
}

struct suggestion {
	char *name;
	size_t typos;
};

/* A name that holds what was typed counts as one typo: its scope or a prefix was left out. */
static size_t count_typos(const char *glob, const char *stem, char *name)
{
	const size_t length = strlen(stem);
	size_t typos;
	char cut;

	if (strcasestr(name, stem))
		return 1;
	if (glob[strlen(glob) - 1] != '*' || strlen(name) <= length)
		return edit_distance(stem, name);
	cut = name[length];
	name[length] = '\0';
	typos = edit_distance(stem, name);
	name[length] = cut;
	return typos;
}

/* Keeps the list in order, and returns the name that has no place in it. */
static char *rank(struct suggestion *best, struct suggestion next)
{
	for (size_t i = 0; i < SUGGESTIONS; i++) {
		if (best[i].name && !strcmp(best[i].name, next.name))
			return next.name;
	}
	for (size_t i = 0; next.name && i < SUGGESTIONS; i++) {
		const struct suggestion other = best[i];

		if (!other.name || next.typos < other.typos ||
		    (next.typos == other.typos && strlen(next.name) < strlen(other.name))) {
			best[i] = next;
			next = other;
		}
	}
	return next.name;
}

int symtab__suggest(const struct symtab *symtab, const char *glob, struct strbuf *text)
{
	const char *first = glob + strspn(glob, "*");
	char *stem = strndup(first, strcspn(first, "*"));
	struct suggestion best[SUGGESTIONS] = { 0 };
	const struct symbol *symbol;
	int err = stem ? 0 : -ENOMEM;

	for (size_t i = 0; !err && (symbol = name_at(symtab, i)); i++) {
		struct suggestion next = { demangle(symbol->name) };

		if (!next.name) {
			err = -ENOMEM;
			break;
		}
		next.typos = count_typos(glob, stem, next.name);
		if (is_function(symbol) && next.typos <= MIN(TYPOS_MAX, strlen(stem) / 2))
			next.name = rank(best, next);
		free(next.name);
	}
	for (size_t i = 0; i < SUGGESTIONS && best[i].name; i++) {
		strbuf__printf(text, "%s%s", i ? ", " : "", best[i].name);
		free(best[i].name);
	}
	free(stem);
	if (err)
		return err;
	return text->err;
}
