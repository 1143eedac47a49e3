/* Formats the rows of a long stream on a second thread. The first still does all the writing. */
#ifndef WEFT_TEXT_TABLES_TYPESETTER_H
#define WEFT_TEXT_TABLES_TYPESETTER_H

#include "text/tables/format.h"

/* For the rest of the printer's table. Returns NULL if that cannot be done. */
struct typesetter *typesetter__new(struct printer *printer);

/* Rows that have not been written are dropped. */
void typesetter__delete(struct typesetter *typesetter);

/* Takes a row, and may write out earlier ones. */
int typesetter__add(struct typesetter *typesetter, const struct cell *cells);

/* Writes out all that it has taken. */
int typesetter__flush(struct typesetter *typesetter);

#endif
