/* The running kernel's functions. */
#ifndef WEFT_SYMBOLS_KALLSYMS_H
#define WEFT_SYMBOLS_KALLSYMS_H

#include <stdbool.h>
#include <stdint.h>

struct kallsyms;

/* The path is that of /proc/kallsyms. If it hides its addresses, no function is ever found. */
int kallsyms__load(const char *path, struct kallsyms **kallsyms);
void kallsyms__delete(struct kallsyms *kallsyms);

bool kallsyms__is_empty(const struct kallsyms *kallsyms);

/* The function around an address, or NULL. The name stays the table's. */
const char *kallsyms__find(const struct kallsyms *kallsyms, uint64_t address);

#endif
