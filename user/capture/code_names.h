/*
 * What a place in managed code is called, as a raw capture's NAME_CODE has it: a function, and
 * those that are inlined there, outermost first. It may be none, as for a runtime's own stubs.
 */
#ifndef WEFT_CAPTURE_CODE_NAMES_H
#define WEFT_CAPTURE_CODE_NAMES_H

#include "base/strbuf.h"
#include "capture/stacks.h"

/* Appends one function. Of the frame's flags, only FRAME_FOLDED and FRAME_GUESSED are kept. */
void code_name__add(struct strbuf *name, const struct frame *frame);

/* Takes the next function off a name, which it cuts up. Returns false at the end, or at damage. */
bool code_name__take(char **name, struct frame *frame);

#endif
