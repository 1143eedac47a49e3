#include "live/chains.h"

#include <string.h>

json_t *through(json_t *rows, const char *chain)
{
	json_t *found = test__keep(json_array());

	rows__for_each(row, rows) {
		const char *frames = ";";

		rows__for_each(frame, row__get(row, "frames"))
			frames = test__format("%s%s;", frames, json_string_value(frame));
		if (strstr(frames, test__format(";%s", chain)))
			json_array_append(found, row);
	}
	return found;
}

/* Other waits, such as for a page of a file, may happen anywhere. */
int64_t naps(const char *chain)
{
	return rows__sum(through(rows__with_str(through(WEFT_ROWS("stacks", "--off-cpu"), chain),
						"ended", "root"),
				 "hrtimer_nanosleep;"),
			 "count");
}
