/* Shows messages on stderr, and a status too if that is a terminal with weft in its foreground. */
#ifndef WEFT_UI_MESSAGES_H
#define WEFT_UI_MESSAGES_H

#include "base/log.h"

extern const struct log_sink messages_on_stderr;

#endif
