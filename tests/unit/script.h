/* Writes weft.data for the tests of the reading commands: one CPU, 1 ms, and known answers. */
#ifndef WEFT_TESTS_SCRIPT_H
#define WEFT_TESTS_SCRIPT_H

#include "base/util.h"
#include "capture/writer.h"

#define US(n)	      ((n)*INT64_C(1000))
#define SCRIPT_AT(us) (NSEC_PER_SEC + US(us))
#define ODD_NAME      "=\"\033,\n\377\342\202"

enum script_twist {
	SCRIPT_PLAIN,
	SCRIPT_SCHED_ONLY,
	SCRIPT_LOSS, /* from 610 to 660, within a read that lasts from 600 to 700 */
	SCRIPT_UNCOUNTED_LOSS,
	SCRIPT_CROWD, /* 5 more children named job, and 20 that sleep, named daemon */
	SCRIPT_IO,    /* sh in fsync(/data/journal) from 600 to 900, and a child in a container */
};

/*
 * sh (tid 101) makes some syscalls and a major fault, forks at 100 and waits from 130 to 290. The
 * child (102) becomes cc, reads, is interrupted, and exits with 3. At 500 sh takes ODD_NAME.
 */
void script__write(enum script_twist twist);

#endif
