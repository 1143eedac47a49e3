/* The user that a recorded command runs as. */
#ifndef WEFT_RECORD_TARGET_ACCOUNT_H
#define WEFT_RECORD_TARGET_ACCOUNT_H

#include <sys/types.h>

struct account;

/* Takes a name or a number; an empty one stands for whoever ran sudo. */
int account__find(const char *user, struct account **account);
void account__delete(struct account *account);

uid_t account__uid(const struct account *account);

/* The kernel does this by itself only for a process that leaves root. Returns 0, or sets errno. */
int drop_capabilities(void);

/* Gives this process the user's ids, groups, HOME, USER and LOGNAME for good. Reports nothing. */
int account__assume(const struct account *account);

#endif
