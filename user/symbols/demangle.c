#include "symbols/demangle.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>

#include "base/utf8.h"

#define ELLIPSIS    "..."
#define UNICODE_MAX 0x10ffff

typedef int demangler_fn(const char *symbol, int options, demangle_callbackref emit, void *context);

struct demangled {
	char text[DEMANGLED_MAX + sizeof(ELLIPSIS)];
	size_t size;
	jmp_buf full;
};

/*
 * References within a symbol can double its text at each step, and libiberty cannot be told to
 * stop.
 */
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

/* Returns the character that the escape at *text stands for, and steps over it; or 0. */
static unsigned long take_rust_escape(const char **text)
{
	static const char *const named[] = { "@$SP$", "*$BP$", "&$RF$", "<$LT$",
					     ">$GT$", "($LP$", ")$RP$", ",$C$" };
	unsigned long code;
	char *end;

	for (size_t i = 0; i < ARRAY_SIZE(named); i++) {
		const char *escape = &named[i][1];

		if (!strncmp(*text, escape, strlen(escape))) {
			*text += strlen(escape);
			return (unsigned char)named[i][0];
		}
	}
	if (strncmp(*text, "$u", 2) != 0 || !isxdigit((unsigned char)(*text)[2]))
		return 0;
	code = strtoul(*text + 2, &end, 16);
	if (*end != '$' || code < ' ' || code > UNICODE_MAX)
		return 0;
	*text = end + 1;
	return code;
}

/*
 * At a character beyond ASCII in a legacy symbol, libiberty leaves the rest of that part as it is.
 */
static void finish_rust_name(char *name)
{
	char *out = strstr(name, "$u");

	for (const char *in = out; in && *in;) {
		const unsigned long code = take_rust_escape(&in);

		if (code) {
			out = utf8__put(out, (uint32_t)code);
		} else if (in[0] == '.' && in[1] == '.' && strcmp(in, ELLIPSIS) != 0) {
			out = mempcpy(out, "::", 2);
			in += 2;
		} else {
			*out++ = *in++;
		}
	}
	if (out)
		*out = '\0';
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
	const bool rust = try_demangler(rust_demangle_callback, bare, &out);
	const bool mangled = rust || try_demangler(cplus_demangle_v3_callback, bare, &out);

	if (rust)
		finish_rust_name(out.text);
	if (asprintf(&name, "%s%s", mangled ? out.text : bare, suffix) < 0)
		name = NULL;
	free(bare);
	return name;
}
