#include "base/escape.h"

#include <sys/param.h>
#include <uniwidth.h>

#define INVALID	  UINT32_MAX
#define ELLIPSIS  "..."
#define PLAIN_RUN 16

struct character {
	uint32_t code; /* or INVALID, for one byte */
	size_t size;
};

/* Strict: overlong forms, surrogates and codes beyond Unicode are invalid. */
static struct character decode(const char *text)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const struct character invalid = { INVALID, 1 };
	const unsigned char *bytes = (const unsigned char *)text;
	struct character c = { bytes[0], 1 };

	if (c.code < 0x80)
		return c;
	if (c.code < 0xc0 || c.code >= 0xf8)
		return invalid;
	c.size = 2 + (c.code >= 0xe0) + (c.code >= 0xf0);
	c.code &= 0x7fU >> c.size;
	for (size_t i = 1; i < c.size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return invalid;
		c.code = c.code << 6 | (bytes[i] & 0x3f);
	}
	if (c.code < smallest[c.size] || c.code > 0x10ffff || (c.code & ~0x7ffU) == 0xd800)
		return invalid;
	return c;
}

/* C0 and C1 controls, line and paragraph separators, and the bidirectional overrides. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static bool is_visible(struct character c)
{
	return c.code != INVALID && !is_control(c.code);
}

static size_t width_of(struct character c)
{
	const int width = c.code < 0x80 ? 1 : uc_width(c.code, "UTF-8");

	return width < 0 ? 1 : (size_t)width;
}

/* The printable ASCII that no format minds, which is nearly all text. */
static const bool plain[256] = { [' ' ... '!'] = true, ['#' ... '['] = true, [']' ... '~'] = true };

/* Copies what is plain, and returns the rest. */
static inline const char *add_plain(struct strbuf *out, const char *text)
{
	size_t size = PLAIN_RUN;

	while (size == PLAIN_RUN && strbuf__reserve(out, PLAIN_RUN)) {
		char *const to = out->data + out->size;

#pragma GCC unroll 16
		for (size = 0; size < PLAIN_RUN; size++) {
			const unsigned char c = (unsigned char)text[size];

			if (!plain[c])
				break;
			to[size] = (char)c;
		}
		out->size += size;
		text += size;
	}
	return text;
}

static void add_visibly(struct strbuf *out, const char *text, struct character c)
{
	if (is_visible(c)) {
		strbuf__add(out, text, c.size);
		return;
	}
	for (size_t i = 0; i < c.size; i++)
		strbuf__printf(out, "\\x%02x", (unsigned char)text[i]);
}

/* Goes on from a character that is not plain. */
__attribute__((noinline)) static void add_rest(struct strbuf *out, const char *text)
{
	for (struct character c; *text; text = add_plain(out, text + c.size)) {
		c = decode(text);
		add_visibly(out, text, c);
	}
}

void escape__terminal(struct strbuf *out, const char *text)
{
	text = add_plain(out, text);
	if (*text)
		add_rest(out, text);
}

void escape__terminal_in(struct strbuf *out, const char *text, size_t columns)
{
	const size_t start = out->size;
	const char *rest = add_plain(out, text);
	size_t used = (size_t)(rest - text);

	if (*rest) {
		add_rest(out, rest);
		used = out->err ? 0 : text_width(out->data + start, out->size - start);
	}
	strbuf__spaces(out, columns - MIN(used, columns));
}

void escape__terminal_within(struct strbuf *out, const char *text, size_t columns)
{
	size_t used = 0, cut_at = out->size;

	for (struct character c; *text; text += c.size) {
		c = decode(text);
		used += is_visible(c) ? width_of(c) : c.size * strlen("\\xNN");
		if (used > columns) {
			out->size = cut_at;
			strbuf__puts(out, ELLIPSIS);
			return;
		}
		add_visibly(out, text, c);
		if (used + strlen(ELLIPSIS) <= columns)
			cut_at = out->size;
	}
}

void escape__terminal_ends(struct strbuf *out, const char *text, size_t columns)
{
	const size_t size = strlen(text), tail_size = columns * 2 / 3;
	const char *tail = text + size - MIN(size, tail_size);

	if (size <= columns) {
		escape__terminal_within(out, text, columns);
		return;
	}
	/* Not in the middle of a character. */
	while ((*tail & 0xc0) == 0x80)
		tail++;
	escape__terminal_within(out, text, columns - tail_size);
	escape__terminal_within(out, tail, tail_size);
}

void escape__utf8(struct strbuf *out, const char *text)
{
	for (struct character c; *(text = add_plain(out, text)); text += c.size) {
		c = decode(text);
		if (c.code == INVALID)
			add_visibly(out, text, c);
		else
			strbuf__add(out, text, c.size);
	}
}

void escape__json(struct strbuf *out, const char *text)
{
	strbuf__putc(out, '"');
	for (struct character c; *(text = add_plain(out, text)); text += c.size) {
		c = decode(text);
		if (is_control(c.code)) {
			strbuf__printf(out, "\\u%04x", c.code);
			continue;
		}
		if (c.code == '"' || c.code == '\\' || c.code == INVALID)
			strbuf__putc(out, '\\');
		add_visibly(out, text, c);
	}
	strbuf__putc(out, '"');
}

void escape__csv(struct strbuf *out, const char *text)
{
	/* Semicolons separate fields in some locales. Empty quotes tell empty text from null. */
	const bool quoted = !*text || strpbrk(text, ",;\"\n");
	const char first = text[strspn(text, " \n")];

	if (quoted)
		strbuf__putc(out, '"');
	/* A spreadsheet runs what starts like a formula, even in quotes. */
	if (first && strchr("=+-@", first))
		strbuf__putc(out, '\'');
	for (struct character c; *(text = add_plain(out, text)); text += c.size) {
		c = decode(text);
		if (c.code == '"')
			strbuf__puts(out, "\"\"");
		else if (c.code == '\n')
			strbuf__putc(out, '\n');
		else
			add_visibly(out, text, c);
	}
	if (quoted)
		strbuf__putc(out, '"');
}

static bool is_all_visible(const char *text)
{
	for (struct character c; *text; text += c.size) {
		c = decode(text);
		if (!is_visible(c))
			return false;
	}
	return true;
}

void escape__shell(struct strbuf *out, const char *text)
{
	static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				       "0123456789%+,-./:=@_";
	/* Only within $'...' does a shell turn \xNN back into the byte. */
	const bool dollar = !is_all_visible(text);

	if (*text && !text[strspn(text, harmless)]) {
		strbuf__puts(out, text);
		return;
	}
	strbuf__puts(out, dollar ? "$'" : "'");
	for (struct character c; *text; text += c.size) {
		c = decode(text);
		if (dollar && (c.code == '\'' || c.code == '\\'))
			strbuf__putc(out, '\\');
		if (!dollar && c.code == '\'')
			strbuf__puts(out, "'\\''");
		else
			add_visibly(out, text, c);
	}
	strbuf__putc(out, '\'');
}

void escape__shell_path(struct strbuf *out, const char *path)
{
	if (path[0] == '-' && path[1])
		strbuf__puts(out, "./");
	escape__shell(out, path);
}

size_t text_width(const char *text, size_t size)
{
	size_t width = 0;

	while (width < size && (unsigned char)text[width] < 0x80)
		width++;
	for (size_t at = width; at < size;) {
		const struct character c = decode(text + at);

		width += width_of(c);
		at += c.size;
	}
	return width;
}
