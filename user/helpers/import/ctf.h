/* Reads a kernel trace of LTTng's. */
#ifndef WEFT_HELPERS_IMPORT_CTF_H
#define WEFT_HELPERS_IMPORT_CTF_H

#include "import/import.h"

int ctf__read(struct import_job *job);

#endif
