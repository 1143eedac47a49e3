#include "base/json.h"

#include "base/escape.h"

struct json *json__key(struct json *json, const char *key)
{
	escape__json(json__raw(json), key);
	strbuf__putc(json->out, ':');
	json->after_value = false;
	return json;
}

static void begin_with(struct json *json, char opener)
{
	strbuf__putc(json__raw(json), opener);
	json->after_value = false;
}

static void end_with(struct json *json, char closer)
{
	strbuf__putc(json->out, closer);
	json->after_value = true;
}

void json__new_line(struct json *json)
{
	begin_with(json, '\n');
}

void json__begin_object(struct json *json)
{
	begin_with(json, '{');
}

void json__end_object(struct json *json)
{
	end_with(json, '}');
}

void json__begin_array(struct json *json)
{
	begin_with(json, '[');
}

void json__end_array(struct json *json)
{
	end_with(json, ']');
}

/* HTML ends a script at "</script", even in a string, and is misled by "<!--". */
static void add_for_script(struct strbuf *out, const char *text)
{
	struct strbuf plain = { 0 };

	escape__json(&plain, text);
	for (const char *c = strbuf__text(&plain); *c; c++) {
		if (*c == '<')
			strbuf__puts(out, "\\u003c");
		else
			strbuf__putc(out, *c);
	}
	if (!out->err)
		out->err = plain.err;
	strbuf__free(&plain);
}

void json__string(struct json *json, const char *text)
{
	if (json->in_script)
		add_for_script(json__raw(json), text);
	else
		escape__json(json__raw(json), text);
}

void json__unsigned(struct json *json, uint64_t number)
{
	strbuf__unsigned(json__raw(json), number);
}

void json__signed(struct json *json, int64_t number)
{
	strbuf__signed(json__raw(json), number);
}

void json__bool(struct json *json, bool value)
{
	strbuf__puts(json__raw(json), value ? "true" : "false");
}

void json__null(struct json *json)
{
	strbuf__puts(json__raw(json), "null");
}
