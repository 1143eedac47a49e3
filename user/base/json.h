/* Writes JSON, and knows where the commas go. Running out of memory sticks in the buffer. */
#ifndef WEFT_BASE_JSON_H
#define WEFT_BASE_JSON_H

#include <stdbool.h>
#include <stdint.h>

#include "base/strbuf.h"

/* The caller sets out, and may empty it at any time. */
struct json {
	struct strbuf *out;
	bool in_script; /* of an HTML page, where some strings would be markup */
	bool after_value;
};

/* Begins a value that the caller spells, in the buffer that this returns. */
static inline struct strbuf *json__raw(struct json *json)
{
	if (json->after_value)
		strbuf__putc(json->out, ',');
	json->after_value = true;
	return json->out;
}

/* Begins a member, whose value comes next. Returns json, for that. */
struct json *json__key(struct json *json, const char *key);

/* A key or a value must follow. */
void json__new_line(struct json *json);

void json__begin_object(struct json *json);
void json__end_object(struct json *json);
void json__begin_array(struct json *json);
void json__end_array(struct json *json);

/* Any bytes, as for escape__json(). */
void json__string(struct json *json, const char *text);
void json__unsigned(struct json *json, uint64_t number);
void json__signed(struct json *json, int64_t number);
void json__bool(struct json *json, bool value);
void json__null(struct json *json);

#endif
