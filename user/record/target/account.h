/* The user that a recorded command runs as. */
#ifndef WEFT_RECORD_TARGET_ACCOUNT_H
#define WEFT_RECORD_TARGET_ACCOUNT_H

struct account;

/* Takes a name or a number; an empty one stands for whoever ran sudo. */
int account__find(const char *user, struct account **account);
void account__delete(struct account *account);

/* Gives this process the user's ids, groups, HOME, USER and LOGNAME for good. Reports nothing. */
int account__assume(const struct account *account);

#endif
