#include "text/paragraph.h"

#include <errno.h>
#include <string.h>

#include "base/escape.h"
#include "text/tables/printer.h"

void wrap_paragraph(struct strbuf *out, struct strbuf *text, size_t margin)
{
	struct strbuf safe = { 0 };
	size_t column = margin;

	escape__terminal(&safe, strbuf__text(text));
	for (const char *word = strbuf__text(&safe); *word; word += strspn(word, " ")) {
		const size_t size = strcspn(word, " "), width = text_width(word, size);

		if (column > margin && column + 1 + width > SCREEN_COLUMNS) {
			strbuf__printf(out, "\n%*s", (int)margin, "");
			column = margin;
		}
		if (column > margin) {
			strbuf__putc(out, ' ');
			column++;
		}
		strbuf__add(out, word, size);
		column += width;
		word += size;
	}
	strbuf__putc(out, '\n');
	if (safe.err || text->err)
		out->err = -ENOMEM;
	text->size = 0;
	strbuf__free(&safe);
}
