/* Text from a program that keeps it as code points. */
#ifndef WEFT_BASE_UTF8_H
#define WEFT_BASE_UTF8_H

#include "base/strbuf.h"

/*
 * Writes one as UTF-8, in up to 4 bytes, and returns their end. A NUL, half a surrogate pair or a
 * number beyond Unicode becomes U+FFFD.
 */
char *utf8__put(char *out, uint32_t point);

void strbuf__code_point(struct strbuf *buf, uint32_t point);

#endif
