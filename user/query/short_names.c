#include "query/short_names.h"

#include <ctype.h>

#include "base/util.h"

/* Arguments as short as <char> say more than the dots would save. */
#define SHORT_ARGUMENTS 12
#define NESTING_MAX	8

struct text {
	const char *at, *end;
};

static bool take(struct text *text, const char *prefix)
{
	const size_t length = strlen(prefix);

	if ((size_t)(text->end - text->at) < length || strncmp(text->at, prefix, length) != 0)
		return false;
	text->at += length;
	return true;
}

/* The sign of an operator, and the arrow in the type of a Rust function, are no brackets. */
static bool take_sign(struct text *text)
{
	static const char *const signs[] = { "<=>", "<<=", ">>=", "<<", ">>", "<=",
					     ">=",  "->*", "->",  "()", "<",  ">" };

	if (!take(text, "operator"))
		return take(text, "->");
	for (size_t i = 0; i < ARRAY_SIZE(signs) && !take(text, signs[i]); i++)
		;
	return true;
}

/*
 * Steps over a bracket with all that it holds, and notes the " as " that lies directly in it.
 * Returns false if it is not closed.
 */
static bool take_bracket(struct text *text, const char **as)
{
	size_t depth = 0;

	*as = NULL;
	while (text->at < text->end) {
		const char *at = text->at;

		if (take_sign(text))
			continue;
		if (depth == 1 && take(text, " as ")) {
			*as = at;
			continue;
		}
		text->at++;
		if (*at == '<' || *at == '(')
			depth++;
		else if ((*at == '>' || *at == ')') && !--depth)
			return true;
	}
	return false;
}

static bool take_noise(struct text *text, struct strbuf *out)
{
	static const char *const words[][2] = {
		{ "(anonymous namespace)::", "" }, { "[abi:cxx11]", "" },
		{ "std::__cxx11::", "std::" },	   { "std::__1::", "std::" },
		{ "::{async_fn#0}", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (take(text, words[i][0])) {
			strbuf__puts(out, words[i][1]);
			return true;
		}
	}
	/* The body of an async function is one, and each block or macro in it is another. */
	if (!take(text, "::{{closure}}"))
		return false;
	while (take(text, "::{{closure}}"))
		;
	strbuf__puts(out, "::{closure}");
	return true;
}

static bool add_short(struct text text, unsigned int nesting, struct strbuf *out);

/* Rust's <Type as Trait>::method goes by the type, unless that is only a parameter. */
static bool add_owner(struct text inside, const char *as, unsigned int nesting, struct strbuf *out)
{
	struct text type = { inside.at, as ?: inside.end };

	if (as && !memchr(type.at, ':', (size_t)(type.end - type.at)) &&
	    isupper((unsigned char)type.end[-1]))
		type = (struct text){ as + strlen(" as "), inside.end };
	return nesting < NESTING_MAX && add_short(type, nesting + 1, out);
}

static bool add_short(struct text text, unsigned int nesting, struct strbuf *out)
{
	const char *const start = text.at;

	while (text.at < text.end) {
		const char *at = text.at, *as;

		if (take_noise(&text, out))
			continue;
		if (!take_sign(&text) && (*at == '<' || *at == '(')) {
			if (!take_bracket(&text, &as))
				return false;
			if (*at == '<' && at == start) {
				if (!add_owner((struct text){ at + 1, text.at - 1 }, as, nesting,
					       out))
					return false;
				continue;
			}
			if (text.at - at > SHORT_ARGUMENTS) {
				strbuf__puts(out, *at == '<' ? "<...>" : "(...)");
				continue;
			}
		}
		text.at += text.at == at;
		strbuf__add(out, at, (size_t)(text.at - at));
	}
	return true;
}

void shorten_name(const char *name, struct strbuf *out)
{
	const struct text text = { name, name + strlen(name) };
	const size_t size = out->size;

	if ((strstr(name, "::") || strchr(name, '<')) && add_short(text, 0, out) &&
	    out->size > size)
		return;
	out->size = size;
	strbuf__puts(out, name);
}
