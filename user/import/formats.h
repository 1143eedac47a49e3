/* The formats that can be imported, and how to tell them apart. */
#ifndef WEFT_IMPORT_FORMATS_H
#define WEFT_IMPORT_FORMATS_H

#include "import/import.h"

enum import_format {
	IMPORT_CTF,
	IMPORT_TRACE_DAT,
	IMPORT_FTRACE,
	IMPORT_PERF_DATA,
	IMPORT_PERF_SCRIPT,
	IMPORT_FORMATS,
};

const char *import_format__name(enum import_format format);
/* IMPORT_FORMATS for a name that none has. */
enum import_format import_format__named(const char *name);

bool import_format__is_perfs(enum import_format format);

/* NULL for a format that is not text, which the helper program reads. */
import_reader_t *import_format__reader(enum import_format format);

/*
 * Opens the job's input. A format of IMPORT_FORMATS becomes what the input's signature tells. One
 * that the signature contradicts is an error.
 */
int import_job__open(struct import_job *job, enum import_format *format);

#endif
