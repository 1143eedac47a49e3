/*
 * Makes any bytes, such as a name that a traced program chose, safe for one kind of reader. Each
 * function appends valid UTF-8, in which an invalid byte has become the text \xNN.
 */
#ifndef WEFT_BASE_ESCAPE_H
#define WEFT_BASE_ESCAPE_H

#include "base/strbuf.h"

/* Control characters become \xNN too, and so do those that reorder or break a line. */
void escape__terminal(struct strbuf *out, const char *text);

/* The same, with spaces after it up to that many columns. */
void escape__terminal_in(struct strbuf *out, const char *text, size_t columns);

/* As above, and cut with "..." if it would take more columns than that. */
void escape__terminal_within(struct strbuf *out, const char *text, size_t columns);

/* The same, but what is cut is the middle. */
void escape__terminal_ends(struct strbuf *out, const char *text, size_t columns);

/* Nothing else changes: for a reader that takes the text as a value, and not as syntax. */
void escape__utf8(struct strbuf *out, const char *text);

/* A JSON string, with its quotes. */
void escape__json(struct strbuf *out, const char *text);

/* A CSV field that a spreadsheet takes for text. Of the control characters only newline stays. */
void escape__csv(struct strbuf *out, const char *text);

/* One word for a shell, quoted only if it must be. */
void escape__shell(struct strbuf *out, const char *text);

/* The same for a path, which a command must not take for an option. */
void escape__shell_path(struct strbuf *out, const char *path);

/* The columns that escaped text takes on a terminal. */
size_t text_width(const char *text, size_t size);

#endif
