/*
 * The functions by which a program leaves calls without returning from them, as with an exception
 * or longjmp. A probe on each tells when those calls end.
 */
#ifndef WEFT_RECORD_CALLS_ESCAPES_H
#define WEFT_RECORD_CALLS_ESCAPES_H

#include "record/calls/sites.h"

/* Appends a site for each that the file defines, or calls by a stub. None has its file set. */
int escapes__find_sites(const struct code_file *file, site_list_t *sites);

#endif
