/* Triggers, from the user's words to what the BPF programs compare. */
#ifndef WEFT_RECORD_FLIGHT_TRIGGERS_H
#define WEFT_RECORD_FLIGHT_TRIGGERS_H

#include "capture/names.h"
#include "control.h"
#include "record/options.h"

/* Says what is wrong with it, with an example. The text outlives the options. */
int triggers__add(struct flight_opts *opts, const char *text);

/* Says which family or option a trigger lacks. */
int triggers__check(const struct record_opts *opts);

void triggers__configure(const struct flight_opts *opts, struct trigger_config *config);
int triggers__add_names(const struct flight_opts *opts, struct names *names);

/* A bit for each call trigger that matches the function. */
uint8_t triggers__of_function(const struct flight_opts *opts, const char *function);

#endif
