/* Sets of CPUs as the kernel writes them: "0-3,8". */
#ifndef WEFT_BASE_CPU_LIST_H
#define WEFT_BASE_CPU_LIST_H

#include "base/strbuf.h"

void cpu_list__format(const bool *cpus, size_t count, struct strbuf *out);

/* Sets the CPUs that the text has. Returns false if it is no such list, or has one beyond count. */
bool cpu_list__parse(const char *text, bool *cpus, size_t count);

/* Whether this process may run on more than one. */
bool has_second_cpu(void);

#endif
