/* Running text for a terminal. */
#ifndef WEFT_TEXT_PARAGRAPH_H
#define WEFT_TEXT_PARAGRAPH_H

#include "base/strbuf.h"

/*
 * Moves a text of any bytes to the output, escaped and broken at spaces. Its first line's margin is
 * there already.
 */
void wrap_paragraph(struct strbuf *out, struct strbuf *text, size_t margin);

#endif
