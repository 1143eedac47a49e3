#include "import/import.h"

#include <errno.h>
#include <inttypes.h>

#include "base/log.h"

int import_job__refuse_line(const struct import_job *job, const struct input_line *line,
			    const char *problem)
{
	const char *name = lines__name(job->lines);

	if (line->has_end || !trace__totals(job->trace)->events)
		return log_error(-EBADMSG, "%s: cannot read line %" PRIu64 ": %s", name,
				 line->number, problem);
	log_warning("%s: the last line may have been cut, and is left out", name);
	return 0;
}
