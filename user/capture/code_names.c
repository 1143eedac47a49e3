#include "capture/code_names.h"

#include <stdlib.h>

/* ASCII's unit separator ends each field: the flags, the line, the function and the source. */
#define FIELD_END "\x1f"

#define KEPT_FLAGS (FRAME_FOLDED | FRAME_GUESSED)

static void add_field(struct strbuf *name, const char *text)
{
	for (; *text; text++)
		strbuf__add(name, *text == *FIELD_END ? "?" : text, 1);
	strbuf__puts(name, FIELD_END);
}

void code_name__add(struct strbuf *name, const struct frame *frame)
{
	strbuf__printf(name, "%u" FIELD_END "%u" FIELD_END, frame->flags & KEPT_FLAGS, frame->line);
	add_field(name, frame->function);
	add_field(name, frame->source ?: "");
}

bool code_name__take(char **name, struct frame *frame)
{
	const char *flags = strsep(name, FIELD_END);
	const char *line = strsep(name, FIELD_END);
	const char *function = strsep(name, FIELD_END);
	const char *source = strsep(name, FIELD_END);

	if (!*name)
		return false;
	*frame = (struct frame){
		.function = function,
		.source = *source ? source : NULL,
		.line = (uint32_t)strtoul(line, NULL, 10),
		.flags = FRAME_MANAGED | ((uint32_t)strtoul(flags, NULL, 10) & KEPT_FLAGS),
	};
	return true;
}
