#include "record/usdt/pattern.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"

#define STRING_DEFAULT 256
#define STRING_MAX     2000

static int parse_type(const char *word, struct usdt_type *type)
{
	uint64_t limit = STRING_DEFAULT;

	if (!strcmp(word, "_")) {
		type->format = USDT_SKIPPED;
	} else if (!strcmp(word, "int")) {
		type->format = USDT_DECIMAL;
	} else if (!strcmp(word, "hex")) {
		type->format = USDT_HEX;
	} else if (!strncmp(word, "str", 3) &&
		   (!word[3] || (!parse_number(word + 3, STRING_MAX, &limit) && limit))) {
		*type = (struct usdt_type){ USDT_STRING, (uint16_t)limit };
	} else {
		return log_error(
			-EINVAL,
			"--usdt: '%s' is no type. Give one for each argument in turn: int, hex, str, str1 to str%d for that many bytes, or _ to leave it out",
			word, STRING_MAX);
	}
	return 0;
}

static int parse_types(struct usdt_pattern *pattern, char *list)
{
	size_t room = 0;

	for (const char *word; (word = strsep(&list, ","));) {
		struct usdt_type *type = pattern->types + pattern->type_count;

		if (pattern->type_count++ == USDT_ARGS_MAX)
			return log_error(-EINVAL, "--usdt: a probe has at most %d arguments",
					 USDT_ARGS_MAX);
		if (parse_type(word, type))
			return -EINVAL;
		if (type->format != USDT_SKIPPED)
			room += MAX(type->limit + sizeof(USDT_CUT_MARK), USDT_NUMBER_ROOM);
	}
	if (room > USDT_TEXT_MAX)
		return log_error(
			-EINVAL,
			"--usdt: these arguments may take %zu bytes, and %d fit. Ask for shorter strings, as with str100",
			room, USDT_TEXT_MAX);
	return 0;
}

static bool has_three_parts(const char *text)
{
	for (int part = 0; part < 2; part++) {
		const size_t length = strcspn(text, ":");

		if (!length || !text[length])
			return false;
		text += length + 1;
	}
	return *text && *text != ':';
}

int usdt_pattern__parse(struct usdt_pattern *pattern, char *text)
{
	if (!has_three_parts(text))
		return log_error(
			-EINVAL,
			"--usdt: '%s' is not BINARY:PROVIDER:NAME[:TYPES], as in 'postgres:postgresql:query__*:str'",
			text);
	*pattern = (struct usdt_pattern){ 0 };
	pattern->binary = strsep(&text, ":");
	pattern->provider = strsep(&text, ":");
	pattern->name = strsep(&text, ":");
	return text ? parse_types(pattern, text) : 0;
}
