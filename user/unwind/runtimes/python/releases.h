/* Which release of CPython a binary is, and where that keeps things. */
#ifndef WEFT_UNWIND_RUNTIMES_PYTHON_RELEASES_H
#define WEFT_UNWIND_RUNTIMES_PYTHON_RELEASES_H

#include "unwind/runtimes/managed.h"

/* As a runtime's recognize. The facts are a python_layout, with the file's own addresses. */
int python__recognize(struct binary *binary, struct runtime_build *build);

/* Those of 3.minor as it is usually built, or NULL. */
const struct python_offsets *python__offsets(unsigned int minor);

#endif
