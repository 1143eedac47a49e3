/* Commands that are programs of their own, so that weft itself links none of their libraries. */
#ifndef WEFT_CMD_HELPERS_HELPER_H
#define WEFT_CMD_HELPERS_HELPER_H

/*
 * Becomes the helper for the command in argv[0]. Returns only if there is none, or with an error.
 */
int helper__exec(char **argv);
/* The same, for a helper whose absence is an error. */
int helper__require(char **argv);

/* Returns an O_PATH descriptor of the helper for a command, or a negative errno. */
int helper__open(const char *command);

#endif
