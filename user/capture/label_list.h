/* What a user says of a capture, as KEY=VALUE. No key is in a list twice. */
#ifndef WEFT_CAPTURE_LABEL_LIST_H
#define WEFT_CAPTURE_LABEL_LIST_H

#include "base/strbuf.h"
#include "base/vec.h"

/* It does not own the labels. */
typedef VEC(const char *) label_list_t;

/* Takes the argument of a --label, and reports one that is wrong. */
int label_list__add_option(label_list_t *list, const char *label);

/* The label that has the same key as this one; or NULL. */
const char *label_list__find_key(const label_list_t *list, const char *label);

/* A capture has them as one text, with newlines between. Splitting cuts that text up. */
void label_list__join(const label_list_t *list, struct strbuf *out);
int label_list__split(label_list_t *list, char *text);

#endif
