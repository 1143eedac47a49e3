#include "symbols/demangle.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>

#define ELLIPSIS "..."

typedef int demangler_fn(const char *symbol, int options, demangle_callbackref emit, void *context);

struct demangled {
	char text[DEMANGLED_MAX + sizeof(ELLIPSIS)];
	size_t size;
	jmp_buf full;
};

/* References within a symbol can double its text at each step, and libiberty cannot be told to stop. */
static void append(const char *text, size_t size, void *context)
{
	struct demangled *out = context;
	const size_t taken = MIN(size, DEMANGLED_MAX - out->size);

	memcpy(out->text + out->size, text, taken);
	out->size += taken;
	out->text[out->size] = '\0';
	if (taken < size) {
		memcpy(out->text + out->size, ELLIPSIS, sizeof(ELLIPSIS));
		longjmp(out->full, 1);
	}
}

static bool try_demangler(demangler_fn *demangler, const char *symbol, struct demangled *out)
{
	out->size = 0;
	if (setjmp(out->full))
		return true;
	return demangler(symbol, DMGL_NO_OPTS, append, out) && out->size;
}

char *demangle(const char *symbol)
{
	const char *at = strchrnul(symbol, '@');
	const char *suffix = strcmp(at, "@plt") ? "" : at;
	char *bare = strndup(symbol, (size_t)(at - symbol));
	struct demangled out;
	char *name;

	if (!bare)
		return NULL;
	/* Rust first: its legacy symbols are valid C++ too. */
	const bool mangled = try_demangler(rust_demangle_callback, bare, &out) ||
			     try_demangler(cplus_demangle_v3_callback, bare, &out);

	if (asprintf(&name, "%s%s", mangled ? out.text : bare, suffix) < 0)
		name = NULL;
	free(bare);
	return name;
}
