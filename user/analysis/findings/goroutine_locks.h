/* Go's mutexes, at which goroutines wait and no thread does. */
#ifndef WEFT_ANALYSIS_FINDINGS_GOROUTINE_LOCKS_H
#define WEFT_ANALYSIS_FINDINGS_GOROUTINE_LOCKS_H

#include "analysis/findings/findings.h"
#include "analysis/goroutines/sites.h"

/* After the run that has filled the sites. Only those count whose process is in the set of tasks. */
int find_goroutine_locks(const struct wait_sites *sites, const struct hashmap *processes,
			 struct finding_list *list);

#endif
