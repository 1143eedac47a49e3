/* weft import, as its helper program runs it. */
#ifndef WEFT_CMD_IMPORT_IMPORT_H
#define WEFT_CMD_IMPORT_IMPORT_H

#include "import/formats.h"

/* The readers are for the formats that have none in weft itself. Returns the exit status. */
int import_with(import_reader_t *const readers[static IMPORT_FORMATS], int argc, char **argv);

#endif
