/* A whole run of the recorder: the command, signals, the status line, the file and its sealing. */
#ifndef WEFT_RECORD_RECORD_H
#define WEFT_RECORD_RECORD_H

#include "record/options.h"

/*
 * Returns 0 or an error. With a command it returns only once that has ended, and sets status to
 * what weft should exit with. Takes over the process's signals for good.
 */
int record(const struct record_opts *opts, int *status);

#endif
