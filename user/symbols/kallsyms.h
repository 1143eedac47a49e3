/* A kernel's functions. */
#ifndef WEFT_SYMBOLS_KALLSYMS_H
#define WEFT_SYMBOLS_KALLSYMS_H

#include <stdbool.h>
#include <stdint.h>

struct kallsyms;

/* The path is that of /proc/kallsyms, or of a copy. If it hides its addresses, no function is ever found. */
int kallsyms__load(const char *path, struct kallsyms **kallsyms);
void kallsyms__delete(struct kallsyms *kallsyms);

bool kallsyms__is_empty(const struct kallsyms *kallsyms);

/* The address of _text or _stext, which tells how far the kernel was moved at boot; or 0. */
uint64_t kallsyms__start(const struct kallsyms *kallsyms, const char *name);

/* The function around an address, or NULL. The name stays the table's. */
const char *kallsyms__find(const struct kallsyms *kallsyms, uint64_t address);

#endif
