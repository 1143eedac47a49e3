/* The front end of web/page/ as one HTML document, which loads nothing else. */
#ifndef WEFT_EXPORT_HTML_DOCUMENT_H
#define WEFT_EXPORT_HTML_DOCUMENT_H

#include "base/strbuf.h"

/* Its data, as JSON, goes between these two. Only a live one may ask the server that it came from. */
void document__add_start(struct strbuf *out, bool is_live);
void document__add_end(struct strbuf *out);

#endif
